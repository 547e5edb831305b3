// SPDX-License-Identifier: GPL-2.0-or-later
#include <lzma.h>

#include "lib/bytes.h"
#include "symbols/binary/mini_debug.h"

#define MINI_DEBUG_BYTES_MAX (256U << 20)
#define XZ_MEMORY_MAX (128U << 20) /* twice what `xz -9` needs */
#define XZ_STEP_BYTES (256U << 10)

static bool unpack_xz(const Elf_Data *packed, struct zibs_buffer *plain)
{
	lzma_stream stream = { .next_in = packed->d_buf, .avail_in = packed->d_size };
	lzma_ret ret = lzma_stream_decoder(&stream, XZ_MEMORY_MAX, 0);

	while (ret == LZMA_OK && plain->size < MINI_DEBUG_BYTES_MAX &&
	       (stream.next_out = zibs_buffer_grow(plain, XZ_STEP_BYTES))) {
		stream.avail_out = XZ_STEP_BYTES;
		ret = lzma_code(&stream, LZMA_FINISH);
		plain->size -= stream.avail_out;
	}
	lzma_end(&stream);
	return ret == LZMA_STREAM_END;
}

bool image_open_mini_debug(struct image *image, const struct image *of)
{
	GElf_Shdr header;
	const Elf_Data *packed = section_bytes(section_named(of->elf, ".gnu_debugdata", &header));
	struct zibs_buffer plain = {};

	*image = (struct image){};
	if (!packed || !unpack_xz(packed, &plain)) {
		zibs_buffer_release(&plain);
		return false;
	}
	image->memory = plain.data;
	image->status.st_size = (off_t)plain.size;
	image->elf = elf_memory(image->memory, plain.size);
	return image->elf;
}
