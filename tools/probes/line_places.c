// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the code of a source line. */
#include "lib/util.h"
#include "probes/places.h"
#include "symbols/binary/die.h"
#include "symbols/binary/dwarf_file.h"

struct statement {
	uint64_t address;
	int column;
};

static bool is_file(const char *path, const char *typed)
{
	return path && g_str_has_suffix(path, typed) &&
	       (!strcmp(path, typed) || path[strlen(path) - strlen(typed) - 1] == '/');
}

static void add_statements(GArray *statements, Dwarf_Die *unit, const char *file, unsigned int line)
{
	Dwarf_Lines *rows;
	size_t count;

	if (dwarf_getsrclines(unit, &rows, &count))
		return;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(rows, i);
		struct statement statement;
		bool begins, ends_sequence;
		int number;

		dwarf_lineno(row, &number);
		dwarf_linebeginstatement(row, &begins);
		dwarf_lineendsequence(row, &ends_sequence);
		dwarf_lineaddr(row, &statement.address);
		dwarf_linecol(row, &statement.column);
		if (number == (int)line && begins && !ends_sequence &&
		    is_file(dwarf_linesrc(row, NULL, NULL), file))
			g_array_append_val(statements, statement);
	}
}

static int compare_addresses(const void *left, const void *right)
{
	return ZIBS_COMPARE(((const struct statement *)left)->address,
			    ((const struct statement *)right)->address);
}

/* Return: what tells the innermost function or inlined copy at @address from others, or NULL. */
static void *function_at(struct object *object, uint64_t address)
{
	Dwarf_Die scopes[SCOPES_MAX];
	size_t count = object_scopes(object, address, scopes);

	while (count > 1 && dwarf_tag(&scopes[count - 1]) == DW_TAG_lexical_block)
		count--;
	return count > 1 ? scopes[count - 1].addr : NULL;
}

bool places_of_line(GArray *places, struct probed_binary *binary, const char *file,
		    unsigned int line)
{
	static const char *const sections[] = { "line", "line_str", "str", "str_offsets" };
	g_autoptr(GArray) statements = g_array_new(FALSE, FALSE, sizeof(struct statement));
	g_autoptr(GHashTable) first_in = g_hash_table_new(NULL, NULL);
	struct dwarf_file *dwarf = object_dwarf(binary->object, NULL);
	bool repeated = false;
	struct unit *unit;

	for (size_t i = 0; dwarf && i < G_N_ELEMENTS(sections); i++)
		section_read_all(sections_find(dwarf->image, sections[i]));
	for (size_t i = 0; dwarf && (unit = dwarf_file_unit(dwarf, i)); i++) {
		if (unit->type == DW_UT_compile || unit->type == DW_UT_skeleton)
			add_statements(statements, &unit->die, file, line);
	}
	g_array_sort(statements, compare_addresses);
	for (guint i = 0; i < statements->len; i++) {
		struct statement *statement = &g_array_index(statements, struct statement, i);
		void *function = function_at(binary->object, statement->address);
		const struct statement *first = g_hash_table_lookup(first_in, function);
		struct code_place place = { PLACE_LINE, statement->address };

		if (first) {
			repeated |= first->column == statement->column &&
				    first->address != statement->address;
		} else if (function) {
			g_hash_table_insert(first_in, function, statement);
			g_array_append_val(places, place);
		}
	}
	return repeated;
}
