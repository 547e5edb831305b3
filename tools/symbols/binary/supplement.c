// SPDX-License-Identifier: GPL-2.0-or-later
#include <dwarf.h>

#include "symbols/binary/dwarf_file.h"
#include "symbols/binary/supplement.h"

bool supplement_read(struct image *image, struct supplement *supplement)
{
	struct zibs_bytes bytes = section_read_all(sections_find(image, "sup")), checksum;

	if (!zibs_take(&bytes, 3))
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

/* GNU's form has a number that takes one more byte, so the abbreviations are written anew. */
bool supplement_translate_references(struct image *image)
{
	g_autoptr(GHashTable) moves = g_hash_table_new(NULL, NULL);
	struct section *abbreviations = sections_find(image, "abbrev");
	struct zibs_bytes tables = section_read_all(abbreviations);
	struct zibs_buffer translated = {};
	bool good = tables.left;

	for (size_t size = tables.left; tables.left;) {
		g_hash_table_insert(moves, GSIZE_TO_POINTER(size - tables.left),
				    GSIZE_TO_POINTER(translated.size + 1));
		translate_table(&tables, &translated);
	}
	good = good && !tables.bad && !translated.failed &&
	       section_replace(abbreviations, translated.data, translated.size);
	zibs_buffer_release(&translated);
	return good && redirect_units(section_read_all(sections_find(image, "info")), moves) &&
	       redirect_units(section_read_all(sections_find(image, "types")), moves);
}
