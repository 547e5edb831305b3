// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

#include "lib/util.h"
#include "symbols/binary/split.h"
#include "symbols/types/type_names.h"

#define ANONYMOUS "(anonymous)"
/* Up to this size of .debug_info, every unit is searched for a class's definition. */
#define SEARCH_ALL_BYTES (16U << 20)
#define METHOD_UNITS_MAX 16

/* DWARF leads from a scope to its contents only. These lists also give the way back. */
struct scope {
	GArray *children; /* of Dwarf_Die, by address: its namespaces and records */
	GArray *imports;  /* likewise: the partial units that dwz made of its contents */
};

/* The namespaces and records around a type, outermost first; then the type itself. */
struct path {
	const char *names[DIE_DEPTH_MAX + 1];
	size_t count;
};

struct method {
	const char *name; /* mangled, from the name of its outermost namespace or class on */
	uint64_t address;
};

static void free_scope(void *scope)
{
	g_array_unref(((struct scope *)scope)->children);
	g_array_unref(((struct scope *)scope)->imports);
	g_free(scope);
}

void type_names_init(struct type_names *names, struct object *object)
{
	*names = (struct type_names){
		.object = object,
		.scopes = g_hash_table_new_full(NULL, NULL, NULL, free_scope),
		.definitions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
	};
}

void type_names_release(struct type_names *names)
{
	g_hash_table_unref(names->scopes);
	g_hash_table_unref(names->definitions);
	g_clear_pointer(&names->methods, g_array_unref);
}

static bool is_c(Dwarf_Die *unit)
{
	int language = dwarf_srclang(unit);

	return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

static const struct scope *scope_of(struct type_names *names, Dwarf_Die *entry)
{
	struct scope *scope = g_hash_table_lookup(names->scopes, entry->addr);
	Dwarf_Die child;

	if (scope)
		return scope;
	scope = g_new(struct scope, 1);
	*scope = (struct scope){ g_array_new(FALSE, FALSE, sizeof(child)),
				 g_array_new(FALSE, FALSE, sizeof(child)) };
	die_for_each_child(&child, entry) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_namespace || tag_is_record(tag))
			g_array_append_val(scope->children, child);
		else if (tag == DW_TAG_imported_unit)
			g_array_append_val(scope->imports, child);
	}
	g_hash_table_insert(names->scopes, entry->addr, scope);
	return scope;
}

static int compare_entries(const void *left, const void *right)
{
	return ZIBS_COMPARE(((const Dwarf_Die *)left)->addr, ((const Dwarf_Die *)right)->addr);
}

/* A type in C or in a function has only its own name. */
static struct path path_of(struct type_names *names, Dwarf_Die *type)
{
	Dwarf_Die scope, declaration = *type;
	struct path path = {};

	die_follow(type, DW_AT_specification, &declaration);
	if (!dwarf_diecu(&declaration, &scope, NULL, NULL) || is_c(&scope))
		return (struct path){ { die_name(type) }, 1 };
	/* The last child that starts before an entry is the only one that can hold it. */
	while (path.count < ARRAY_SIZE(path.names)) {
		const GArray *children = scope_of(names, &scope)->children;
		size_t before = zibs_count_up_to(&declaration, children->data, children->len,
						 sizeof(scope), compare_entries);

		if (!before)
			break;
		scope = g_array_index(children, Dwarf_Die, before - 1);
		path.names[path.count++] = die_name(&scope);
		if (scope.addr == declaration.addr)
			return path;
	}
	return (struct path){ { die_name(type) }, 1 };
}

static void spell_path(const struct path *path, GString *text)
{
	for (size_t at = 0; at + 1 < path->count; at++)
		g_string_append(g_string_append(text, path->names[at] ?: ANONYMOUS), "::");
	g_string_append(text, path->names[path->count - 1] ?: NO_TYPE_NAME);
}

/* The search for the definition of the class at a path. */
struct definition_search {
	struct type_names *names;
	struct path path;
	GHashTable *units; /* the entries of those that were searched */
	Dwarf_Die found;
};

static bool search_scope(struct definition_search *search, Dwarf_Die *entry, size_t depth)
{
	const GArray *children = scope_of(search->names, entry)->children;

	for (size_t at = 0; at < children->len; at++) {
		Dwarf_Die *child = &g_array_index(children, Dwarf_Die, at);
		bool last = depth + 1 == search->path.count;

		if (last && (!dwarf_hasattr(child, DW_AT_byte_size) ||
			     dwarf_hasattr(child, DW_AT_specification)))
			continue;
		if (g_strcmp0(die_name(child), search->path.names[depth]) != 0)
			continue;
		search->found = *child;
		if (last || search_scope(search, child, depth + 1))
			return true;
	}
	return false;
}

