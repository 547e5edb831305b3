// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * From an address to its unit, its function, and the blocks and inlined calls around it. The line
 * tables lead to the unit: .debug_aranges would too, but clang omits it.
 */
#include "lib/util.h"
#include "symbols/binary/die.h"
#include "symbols/binary/object_files.h"
#include "symbols/binary/split.h"

struct range {
	uint64_t start;
	uint64_t end;
	uint64_t reach; /* the furthest end of this range and of those before it */
	Dwarf_Die die;
};

struct scope_index {
	GHashTable *units; /* by the offset of a line table: a GPtrArray of struct unit */
	size_t unit_count; /* of the file's that were looked at */
	GHashTable *inner; /* by the entry of a unit or scope: the ranges of those in it, sorted */
};

static struct scope_index *scope_index_of(struct object *object)
{
	if (!object->scopes) {
		object->scopes = g_new(struct scope_index, 1);
		*object->scopes = (struct scope_index){
			.units = g_hash_table_new_full(NULL, NULL, NULL,
						       (GDestroyNotify)g_ptr_array_unref),
			.inner = g_hash_table_new_full(NULL, NULL, NULL,
						       (GDestroyNotify)g_array_unref),
		};
	}
	return object->scopes;
}

void scope_index_free(struct scope_index *index)
{
	if (!index)
		return;
	g_hash_table_unref(index->units);
	g_hash_table_unref(index->inner);
	g_free(index);
}

struct line_table *object_line_table(struct object *object, uint64_t address, struct line_row *row)
{
	if (!object->lines && object_dwarf(object, NULL))
		object->lines = line_index_create(object->dwarf);
	return object->lines ? line_index_find(object->lines, address, row) : NULL;
}

static void index_unit(struct scope_index *index, struct unit *unit)
{
	void *table = GSIZE_TO_POINTER(die_number(&unit->die, DW_AT_stmt_list, UINT64_MAX));
	GPtrArray *units = g_hash_table_lookup(index->units, table);

	if (unit->type != DW_UT_compile && unit->type != DW_UT_skeleton)
		return;
	if (!units)
		g_hash_table_insert(index->units, table, units = g_ptr_array_new());
	g_ptr_array_add(units, unit);
}

struct unit *object_unit(struct object *object, const struct line_table *table, size_t number)
{
	struct scope_index *index = scope_index_of(object);
	void *key = GSIZE_TO_POINTER(line_table_offset(table));
	const GPtrArray *units;

	while (!(units = g_hash_table_lookup(index->units, key)) || number >= units->len) {
		struct unit *next = dwarf_file_unit(object->dwarf, index->unit_count);

		if (!next)
			return NULL;
		index_unit(index, next);
		index->unit_count++;
	}
	return units->pdata[number];
}

static int compare_starts(const void *left, const void *right)
{
	return ZIBS_COMPARE(((const struct range *)left)->start,
			    ((const struct range *)right)->start);
}

static void add_ranges(GArray *ranges, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
		return;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		struct range range = { start, end, end, *die };

		if (start < end)
			g_array_append_val(ranges, range);
	}
}

/* Functions may be defined inside namespaces, types and other functions. */
static bool visit_function(Dwarf_Die *die, void *ranges)
{
	int tag = dwarf_tag(die);

	if (tag == DW_TAG_subprogram)
		add_ranges(ranges, die);
	return tag != DW_TAG_inlined_subroutine;
}

static bool visit_block(Dwarf_Die *die, void *ranges)
{
	int tag = dwarf_tag(die);

	if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine)
		add_ranges(ranges, die);
	return false;
}

static GArray *index_inner(const struct object *object, Dwarf_Die *outer, bool is_unit)
{
	const struct range last_dropped = { .start = object->dwarf->first_code_address - 1 };
	GArray *ranges = g_array_new(FALSE, FALSE, sizeof(struct range));
	struct range *all;

	die_walk(outer, is_unit ? visit_function : visit_block, ranges);
	g_array_sort(ranges, compare_starts);
	g_array_remove_range(ranges, 0,
			     zibs_count_up_to(&last_dropped, ranges->data, ranges->len,
					      sizeof(*all), compare_starts));
	all = (void *)ranges->data;
	for (size_t at = 1; at < ranges->len; at++)
		all[at].reach = MAX(all[at].end, all[at - 1].reach);
	return ranges;
}

/*
 * Where compilers let blocks overlap, the first entry counts. A function that overlaps another
 * from below is one that the linker dropped, and left at its offset in its section.
 */
static bool find_inner(struct object *object, Dwarf_Die *outer, bool is_unit, uint64_t address,
		       Dwarf_Die *inner)
{
	GArray *ranges = g_hash_table_lookup(object->scopes->inner, outer->addr);
	const struct range *all, *found = NULL, key = { .start = address };

	if (!ranges) {
		ranges = index_inner(object, outer, is_unit);
		g_hash_table_insert(object->scopes->inner, outer->addr, ranges);
	}
	all = (const void *)ranges->data;
	for (size_t at = zibs_count_up_to(&key, all, ranges->len, sizeof(key), compare_starts);
	     at-- && address < all[at].reach;) {
		if (is_unit && found && all[at].start < found->start)
			break;
		if (address < all[at].end && (!found || all[at].die.addr < found->die.addr))
			found = &all[at];
	}
	if (found)
		*inner = found->die;
	return found;
}

size_t object_scopes(struct object *object, uint64_t address, Dwarf_Die scopes[SCOPES_MAX])
{
	g_autoptr(GRecMutexLocker) lock = object_lock(object);
	const struct line_table *table = object_line_table(object, address, &(struct line_row){});
	struct unit *unit;

	/* Units can share a table, as when clang writes assembly for several at once. */
	for (size_t number = 0; table && (unit = object_unit(object, table, number)); number++) {
		size_t count = 1;

		scopes[0] = object_load_unit(object, unit);
		while (count < SCOPES_MAX &&
		       find_inner(object, &scopes[count - 1], count == 1, address, &scopes[count]))
			count++;
		if (count > 1 || dwarf_haspc(&unit->die, address) > 0)
			return count;
	}
	return 0;
}
