// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The parser of a chunk of stacks. An input is the number of samples and the sized, plain parts,
 * since compression would hide them from the fuzzer.
 */
#include <glib.h>

#include "lib/file/stacks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static ZSTD_CCtx *zstd;
	struct zibs_bytes in = zibs_bytes_of(data, size);
	size_t count = zibs_take_le(&in, 1);
	g_autofree struct zibs_sample *samples = g_new0(struct zibs_sample, count);
	struct zibs_stacks written = {}, read = {};
	struct zibs_buffer payload = {};

	zstd = zstd ?: ZSTD_createCCtx();
	for (size_t i = 0; i < ZIBS_STACK_PARTS; i++) {
		struct zibs_bytes part = zibs_take_sized(&in);

		zibs_put(&written.parts[i], part.at, part.left);
	}
	zibs_stacks_pack(&written, zstd, &payload);
	if (zibs_stacks_unpack(&read, zibs_bytes_of(payload.data, payload.size), samples, count,
			       true))
		count = 0;
	for (size_t i = 0; i < count; i++)
		if (samples[i].stack)
			free(zibs_stack_duplicate(samples[i].stack));
	zibs_buffer_release(&payload);
	zibs_stacks_release(&written);
	zibs_stacks_release(&read);
	return 0;
}
