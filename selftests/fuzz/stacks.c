// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The parser of a chunk of stacks, and that of allocations. An input is the number of samples and
 * the sized, plain sections, since compression would hide them from the fuzzer.
 */
#include <glib.h>

#include "lib/file/stacks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void parse(enum zibs_part kind, const uint8_t *data, size_t size)
{
	static ZSTD_CCtx *zstd;
	struct zibs_bytes in = zibs_bytes_of(data, size);
	size_t count = zibs_take_le(&in, 1);
	g_autofree struct zibs_sample *samples = g_new0(struct zibs_sample, count);
	struct zibs_sections written = {}, read = {};
	struct zibs_buffer payload = {};

	zstd = zstd ?: ZSTD_createCCtx();
	for (size_t i = 0; i < zibs_part_types[kind]->section_count; i++) {
		struct zibs_bytes part = zibs_take_sized(&in);

		zibs_put(&written.plain[i], part.at, part.left);
	}
	zibs_sections_pack(&written, kind, zstd, &payload);
	if (zibs_sections_open(&read, kind, zibs_bytes_of(payload.data, payload.size), true) ||
	    zibs_sections_take(&read, kind, samples, count))
		count = 0;
	for (size_t i = 0; i < count; i++) {
		const void *part = *zibs_sample_part(&samples[i], kind);

		if (part)
			free(zibs_part_types[kind]->duplicate(part));
	}
	zibs_buffer_release(&payload);
	zibs_sections_release(&written);
	zibs_sections_release(&read);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	parse(ZIBS_PART_STACK, data, size);
	parse(ZIBS_PART_ALLOCATION, data, size);
	return 0;
}
