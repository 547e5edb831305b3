// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/file/parts.h"

/* A small section comes from a low rate. It has fewer repeats to find, and there is time to look.
 */
#define SMALL_SECTION_BYTES (512U << 10)
#define SMALL_SECTION_LEVEL 5

void zibs_sections_release(struct zibs_sections *sections)
{
	for (size_t i = 0; i < ZIBS_MAX_SECTIONS; i++)
		zibs_buffer_release(&sections->plain[i]);
	zibs_buffer_release(&sections->rows);
}

size_t zibs_sections_add(struct zibs_sections *sections, enum zibs_part part,
			 const struct zibs_sample *sample)
{
	size_t bytes = 0;

	zibs_part_types[part]->put(sections->plain, sample);
	for (size_t i = 0; i < ZIBS_MAX_SECTIONS; i++)
		bytes += sections->plain[i].size;
	return bytes;
}

static void put_section(const struct zibs_buffer *plain, ZSTD_CCtx *zstd, struct zibs_buffer *out)
{
	size_t start = out->size, size = ZSTD_compressBound(plain->size);
	void *frame = zibs_buffer_grow(out, size);

	if (frame)
		size = ZSTD_compressCCtx(zstd, frame, size, plain->data, plain->size,
					 plain->size < SMALL_SECTION_BYTES ? SMALL_SECTION_LEVEL :
									     1);
	if (!frame || plain->failed || ZSTD_isError(size)) {
		out->failed = true;
		return;
	}
	out->size = start + size;
	zibs_put_size_at(out, start);
}

void zibs_sections_pack(struct zibs_sections *sections, enum zibs_part part, ZSTD_CCtx *zstd,
			struct zibs_buffer *out)
{
	for (size_t i = 0; i < zibs_part_types[part]->section_count; i++) {
		put_section(&sections->plain[i], zstd, out);
		sections->plain[i].size = 0;
	}
}

int zibs_sections_open(struct zibs_sections *sections, enum zibs_part part,
		       struct zibs_bytes payload, bool whole)
{
	const struct zibs_part_type *type = zibs_part_types[part];

	memset(sections->left, 0, sizeof(sections->left));
	sections->whole = whole;
	for (size_t i = 0; i < (whole ? type->section_count : type->place_sections); i++) {
		struct zibs_buffer *plain = &sections->plain[i];
		int ret = zibs_decompress(zibs_take_sized(&payload), ZIBS_MAX_SECTION_BYTES, plain);

		if (ret)
			return ret;
		sections->left[i] = zibs_bytes_of(plain->data, plain->size);
	}
	return 0;
}

int zibs_sections_take(struct zibs_sections *sections, enum zibs_part part,
		       struct zibs_sample *samples, size_t count)
{
	const struct zibs_part_type *type = zibs_part_types[part];
	char *rows = zibs_buffer_renew(&sections->rows, count * type->row_bytes);

	if (!rows)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++)
		if (!type->take(sections->left, &samples[i], rows + i * type->row_bytes,
				sections->whole))
			return -EBADMSG;
	for (size_t i = 0; i < ZIBS_MAX_SECTIONS; i++)
		if (sections->left[i].bad)
			return -EBADMSG;
	return 0;
}
