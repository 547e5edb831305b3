// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Checksums and compression would hide the parsers from the fuzzer. So in its inputs a chunk of
 * records may be plain, and whatever has a checksum gets a right one, unless that is given as 0.
 */
#include <zstd.h>

#include "lib/bytes.h"
#include "lib/file/format.h"
#include "support/reading.h"

static void repair_chunk(struct zibs_bytes *in, struct zibs_buffer *out)
{
	struct zibs_bytes payload, peek;
	struct zibs_chunk chunk;
	void *frame = NULL;

	zibs_take_copy(in, &chunk, sizeof(chunk));
	peek = payload = zibs_take_slice(in, MIN(chunk.size, in->left));
	if ((chunk.kind == ZIBS_CHUNK_DESCRIPTION || chunk.kind == ZIBS_CHUNK_RECORDS) &&
	    zibs_take_le(&peek, 4) != ZSTD_MAGICNUMBER) {
		size_t room = ZSTD_compressBound(payload.left);

		frame = malloc(room);
		chunk.size = ZSTD_compress(frame, room, payload.at, payload.left, 1);
		payload = zibs_bytes_of(frame, chunk.size);
	}
	if (chunk.payload_hash)
		chunk.payload_hash = XXH3_64bits(payload.at, payload.left);
	if (chunk.hash)
		chunk.hash = zibs_chunk_hash(&chunk);
	zibs_put(out, &chunk, sizeof(chunk));
	zibs_put(out, payload.at, payload.left);
	free(frame);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct zibs_bytes in = zibs_bytes_of(data, size);
	struct zibs_file_header header;
	struct zibs_buffer out = {};

	zibs_take_copy(&in, &header, sizeof(header));
	if (header.hash)
		header.hash = zibs_file_header_hash(&header);
	zibs_put(&out, &header, sizeof(header));
	while (in.left >= sizeof(struct zibs_chunk))
		repair_chunk(&in, &out);
	zibs_put(&out, in.at, in.left);
	read_everything(out.data, out.size);
	zibs_buffer_release(&out);
	return 0;
}