static bool search_unit(struct definition_search *search, Dwarf_Die unit, int depth)
{
	const GArray *imports;

	if (depth > DIE_DEPTH_MAX || !g_hash_table_add(search->units, unit.addr) || is_c(&unit))
		return false;
	if (search_scope(search, &unit, 0))
		return true;
	imports = scope_of(search->names, &unit)->imports;
	for (size_t at = 0; at < imports->len; at++) {
		if (die_follow(&g_array_index(imports, Dwarf_Die, at), DW_AT_import, &unit) &&
		    search_unit(search, unit, depth + 1))
			return true;
	}
	return false;
}

static bool search_all_units(struct definition_search *search, struct dwarf_file *file)
{
	struct unit *unit;

	for (size_t at = 0; (unit = dwarf_file_unit(file, at)); at++) {
		if (search_unit(search, object_load_unit(search->names->object, unit), 0))
			return true;
	}
	return false;
}

static void add_method(const GElf_Sym *symbol, const char *name, void *methods)
{
	struct method method = { .address = symbol->st_value };

	if (GELF_ST_TYPE(symbol->st_info) != STT_FUNC || !g_str_has_prefix(name, "_ZN"))
		return;
	method.name = name + strlen("_ZN") + strspn(name + strlen("_ZN"), "VKRO");
	g_array_append_val(methods, method);
}

/* How its methods' mangled names begin, up to the first template argument. For g_free(). */
static char *mangle_path(const struct path *path)
{
	GString *text = g_string_new(NULL);

	for (size_t at = 0; at < path->count; at++) {
		const char *name = path->names[at];
		int length = (int)strcspn(name, "<");

		if (!at && !strcmp(name, "std"))
			g_string_append(text, "St");
		else
			g_string_append_printf(text, "%d%.*s", length, length, name);
		if (name[length])
			break;
	}
	return g_string_free(text, FALSE);
}

/* gcc defines a class in the unit with its first virtual method, and clang with a constructor. */
static bool search_units_of_methods(struct definition_search *search)
{
	struct type_names *names = search->names;
	g_autofree char *prefix = mangle_path(&search->path);
	size_t length = strlen(prefix), units = 0;
	Dwarf_Die scopes[SCOPES_MAX];

	if (!names->methods) {
		names->methods = g_array_new(FALSE, FALSE, sizeof(struct method));
		object_for_each_symbol(names->object, add_method, names->methods);
	}
	for (size_t at = 0; at < names->methods->len && units < METHOD_UNITS_MAX; at++) {
		const struct method *method = &g_array_index(names->methods, struct method, at);

		if (strncmp(method->name, prefix, length) != 0 ||
		    !object_scopes(names->object, method->address, scopes))
			continue;
		units += !g_hash_table_contains(search->units, scopes->addr);
		if (search_unit(search, *scopes, 0))
			return true;
	}
	return false;
}

/* Return: a copy of its entry, for g_free(); or NULL. */
static Dwarf_Die *search_definition(struct type_names *names, const struct path *path)
{
	struct dwarf_file *file = object_dwarf(names->object, NULL);
	g_autoptr(GHashTable) units = g_hash_table_new(NULL, NULL);
	struct definition_search search = { names, *path, units };

	/* What has no name, or lies in a namespace without one, is its own unit's alone. */
	for (size_t at = 0; at < path->count; at++) {
		if (!path->names[at])
			return NULL;
	}
	if (!file || !(search_units_of_methods(&search) ||
		       (file->info && file->info->size <= SEARCH_ALL_BYTES &&
			search_all_units(&search, file))))
		return NULL;
	return g_memdup2(&search.found, sizeof(search.found));
}

bool type_find_definition(struct type_names *names, Dwarf_Die *type)
{
	g_autoptr(GString) name = g_string_new(NULL);
	Dwarf_Die unit, *definition;
	struct path path;

	if (!dwarf_diecu(type, &unit, NULL, NULL) || is_c(&unit))
		return false;
	path = path_of(names, type);
	spell_path(&path, name);
	if (!g_hash_table_lookup_extended(names->definitions, name->str, NULL,
					  (void **)&definition)) {
		definition = search_definition(names, &path);
		g_hash_table_insert(names->definitions, g_strdup(name->str), definition);
	}
	if (definition)
		*type = *definition;
	return definition;
}

static bool tag_is_alias(int tag)
{
	return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
	       tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type ||
	       tag == DW_TAG_immutable_type || tag == DW_TAG_packed_type ||
	       tag == DW_TAG_shared_type;
}

bool type_peel(Dwarf_Die *type, Dwarf_Die *peeled)
{
	*peeled = *type;
	for (int depth = 0; tag_is_alias(dwarf_tag(peeled)); depth++) {
		if (depth == DIE_DEPTH_MAX || !die_follow(peeled, DW_AT_type, peeled))
			return false;
	}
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
	       type_peel(&inner, &inner) && !die_name(&inner);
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
		struct path path = path_of(names, &type);

		spell_path(&path, g_string_append(text, keyword_of(tag)));
	} else if (die_name(&type) &&
		   (tag != DW_TAG_typedef || as_declared || names_a_record(&type))) {
		g_string_append(text, die_name(&type));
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
