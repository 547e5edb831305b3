// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <string.h>

#include "lib/util.h"
#include "symbols/binary/split.h"
#include "symbols/types/source_spelling.h"
#include "symbols/types/type_names.h"

#define ANONYMOUS "(anonymous)"
/* Up to this size of .debug_info, every unit is searched for a class's definition. */
#define SEARCH_ALL_BYTES (16U << 20)
#define METHOD_UNITS_MAX 16

/* DWARF leads from a scope to its contents only. These lists also give the way back. */
struct scope {
	GArray *children; /* of Dwarf_Die, by address: its namespaces and records */
	GArray *imports;  /* likewise: the partial units that dwz made of its contents */
	GArray *nodes;	  /* likewise, for type_nodes_beside(); NULL until needed */
	GArray *standard; /* of struct extent: the standard library's namespaces, in a unit */
};

struct extent {
	const void *start, *end;
};

/* The namespaces and records around a type, outermost first; then the type itself. */
struct path {
	const char *names[DIE_DEPTH_MAX + 1];
	size_t count;
	Dwarf_Die outermost; /* the entry of the first name, or zeros */
};

struct method {
	const char *name; /* mangled, from the name of its outermost namespace or class on */
	uint64_t address;
};

static void free_scope(void *scope)
{
	g_array_unref(((struct scope *)scope)->children);
	g_array_unref(((struct scope *)scope)->imports);
	g_array_unref(((struct scope *)scope)->standard);
	g_clear_pointer(&((struct scope *)scope)->nodes, g_array_unref);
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

static bool is_standard_namespace(Dwarf_Die *entry)
{
	static const char *const of_cxx[] = { "std", "__gnu_cxx", NULL };
	static const char *const of_rust[] = { "std", "core", "alloc", "hashbrown", NULL };

	return dwarf_tag(entry) == DW_TAG_namespace &&
	       g_strv_contains(die_language(entry) == DW_LANG_Rust ? of_rust : of_cxx,
			       die_name(entry) ?: "");
}

static struct scope *scope_of(struct type_names *names, Dwarf_Die *entry)
{
	struct scope *scope = g_hash_table_lookup(names->scopes, entry->addr);
	struct extent open = {};
	Dwarf_Die child;

	if (scope)
		return scope;
	scope = g_new(struct scope, 1);
	*scope = (struct scope){ g_array_new(FALSE, FALSE, sizeof(child)),
				 g_array_new(FALSE, FALSE, sizeof(child)), NULL,
				 g_array_new(FALSE, FALSE, sizeof(open)) };
	die_for_each_child(&child, entry) {
		int tag = dwarf_tag(&child);

		open.end = child.addr;
		if (open.start)
			g_array_append_val(scope->standard, open);
		open.start = is_standard_namespace(&child) ? child.addr : NULL;
		if (tag == DW_TAG_namespace || tag_is_record(tag))
			g_array_append_val(scope->children, child);
		else if (tag == DW_TAG_imported_unit)
			g_array_append_val(scope->imports, child);
	}
	open.end = GSIZE_TO_POINTER(SIZE_MAX);
	if (open.start)
		g_array_append_val(scope->standard, open);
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
		path.outermost = path.count ? path.outermost : scope;
		path.names[path.count++] = die_name(&scope);
		if (scope.addr == declaration.addr)
			return path;
	}
	return (struct path){ { die_name(type) }, 1 };
}

/* As Rust's "&[T]", "(A, B)" and "alloc::boxed::Box<[T]>", or Go's "[]T". */
static bool is_built_in(Dwarf_Die *entry, int language)
{
	const char *name = die_name(entry) ?: "";

	if (language == DW_LANG_Go)
		return *name == '[' || !strcmp(name, "string");
	return language == DW_LANG_Rust &&
	       (strspn(name, "&*([") || g_str_has_prefix(name, "alloc::"));
}

bool die_is_standard(struct type_names *names, Dwarf_Die *entry)
{
	Dwarf_Die unit, declaration = *entry;
	const GArray *extents;

	die_follow(&declaration, DW_AT_abstract_origin, &declaration);
	die_follow(&declaration, DW_AT_specification, &declaration);
	if (!dwarf_diecu(&declaration, &unit, NULL, NULL) || is_c(&unit))
		return false;
	if (is_built_in(&declaration, dwarf_srclang(&unit)))
		return true;
	extents = scope_of(names, &unit)->standard;
	for (size_t at = 0; at < extents->len; at++) {
		const struct extent *extent = &g_array_index(extents, struct extent, at);

		if (declaration.addr > extent->start && declaration.addr < extent->end)
			return true;
	}
	return false;
}

static void add_nodes(struct type_names *names, Dwarf_Die *entry, int depth, GArray *nodes)
{
	const GArray *children = scope_of(names, entry)->children;

	for (size_t at = 0; at < children->len; at++) {
		Dwarf_Die *child = &g_array_index(children, Dwarf_Die, at);
		const char *name = die_name(child) ?: "";

		if (dwarf_tag(child) == DW_TAG_namespace && depth < DIE_DEPTH_MAX)
			add_nodes(names, child, depth + 1, nodes);
		else if (memmem(name, strcspn(name, "<"), "_node", strlen("_node")))
			g_array_append_vals(nodes, child, 1);
	}
}

const GArray *type_nodes_beside(struct type_names *names, Dwarf_Die *type)
{
	struct path path = path_of(names, type);
	Dwarf_Die *outermost = path.outermost.addr ? &path.outermost : type;
	struct scope *scope = scope_of(names, outermost);

	if (!scope->nodes) {
		scope->nodes = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
		add_nodes(names, outermost, 0, scope->nodes);
	}
	return scope->nodes;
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

/*
 * The library's "value_type" says nothing, and its "string" lacks the namespace, so those are seen
 * through. Its "size_t" is not.
 */
static bool keeps_alias(struct type_names *names, Dwarf_Die *alias, bool as_declared)
{
	if (names_a_record(alias))
		return true;
	return as_declared &&
	       (g_str_has_suffix(die_name(alias), "size_t") || !die_is_standard(names, alias));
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

		g_string_append(text, die_is_standard(names, &type) ? "" : keyword_of(tag));
		spell_path(&path, text);
	} else if (die_name(&type) &&
		   (tag != DW_TAG_typedef || keeps_alias(names, &type, as_declared))) {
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
	return source_spelling(text->str, die_language(type) == DW_LANG_Rust);
}
