// SPDX-License-Identifier: GPL-2.0-or-later
#include <zstd.h>

#include "lib/bytes.h"
#include "support/chunks.h"

static void clear_chunk(void *chunk)
{
	g_byte_array_unref(((struct loose_chunk *)chunk)->payload);
}

GArray *chunks_split(GBytes *recording)
{
	GArray *chunks = g_array_new(FALSE, FALSE, sizeof(struct loose_chunk));
	size_t size = g_bytes_get_size(recording);
	struct zibs_bytes in = zibs_bytes_of(g_bytes_get_data(recording, NULL), size);

	g_array_set_clear_func(chunks, clear_chunk);
	zibs_take(&in, sizeof(struct zibs_file_header));
	while (in.left) {
		struct loose_chunk chunk = { .payload = g_byte_array_new() };

		zibs_take_copy(&in, &chunk.header, sizeof(chunk.header));
		g_byte_array_append(chunk.payload, zibs_take(&in, chunk.header.size),
				    chunk.header.size);
		chunk.end = size - in.left;
		g_array_append_val(chunks, chunk);
	}
	return chunks;
}

GBytes *chunks_join(GArray *chunks, uint32_t major, uint32_t minor)
{
	struct zibs_file_header header = { .major = major, .minor = minor };
	struct zibs_buffer out = {};

	memcpy(header.magic, ZIBS_FILE_MAGIC, sizeof(header.magic));
	header.hash = zibs_file_header_hash(&header);
	zibs_put(&out, &header, sizeof(header));
	for (size_t i = 0; i < chunks->len; i++) {
		struct zibs_chunk chunk = CHUNK(chunks, i)->header;
		const GByteArray *payload = CHUNK(chunks, i)->payload;

		chunk.size = payload->len;
		chunk.payload_hash = XXH3_64bits(payload->data, payload->len);
		chunk.hash = zibs_chunk_hash(&chunk);
		zibs_put(&out, &chunk, sizeof(chunk));
		zibs_put(&out, payload->data, payload->len);
	}
	return g_bytes_new_take(out.data, out.size);
}

static void replace_payload(struct loose_chunk *chunk, void *data, size_t size)
{
	g_assert(!ZSTD_isError(size));
	g_byte_array_unref(chunk->payload);
	chunk->payload = g_byte_array_new_take(data, size);
}

void chunk_decompress(struct loose_chunk *chunk)
{
	size_t room = ZSTD_getFrameContentSize(chunk->payload->data, chunk->payload->len);
	void *data = g_malloc(room);

	replace_payload(chunk, data,
			ZSTD_decompress(data, room, chunk->payload->data, chunk->payload->len));
}

void chunk_compress(struct loose_chunk *chunk)
{
	size_t room = ZSTD_compressBound(chunk->payload->len);
	void *data = g_malloc(room);

	replace_payload(chunk, data,
			ZSTD_compress(data, room, chunk->payload->data, chunk->payload->len, 1));
}
