/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Small steps through DWARF's entries. */
#ifndef ZIBS_DIE_H
#define ZIBS_DIE_H

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdint.h>

/* Entries may refer to each other in circles, so whatever follows them stops at this depth. */
#define DIE_DEPTH_MAX 48

#define die_for_each_child(child, parent)                          \
	for (int at_end = dwarf_child((parent), (child)); !at_end; \
	     at_end = dwarf_siblingof((child), (child)))

/* Also looks in the entry's abstract origin and specification. @to may be @die. */
static inline bool die_follow(Dwarf_Die *die, unsigned int name, Dwarf_Die *to)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), to);
}

static inline uint64_t die_number(Dwarf_Die *die, unsigned int name, uint64_t fallback)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? fallback : number;
}

/* Of one dimension of an array; 0 if it is not fixed. */
static inline uint64_t die_subrange_count(Dwarf_Die *range)
{
	return die_number(range, DW_AT_count, die_number(range, DW_AT_upper_bound, UINT64_MAX) + 1);
}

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
