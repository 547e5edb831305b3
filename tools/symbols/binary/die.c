// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/binary/dwarf_file.h"
#include "symbols/binary/die.h"

#define ORIGINS_MAX 16
/* A list's length is not stored. This is more than one needs for the largest function we read. */
#define LOCATION_LIST_BYTES (1U << 20)

/* The offset into another section or file that an attribute of @file's holds. */
static uint64_t offset_in(struct dwarf_file *file, Dwarf_Attribute *attribute)
{
	const struct section *holders[] = { file->info, sections_find(file->image, "types") };
	uint8_t address_size, size;
	Dwarf_Half version;
	Dwarf_Die unit;

	dwarf_cu_die(attribute->cu, &unit, &version, NULL, &address_size, &size, NULL, NULL);
	if (version == 2 && attribute->form == DW_FORM_ref_addr)
		size = address_size;
	for (size_t at = 0; at < ARRAY_SIZE(holders); at++) {
		uint64_t into = section_offset_of(holders[at], attribute->valp);

		if (into != NO_SECTION_OFFSET)
			return zibs_take_le(
				&(struct zibs_bytes){ attribute->valp, holders[at]->size - into },
				size);
	}
	return NO_SECTION_OFFSET;
}

/* Return: false if libdw is not to follow @reference. */
static bool load_target(Dwarf_Attribute *reference)
{
	struct dwarf_file *file = dwarf_file_of(reference->cu), *target;
	struct unit *unit;

	if (!file)
		return true;
	/* Only its header tells which unit has a signature, so all must be listed. */
	if (reference->form == DW_FORM_ref_sig8) {
		Dwarf_Die type;

		dwarf_file_unit(file, SIZE_MAX);
		unit = dwarf_formref_die(reference, &type) ?
			       dwarf_file_unit_at(file, section_offset_of(file->info, type.addr)) :
			       NULL;
		if (unit)
			dwarf_file_load(file, unit);
		return true;
	}
	target = reference->form == DW_FORM_ref_addr ? file : file->shared;
	unit = target ? dwarf_file_unit_at(target, offset_in(file, reference)) : NULL;
	if (unit)
		dwarf_file_load(target, unit);
	return unit;
}

static bool follow(Dwarf_Attribute *reference, Dwarf_Die *to)
{
	switch (reference ? reference->form : 0) {
	case DW_FORM_ref_addr:
	case DW_FORM_ref_sig8:
	case DW_FORM_GNU_ref_alt:
		return load_target(reference) && dwarf_formref_die(reference, to);
	case DW_FORM_ref1:
	case DW_FORM_ref2:
	case DW_FORM_ref4:
	case DW_FORM_ref8:
	case DW_FORM_ref_udata:
		return dwarf_formref_die(reference, to);
	}
	return false;
}

static Dwarf_Attribute *find_attribute(Dwarf_Die *die, unsigned int name, Dwarf_Attribute *found)
{
	Dwarf_Die at = *die;

	for (int step = 0; step <= ORIGINS_MAX; step++) {
		if (dwarf_hasattr(&at, name))
			return dwarf_attr(&at, name, found);
		if (!follow(dwarf_attr(&at,
				       dwarf_hasattr(&at, DW_AT_abstract_origin) ?
					       DW_AT_abstract_origin :
					       DW_AT_specification,
				       found),
			    &at))
			break;
	}
	return NULL;
}

bool die_follow(Dwarf_Die *die, unsigned int name, Dwarf_Die *to)
{
	Dwarf_Attribute attribute;

	return follow(find_attribute(die, name, &attribute), to);
}

const char *die_text(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	const char *text = dwarf_formstring(find_attribute(die, name, &attribute));

	if (!text || attribute.form == DW_FORM_string)
		return text;
	for (struct dwarf_file *file = dwarf_file_of(attribute.cu); file; file = file->shared) {
		struct section *holders[] = { file->strings, file->line_strings };

		for (size_t at = 0; at < ARRAY_SIZE(holders); at++) {
			uint64_t offset = section_offset_of(holders[at], text);

			if (offset != NO_SECTION_OFFSET)
				return section_load_string(holders[at], offset);
		}
	}
	return text;
}

int64_t die_byte_size(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Word size;

	if (dwarf_formudata(find_attribute(die, DW_AT_byte_size, &attribute), &size))
		return -1;
	return (int64_t)size;
}

int die_language(Dwarf_Die *die)
{
	Dwarf_Die unit;

	return dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
}

bool die_is_fortran(Dwarf_Die *die)
{
	int language = die_language(die);

	return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
	       language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
	       language == DW_LANG_Fortran08;
}

uint64_t die_subrange_count(Dwarf_Die *range)
{
	const uint64_t computed = 1ULL << 63;
	uint64_t last = die_number(range, DW_AT_upper_bound, computed);
	uint64_t first = dwarf_hasattr(range, DW_AT_lower_bound) ?
				 die_number(range, DW_AT_lower_bound, computed) :
				 die_is_fortran(range);

	return die_number(range, DW_AT_count,
			  first == computed || last == computed ? 0 : last - first + 1);
}

uint32_t die_line(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Word line;

	return dwarf_formudata(find_attribute(die, DW_AT_decl_line, &attribute), &line) ? 0 : line;
}

/*
 * Only gcc says where an entry's sibling is. Elsewhere libdw finds it by reading all below that
 * entry, so on the way up this goes on behind the zero that ends a list of children instead.
 */
void die_walk(Dwarf_Die *root, bool (*visit)(Dwarf_Die *die, void *arg), void *arg)
{
	Dwarf *dwarf = dwarf_cu_getdwarf(root->cu);
	Dwarf_Die die, next;
	size_t depth = 1;

	if (dwarf_child(root, &die))
		return;
	for (;; die = next) {
		if (visit(&die, arg) && !dwarf_child(&die, &next)) {
			depth++;
			continue;
		}
		if (dwarf_siblingof(&die, &next) < 0 || !next.addr)
			return;
		while (!*(const uint8_t *)next.addr) {
			if (!--depth ||
			    !dwarf_die_addr_die(dwarf, (uint8_t *)next.addr + 1, &next) ||
			    next.cu != root->cu)
				return;
		}
	}
}

void die_load_locations(Dwarf_Attribute *list)
{
	struct dwarf_file *file = dwarf_file_of(list->cu);
	struct section *lists;
	Dwarf_Half version;

	if (!file || dwarf_cu_info(list->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL))
		return;
	lists = sections_find(file->image, version < 5 ? "loc" : "loclists");
	/* Before DWARF 4 an offset was a plain number. */
	if (list->form == DW_FORM_sec_offset || list->form == DW_FORM_data4 ||
	    list->form == DW_FORM_data8)
		section_load(lists, offset_in(file, list), LOCATION_LIST_BYTES);
	else if (list->form == DW_FORM_loclistx)
		section_read_all(lists);
}
