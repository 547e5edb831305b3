/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads DWARF's entries. Whatever leads out of an entry's own unit goes through here, since the
 * unit, string or list that it leads to may have to be loaded first (see dwarf_file.h).
 */
#ifndef ZIBS_DIE_H
#define ZIBS_DIE_H

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

/* These would follow references and strings without loading them. */
#pragma GCC poison dwarf_aggregate_size dwarf_attr_integrate dwarf_bytesize dwarf_diename
#pragma GCC poison dwarf_get_units dwarf_getsrcfiles dwarf_getsrc_die dwarf_offdie dwarf_peel_type

/* Entries may refer to each other in circles, so whatever follows them stops at this depth. */
#define DIE_DEPTH_MAX 48

#define die_for_each_child(child, parent)                          \
	for (int at_end = dwarf_child((parent), (child)); !at_end; \
	     at_end = dwarf_siblingof((child), (child)))

/* These four also look in the entry's abstract origin and specification. @to may be @die. */
bool die_follow(Dwarf_Die *die, unsigned int name, Dwarf_Die *to);
const char *die_text(Dwarf_Die *die, unsigned int name);
/* Return: -1 if it states none. */
int64_t die_byte_size(Dwarf_Die *die);
/* The line that declares it; 0 if it states none. */
uint32_t die_line(Dwarf_Die *die);

/* Calls @visit for each entry below @root, but skips those below one for which it returned false.
 */
void die_walk(Dwarf_Die *root, bool (*visit)(Dwarf_Die *die, void *arg), void *arg);

/* Before dwarf_getlocations() on an attribute that names a list of locations. */
void die_load_locations(Dwarf_Attribute *list);

static inline const char *die_name(Dwarf_Die *die)
{
	return die_text(die, DW_AT_name);
}

static inline uint64_t die_number(Dwarf_Die *die, unsigned int name, uint64_t fallback)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? fallback : number;
}

/* That of its unit, as a DW_LANG_ number; or -1. */
int die_language(Dwarf_Die *die);
bool die_is_fortran(Dwarf_Die *die);
/* Of one dimension of an array; 0 if it is not fixed. */
uint64_t die_subrange_count(Dwarf_Die *range);

static inline bool tag_is_record(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static inline bool tag_is_pointer(int tag)
{
	return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
	       tag == DW_TAG_rvalue_reference_type;
}

#endif
