// SPDX-License-Identifier: GPL-2.0-or-later
/* From an address to its unit and scopes. libdw would need .debug_aranges, which clang omits. */
#include <dwarf.h>

#include "lib/util.h"
#include "symbols/binary/die.h"
#include "symbols/binary/object_files.h"
#include "symbols/binary/split.h"

/* Linkers move the ranges of code that they dropped to 0 or 1. */
#define FIRST_LIVE_ADDRESS 2
#define NESTING_MAX 64

struct range {
	uint64_t start;
	uint64_t end;
	Dwarf_Die die;
};

const char *die_text(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static int compare_starts(const void *left, const void *right)
{
	return ZIBS_COMPARE(((const struct range *)left)->start,
			    ((const struct range *)right)->start);
}

static void add_ranges(GArray *ranges, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		struct range range = { start, end, *die };

		if (start >= FIRST_LIVE_ADDRESS && start < end)
			g_array_append_val(ranges, range);
	}
}

static bool find_range(const GArray *ranges, uint64_t address, Dwarf_Die *die)
{
	const struct range *all = (const void *)ranges->data, key = { .start = address };
	size_t count = zibs_count_up_to(&key, all, ranges->len, sizeof(key), compare_starts);

	if (!count || address >= all[count - 1].end)
		return false;
	*die = all[count - 1].die;
	return true;
}

static GArray *index_units(Dwarf *dwarf)
{
	GArray *ranges = g_array_new(FALSE, FALSE, sizeof(struct range));
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	uint8_t type;

	while (dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL)) {
		if (type == DW_UT_compile || type == DW_UT_skeleton)
			add_ranges(ranges, &die);
	}
	g_array_sort(ranges, compare_starts);
	return ranges;
}

bool object_unit(struct object *object, uint64_t address, Dwarf_Die *unit)
{
	g_autoptr(GRecMutexLocker) lock = object_lock(object);

	if (!object->units)
		object->units = index_units(object_dwarf(object, NULL));
	return find_range(object->units, address, unit);
}

/* Functions may be defined inside namespaces, types and other functions. */
static GArray *index_functions(const Dwarf_Die *unit)
{
	GArray *ranges = g_array_new(FALSE, FALSE, sizeof(struct range));
	Dwarf_Die path[NESTING_MAX] = { *unit };
	size_t depth = 0;

	do {
		int tag = dwarf_tag(&path[depth]);

		if (tag == DW_TAG_subprogram)
			add_ranges(ranges, &path[depth]);
		if (tag != DW_TAG_inlined_subroutine && depth + 1 < NESTING_MAX &&
		    !dwarf_child(&path[depth], &path[depth + 1])) {
			depth++;
			continue;
		}
		while (depth && dwarf_siblingof(&path[depth], &path[depth]))
			depth--;
	} while (depth);
	g_array_sort(ranges, compare_starts);
	return ranges;
}

static bool find_function(struct object *object, Dwarf_Die *unit, uint64_t address,
			  Dwarf_Die *function)
{
	GArray *ranges = g_hash_table_lookup(object->functions, unit->addr);

	if (!ranges) {
		ranges = index_functions(unit);
		g_hash_table_insert(object->functions, unit->addr, ranges);
	}
	return find_range(ranges, address, function);
}

static bool find_inner(Dwarf_Die *outer, uint64_t address, Dwarf_Die *inner)
{
	die_for_each_child(inner, outer) {
		int tag = dwarf_tag(inner);

		if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
		    dwarf_haspc(inner, address) > 0)
			return true;
	}
	return false;
}

size_t object_scopes(struct object *object, uint64_t address, Dwarf_Die scopes[SCOPES_MAX])
{
	g_autoptr(GRecMutexLocker) lock = object_lock(object);
	size_t count = 2;

	if (!object_unit(object, address, &scopes[0]))
		return 0;
	object_follow_skeleton(object, &scopes[0]);
	if (!find_function(object, &scopes[0], address, &scopes[1]))
		return 1;
	while (count < SCOPES_MAX && find_inner(&scopes[count - 1], address, &scopes[count]))
		count++;
	return count;
}
