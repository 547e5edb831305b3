// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

#include "symbols/binary/split.h"
#include "symbols/types/type_names.h"

void type_names_init(struct type_names *names)
{
	*names = (struct type_names){
		.prefixes = g_hash_table_new(NULL, NULL),
		.definitions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.units = g_hash_table_new(NULL, NULL),
	};
}

void type_names_release(struct type_names *names)
{
	g_hash_table_unref(names->prefixes);
	g_hash_table_unref(names->definitions);
	g_hash_table_unref(names->units);
}

static bool is_c(Dwarf_Die *unit)
{
	int language = dwarf_srclang(unit);

	return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

static void note_definition(struct type_names *names, Dwarf_Die *record, const char *prefix)
{
	char *name = g_strconcat(prefix, dwarf_diename(record), NULL);

	if (strstr(name, "(anonymous)") || g_hash_table_contains(names->definitions, name))
		g_free(name);
	else
		g_hash_table_insert(names->definitions, name, g_memdup2(record, sizeof(*record)));
}

static void read_scope(struct type_names *names, Dwarf_Die *scope, const char *prefix, int depth,
		       bool with_definitions)
{
	Dwarf_Die child;

	die_for_each_child(&child, scope) {
		int tag = dwarf_tag(&child);
		g_autofree char *inner = NULL;
		const char *name;

		if (tag != DW_TAG_namespace && !tag_is_record(tag))
			continue;
		name = dwarf_diename(&child);
		if (*prefix && tag != DW_TAG_namespace)
			g_hash_table_insert(names->prefixes, child.addr,
					    (void *)g_intern_string(prefix));
		if (with_definitions && name && dwarf_hasattr(&child, DW_AT_byte_size) &&
		    !dwarf_hasattr(&child, DW_AT_specification))
			note_definition(names, &child, prefix);
		inner = g_strconcat(prefix, name ?: "(anonymous)", "::", NULL);
		if (depth < DIE_DEPTH_MAX)
			read_scope(names, &child, inner, depth + 1, with_definitions);
	}
}

static const char *prefix_of(struct type_names *names, Dwarf_Die *type)
{
	Dwarf_Die unit, declaration = *type;

	die_follow(type, DW_AT_specification, &declaration);
	if (!dwarf_diecu(&declaration, &unit, NULL, NULL) || is_c(&unit))
		return "";
	if (g_hash_table_add(names->units, unit.addr))
		read_scope(names, &unit, "", 0, false);
	return g_hash_table_lookup(names->prefixes, declaration.addr) ?: "";
}

bool type_find_definition(struct type_names *names, struct object *object, Dwarf_Die *type)
{
	Dwarf *dwarf = object_dwarf(object, NULL);
	g_autofree char *name = NULL;
	const Dwarf_Die *definition;
	Dwarf_CU *next = NULL;
	Dwarf_Die unit;

	if (!dwarf_diename(type) || !dwarf_diecu(type, &unit, NULL, NULL) || is_c(&unit))
		return false;
	name = g_strconcat(prefix_of(names, type), dwarf_diename(type), NULL);
	while (!names->all_read && !dwarf_get_units(dwarf, next, &next, NULL, NULL, &unit, NULL)) {
		if (!unit.addr)
			continue;
		object_follow_skeleton(object, &unit);
		if (!is_c(&unit))
			read_scope(names, &unit, "", 0, true);
	}
	names->all_read = true;
	definition = g_hash_table_lookup(names->definitions, name);
	if (definition)
		*type = *definition;
	return definition;
}

bool type_peel(Dwarf_Die *type, Dwarf_Die *peeled)
{
	if (dwarf_peel_type(type, peeled))
		return false;
	die_follow(peeled, DW_AT_signature, peeled);
	return true;
}

static const char *keyword_of(int tag)
{
	switch (tag) {
	case DW_TAG_structure_type:
		return "struct ";
	case DW_TAG_class_type:
		return "class ";
	case DW_TAG_union_type:
		return "union ";
	case DW_TAG_enumeration_type:
		return "enum ";
	default:
		return "";
	}
}

static void spell_dimensions(Dwarf_Die *array, GString *text)
{
	Dwarf_Die range;

	die_for_each_child(&range, array) {
		uint64_t count = die_subrange_count(&range);

		if (count)
			g_string_append_printf(text, "[%" PRIu64 "]", count);
		else
			g_string_append(text, "[]");
	}
}

/* A struct without a name goes by its typedef's. */
static bool names_a_record(Dwarf_Die *type)
{
	Dwarf_Die inner;

	return die_follow(type, DW_AT_type, &inner) && tag_is_record(dwarf_tag(&inner)) &&
	       type_peel(&inner, &inner) && !dwarf_diename(&inner);
}

static void spell(struct type_names *names, Dwarf_Die type, bool as_declared, int depth,
		  GString *text)
{
	int tag = dwarf_tag(&type);
	Dwarf_Die inner;

	die_follow(&type, DW_AT_signature, &type);
	if (tag == DW_TAG_subroutine_type) {
		g_string_append(text, "function");
	} else if (*keyword_of(tag)) {
		g_string_append_printf(text, "%s%s%s", keyword_of(tag), prefix_of(names, &type),
				       dwarf_diename(&type) ?: NO_TYPE_NAME);
	} else if (dwarf_diename(&type) &&
		   (tag != DW_TAG_typedef || as_declared || names_a_record(&type))) {
		g_string_append(text, dwarf_diename(&type));
	} else {
		if (depth < DIE_DEPTH_MAX && die_follow(&type, DW_AT_type, &inner))
			spell(names, inner, as_declared, depth + 1, text);
		else
			g_string_append(text, "void");
		if (tag_is_pointer(tag))
			g_string_append(text, g_str_has_suffix(text->str, "*") ? "*" : " *");
		if (tag == DW_TAG_array_type)
			spell_dimensions(&type, text);
	}
}

const char *type_spell(struct type_names *names, Dwarf_Die *type, bool as_declared)
{
	g_autoptr(GString) text = g_string_new(NULL);

	spell(names, *type, as_declared, 0, text);
	return g_intern_string(text->str);
}
