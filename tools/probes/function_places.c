// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the functions of a name, and the copies of them that were inlined. */
#include "base/function_name.h"
#include "lib/sampler/sysfile.h"
#include "probes/places.h"
#include "symbols/binary/die.h"
#include "symbols/binary/split.h"
#include "symbols/demangle.h"

struct name_search {
	GArray *places;
	struct object *object;
	const char *typed;
	const char *word;     /* that every name that matches contains, even when mangled */
	enum name_match best; /* of the places so far */
};

/* The last part of a name, such as "add" of "shop::cart::add(int)". */
static char *last_word(const char *typed)
{
	g_autofree char *name = function_short_name(typed);
	const char *part = name;

	while (function_name_next_part(part))
		part = function_name_next_part(part);
	if (g_str_has_prefix(part, "operator"))
		return g_strdup("");
	part += *part == '~';
	return g_strndup(part, strcspn(part, ".<"));
}

/* Pieces that a function jumps to, and stubs that lead to it, are no entries. */
static bool is_entry(const char *linkage_name)
{
	static const char *const marks[] = { ".cold", ".part.", ".abi0", "@plt" };

	for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
		if (strstr(linkage_name, marks[i]))
			return false;
	}
	return !g_str_has_prefix(linkage_name, "_ZT");
}

static enum name_match match_name(const struct name_search *search, const char *linkage_name)
{
	g_autofree char *unversioned = NULL;

	if (!linkage_name || !strstr(linkage_name, search->word) || !is_entry(linkage_name))
		return MATCH_NONE;
	unversioned = g_strndup(linkage_name, strcspn(linkage_name, "@"));
	if (!strcmp(unversioned, search->typed))
		return MATCH_WHOLE;
	return function_name_match(search->typed, demangle_interned(unversioned));
}

/* Only the closest matches stay: where there is an "add", that does not mean "cart::add" too. */
static void add_function(struct name_search *search, const char *name, struct code_place place)
{
	enum name_match match = match_name(search, name);

	if (match > search->best)
		return;
	if (match < search->best)
		g_array_set_size(search->places, 0);
	search->best = match;
	for (guint i = 0; i < search->places->len; i++) {
		if (g_array_index(search->places, struct code_place, i).address == place.address)
			return;
	}
	g_array_append_val(search->places, place);
}

static void add_symbol(const GElf_Sym *symbol, const char *name, void *search)
{
	if (GELF_ST_TYPE(symbol->st_info) == STT_FUNC)
		add_function(search, name, (struct code_place){ PLACE_FUNCTION, symbol->st_value });
	else if (GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
		add_function(search, name, (struct code_place){ PLACE_RESOLVER, symbol->st_value });
}

/* The symbols have every alias of a function. The table also knows those of a stripped Go. */
static void add_functions(struct name_search *search, const struct symtab *table)
{
	const struct function *function;

	object_for_each_symbol(search->object, add_symbol, search);
	for (size_t i = 0; (function = symtab_at(table, i)); i++) {
		struct code_place place = { PLACE_FUNCTION };

		if (object_address(search->object, function->start, &place.address))
			add_function(search, function->linkage_name, place);
	}
}

/* gcc splits a function's rest off, may inline that again, and says that its head made the call. */
static bool is_rest_of_split_function(Dwarf_Die *copy)
{
	Dwarf_Die origin;

	return die_follow(copy, DW_AT_abstract_origin, &origin) &&
	       die_number(copy, DW_AT_call_line, 0) == die_number(&origin, DW_AT_decl_line, 1) &&
	       die_number(copy, DW_AT_call_column, 0) == die_number(&origin, DW_AT_decl_column, 1);
}

/* The linker keeps one copy of a C++ template, but the debug info of all. */
static bool was_dropped(struct object *object, Dwarf_Die *function)
{
	Dwarf_Addr base, start, end;

	return dwarf_ranges(function, 0, &base, &start, &end) > 0 &&
	       start < object_dwarf(object, NULL)->first_code_address;
}

/* GNU ld points the debug info of a dropped function at the one that it kept from another unit. */
static bool is_known_copy(const GArray *places, const struct code_place *place)
{
	for (guint i = 0; i < places->len; i++) {
		const struct code_place *known = &g_array_index(places, struct code_place, i);

		if (known->kind == PLACE_INLINED && known->address == place->address &&
		    known->copy.cu != place->copy.cu)
			return true;
	}
	return false;
}

static bool visit_entry(Dwarf_Die *die, void *arg)
{
	struct name_search *search = arg;
	struct code_place place = { PLACE_INLINED, .copy = *die };
	Dwarf_Addr base, end;

	if (dwarf_tag(die) == DW_TAG_subprogram)
		return !was_dropped(search->object, die);
	if (dwarf_tag(die) != DW_TAG_inlined_subroutine)
		return true;
	if (match_name(search, die_text(die, DW_AT_linkage_name) ?: die_name(die)) > search->best ||
	    is_rest_of_split_function(die))
		return true;
	if (dwarf_entrypc(die, &place.address) &&
	    dwarf_ranges(die, 0, &base, &place.address, &end) <= 0)
		return true;
	if (!is_known_copy(search->places, &place))
		g_array_append_val(search->places, place);
	return true;
}

static void add_inlined(struct name_search *search)
{
	struct dwarf_file *file = object_dwarf(search->object, NULL);
	struct unit *unit;

	for (size_t i = 0; file && (unit = dwarf_file_unit(file, i)); i++) {
		Dwarf_Die contents;

		if (unit->type != DW_UT_compile && unit->type != DW_UT_skeleton)
			continue;
		contents = object_load_unit(search->object, unit);
		die_walk(&contents, visit_entry, search);
	}
}

void places_of_function(GArray *places, struct probed_binary *binary, const char *typed,
			enum function_search how)
{
	g_autofree char *word = last_word(typed);
	struct name_search search = { places, binary->object, typed, word,
				      how == SEARCH_WHOLE_NAME ? MATCH_WHOLE : MATCH_TAIL };

	add_functions(&search, binary->functions);
	if (places->len || how == SEARCH_WITHOUT_SYMBOL)
		add_inlined(&search);
}

void places_in_kallsyms(GArray *places, const char *typed)
{
	const struct name_search search = { .typed = typed, .word = typed };
	FILE *symbols = zibs_sysfile_open("/proc/kallsyms");
	char line[1024], name[512], type;

	while (symbols && fgets(line, sizeof(line), symbols)) {
		struct code_place place = { PLACE_FUNCTION };

		if (!strstr(line, typed) || sscanf(line, "%*s %c %511s", &type, name) != 2 ||
		    !strchr("tTwW", type) || match_name(&search, name) != MATCH_WHOLE)
			continue;
		place.symbol = g_intern_string(name);
		g_array_append_val(places, place);
	}
	if (symbols)
		fclose(symbols);
}
