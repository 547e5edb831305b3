// SPDX-License-Identifier: GPL-2.0-or-later
#include <dwarf.h>
#include <lzma.h>
#include <zstd.h>

#include "lib/errors.h"
#include "symbols/binary/sections.h"

#define COMPRESS_ZSTD 2	      /* ELFCOMPRESS_ZSTD, which <elf.h> has from glibc 2.37 on */
#define ZSTD_GROWTH_MAX 32768 /* four bytes can stand for a block of 128 KiB */
#define MINI_DEBUG_BYTES_MAX (256U << 20)
#define XZ_MEMORY_MAX (128U << 20) /* twice what `xz -9` needs */
#define XZ_STEP_BYTES (256U << 10)
#define DWARF64_MARK UINT32_MAX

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

/* libelf keeps a section's data and its raw data apart, and libdw may ask for either. */
void section_set_bytes(Elf_Scn *section, void *bytes, size_t size)
{
	Elf_Data *views[] = { elf_getdata(section, NULL), elf_rawdata(section, NULL) };

	for (size_t at = 0; at < ARRAY_SIZE(views) && views[at]; at++) {
		views[at]->d_buf = bytes;
		views[at]->d_size = size;
		views[at]->d_type = ELF_T_BYTE;
	}
}

/* Takes @bytes. */
static void replace_section(struct image *image, Elf_Scn *section, void *bytes, size_t size)
{
	section_set_bytes(section, bytes, size);
	image->replacements = g_slist_prepend(image->replacements, bytes);
}

/* libelf knows zstd from 0.189 on, and only if it was built with it. */
static bool unpack_zstd(struct image *image, Elf_Scn *section, GElf_Shdr *header, size_t size)
{
	size_t skip = gelf_fsize(image->elf, ELF_T_CHDR, 1, EV_CURRENT);
	const Elf_Data *packed = section_bytes(section);
	g_autofree void *plain = NULL;

	if (!packed || packed->d_size < skip || size / ZSTD_GROWTH_MAX > packed->d_size)
		return false;
	plain = g_try_malloc(size);
	if (!plain || ZSTD_decompress(plain, size, (const char *)packed->d_buf + skip,
				      packed->d_size - skip) != size)
		return false;
	replace_section(image, section, g_steal_pointer(&plain), size);
	header->sh_flags &= ~SHF_COMPRESSED;
	return gelf_update_shdr(section, header);
}

Elf_Scn *sections_read(const struct image *image, const char *name, struct zibs_bytes *bytes)
{
	GElf_Shdr header;
	Elf_Scn *section = section_named(image->elf, name, &header);
	const Elf_Data *data;

	if (section && header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0)
		return NULL;
	data = section_bytes(section);
	if (!data)
		return NULL;
	*bytes = zibs_bytes_of(data->d_buf, data->d_size);
	return section;
}

bool sections_read_supplement(const struct image *image, struct supplement *supplement)
{
	struct zibs_bytes bytes, checksum;

	if (!sections_read(image, ".debug_sup", &bytes) || !zibs_take(&bytes, 3))
		return false;
	supplement->path = zibs_take(&bytes, strnlen((const char *)bytes.at, bytes.left) + 1);
	checksum = zibs_take_sized(&bytes);
	supplement->checksum = (struct build_id){ checksum.at, checksum.left };
	return !bytes.bad;
}

static uint64_t copy_number(struct zibs_bytes *from, struct zibs_buffer *to)
{
	uint64_t number = zibs_take_varint(from);

	zibs_put_varint(to, number);
	return number;
}

/* It is signed, so its bytes must stay as they are. */
static void copy_constant(struct zibs_bytes *from, struct zibs_buffer *to)
{
	uint8_t byte;

	do {
		byte = zibs_take_le(from, 1);
		zibs_put_le(to, byte, 1);
	} while (byte & 0x80);
}

/* One table of abbreviations. Each is a code, a tag, a flag, and pairs of attribute and form. */
static void translate_table(struct zibs_bytes *from, struct zibs_buffer *to)
{
	while (copy_number(from, to) && !from->bad) {
		uint64_t name, form;

		copy_number(from, to);
		copy_number(from, to);
		do {
			name = copy_number(from, to);
			form = zibs_take_varint(from);
			zibs_put_varint(to, form == DW_FORM_ref_sup4 ? DW_FORM_GNU_ref_alt : form);
			if (form == DW_FORM_implicit_const)
				copy_constant(from, to);
		} while ((name || form) && !from->bad);
	}
}

/* Points each unit at its table's new offset. @moves goes from an old one to that, plus one. */
static bool redirect_units(struct zibs_bytes units, GHashTable *moves)
{
	while (units.left) {
		uint32_t length = zibs_take_le(&units, 4), offset;
		struct zibs_bytes unit = zibs_take_slice(&units, length);
		void *field, *moved;

		/* From version 5 on, the unit's type and the size of an address come first. */
		if (zibs_take_le(&unit, 2) >= 5)
			zibs_take(&unit, 2);
		field = (void *)unit.at;
		offset = zibs_take_le(&unit, sizeof(offset));
		moved = g_hash_table_lookup(moves, GUINT_TO_POINTER(offset));
		if (length == DWARF64_MARK || unit.bad || !moved)
			return false;
		offset = GPOINTER_TO_UINT(moved) - 1;
		memcpy(field, &offset, sizeof(offset));
	}
	return true;
}

/*
 * libdw 0.188 follows a reference into the supplementary file within the wrong file, and so names
 * another function. It follows GNU's older form for the same thing correctly. That form's number
 * takes one more byte, so the abbreviations are written anew.
 */
static bool translate_references(struct image *image)
{
	g_autoptr(GHashTable) moves = g_hash_table_new(NULL, NULL);
	struct zibs_bytes tables, units, types;
	Elf_Scn *section = sections_read(image, ".debug_abbrev", &tables);
	struct zibs_buffer translated = {};

	if (!section || !sections_read(image, ".debug_info", &units))
		return false;
	for (size_t size = tables.left; tables.left;) {
		g_hash_table_insert(moves, GSIZE_TO_POINTER(size - tables.left),
				    GSIZE_TO_POINTER(translated.size + 1));
		translate_table(&tables, &translated);
	}
	replace_section(image, section, translated.data, translated.size);
	return !tables.bad && !translated.failed && redirect_units(units, moves) &&
	       (!sections_read(image, ".debug_types", &types) || redirect_units(types, moves));
}

int sections_prepare_dwarf(struct image *image, struct zibs_error *err)
{
	struct supplement supplement;
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Chdr packing;

	while ((section = elf_nextscn(image->elf, section))) {
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_COMPRESSED &&
		    gelf_getchdr(section, &packing) && packing.ch_type == COMPRESS_ZSTD &&
		    packing.ch_size && !unpack_zstd(image, section, &header, packing.ch_size))
			return zibs_fail(err, -EBADMSG, "install or build it again",
					 "a compressed section of its debug info is damaged");
	}
	if (sections_read_supplement(image, &supplement) && *supplement.path &&
	    !translate_references(image))
		return zibs_fail(err, -EBADMSG, "install or build it again",
				 "its debug info, which dwz has rewritten, is damaged");
	return 0;
}
