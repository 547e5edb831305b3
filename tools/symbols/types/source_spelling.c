// SPDX-License-Identifier: GPL-2.0-or-later
#include <fnmatch.h>
#include <glib.h>
#include <string.h>

#include "lib/util.h"
#include "symbols/types/source_spelling.h"

#define NESTING_MAX 32
#define NO_ARGUMENT (-1)
#define ALL_ARGUMENTS (-2)

/* clang-format off */
/* Of libstdc++, libc++ and Rust. Names end before their template arguments. */
static const struct internal {
	const char *pattern;
	const char *part;
	int entry;	    /* the argument that says what the container holds */
	const char *single; /* the container, if it holds plain values */
	const char *paired; /* or if it holds keys and values */
} internals[] = {
	{ "std::_Rb_tree", NULL, 1, "std::set", "std::map" },
	{ "std::__tree", NULL, 0, "std::set", "std::map" },
	{ "std::_Rb_tree_node", "node", 0, "std::set", "std::map" },
	{ "std::__tree_node", "node", 0, "std::set", "std::map" },
	{ "std::_*tree_*node*", "node", NO_ARGUMENT, "std::map or std::set" },
	/* libstdc++ has these functions compiled, mostly without debug info, for all trees. */
	{ "std::_Rb_tree_??crement(*)", "node", NO_ARGUMENT, "std::map or std::set" },
	{ "std::_Rb_tree_*rebalance*)", "node", NO_ARGUMENT, "std::map or std::set" },
	{ "std::_Hashtable", NULL, 1, "std::unordered_set", "std::unordered_map" },
	{ "std::__hash_table", NULL, 0, "std::unordered_set", "std::unordered_map" },
	{ "std::_*[Hh]ash_node", "node", 0, "std::unordered_set", "std::unordered_map" },
	{ "std::_*Hash_node_value*", "node", 0, "std::unordered_set", "std::unordered_map" },
	{ "std::_*[Hh]ash_node_base", "node", NO_ARGUMENT, "std::unordered_map or std::unordered_set" },
	{ "std::_Fwd_list_node", "node", 0, "std::forward_list" },
	{ "std::_List_base", NULL, 0, "std::list" },
	{ "std::_List_node", "node", 0, "std::list" },
	{ "std::__list_node*", "node", 0, "std::list" },
	{ "std::_*_List_node_base", "node", NO_ARGUMENT, "std::list" },
	{ "std::_Vector_base", NULL, 0, "std::vector" },
	{ "std::_Deque_base", NULL, 0, "std::deque" },
	{ "std::__uniq_ptr_*", NULL, 0, "std::unique_ptr" },
	{ "std::__shared_ptr", NULL, 0, "std::shared_ptr" },
	{ "std::_Sp_counted_*", "control block", NO_ARGUMENT, "std::shared_ptr" },
	{ "std::__shared_weak_count", "control block", NO_ARGUMENT, "std::shared_ptr" },
	{ "RawVec", NULL, 0, "Vec" },
	{ "RawTable", NULL, 0, "HashSet", "HashMap" },
	{ "RawTableInner", NULL, NO_ARGUMENT, "HashMap" },
	{ "RawIterRange", NULL, 0, "HashSet", "HashMap" },
	{ "Rc[IB]*", "control block", 0, "Rc" },
	{ "ArcInner", "control block", 0, "Arc" },
	{ "LeafNode", "node", ALL_ARGUMENTS, "BTreeMap" },
	{ "InternalNode", "node", ALL_ARGUMENTS, "BTreeMap" },
};

/* A last argument is left out if it is one of these; %s is the first argument. */
static const struct {
	const char *template, *argument;
} defaults[] = {
	{ "*", "std::char_traits<%s>" }, { "*", "std::less<%s>" }, { "*", "std::hash<%s>" },
	{ "*", "std::equal_to<%s>" }, { "*", "std::default_delete<%s>" },
	{ "std::stack", "std::deque<%s>" }, { "std::queue", "std::deque<%s>" },
	{ "std::priority_queue", "std::vector<%s>" },
};

static const char *const plainer[][2] = {
	{ "std::basic_string<char>", "std::string" },
	{ "std::basic_string<wchar_t>", "std::wstring" },
	{ "std::basic_string_view<char>", "std::string_view" },
	{ "long int", "long" }, { "long unsigned int", "unsigned long" },
	{ "short int", "short" }, { "short unsigned int", "unsigned short" },
	{ "long long int", "long long" }, { "long long unsigned int", "unsigned long long" },
};
/* clang-format on */

/*
 * Splits the list that opens at @at, with a "<" or a "(", and appends its items to @items.
 * Return: what follows the list.
 */
static const char *split_list(const char *at, GPtrArray *items)
{
	const char *start = ++at;

	for (int depth = 0; *at; at++) {
		bool closes = strchr(">)]}", *at) && at[-1] != '-';

		if (!depth && (closes || *at == ',')) {
			g_ptr_array_add(items, g_strstrip(g_strndup(start, at - start)));
			start = at + 1;
		}
		depth += !!strchr("<([{", *at) - closes;
		if (depth < 0)
			return at + 1;
	}
	return at;
}

static bool is_default(const char *template, const char *first, const char *last, bool rust)
{
	if (rust)
		return !strcmp(last, "Global") || !strcmp(last, "RandomState");
	if (g_str_has_prefix(last, "std::allocator<") || strstr(last, "_Lock_policy)"))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(defaults); i++) {
		size_t length = strcspn(defaults[i].argument, "%");

		if (!strncmp(last, defaults[i].argument, length) &&
		    g_str_has_prefix(last + length, first) &&
		    !strcmp(last + length + strlen(first), ">") &&
		    !fnmatch(defaults[i].template, template, 0))
			return true;
	}
	return false;
}

static void make_plainer(GString *text, size_t start)
{
	for (size_t i = 0; i < ARRAY_SIZE(plainer); i++) {
		if (!strcmp(text->str + start, plainer[i][0]))
			g_string_append(g_string_truncate(text, start), plainer[i][1]);
	}
}

static void spell(GString *text, const char *name, bool rust, int depth);

/* @text ends in the template's name, from @start on. Return: what follows its arguments. */
static const char *spell_arguments(GString *text, size_t start, const char *at, bool rust,
				   int depth)
{
	g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(g_free);
	const char *end = split_list(at, list);

	for (size_t i = 0; i < list->len; i++) {
		GString *argument = g_string_new(NULL);

		spell(argument, list->pdata[i], rust, depth + 1);
		make_plainer(argument, 0);
		g_free(list->pdata[i]);
		list->pdata[i] = g_string_free(argument, FALSE);
	}
	while (list->len > 1 &&
	       is_default(text->str + start, list->pdata[0], list->pdata[list->len - 1], rust))
		g_ptr_array_remove_index(list, list->len - 1);
	g_string_append_c(text, '<');
	for (size_t i = 0; i < list->len; i++)
		g_string_append(g_string_append(text, i ? ", " : ""), list->pdata[i]);
	g_string_append_c(text, '>');
	make_plainer(text, start);
	return end;
}

static void spell(GString *text, const char *name, bool rust, int depth)
{
	bool drops_paths = rust && (depth || !g_str_has_prefix(name, "struct "));
	size_t start = 0; /* of the qualified name that is being copied */

	while (*name) {
		if (*name == '<' && depth < NESTING_MAX) {
			name = spell_arguments(text, start, name, rust, depth);
		} else if (drops_paths && g_str_has_prefix(name, "::")) {
			g_string_truncate(text, start);
			name += strlen("::");
		} else if (g_str_has_prefix(name, "::__cxx11::") ||
			   g_str_has_prefix(name, "::__1::")) {
			name = strstr(name + 1, "::");
		} else {
			g_string_append_c(text, *name);
			if (strchr(" ([&*", *name++))
				start = text->len;
		}
	}
}

const char *source_spelling(const char *name, bool rust)
{
	g_autoptr(GString) text = NULL;

	if (!strpbrk(name, "<:"))
		return g_intern_string(name);
	text = g_string_new(NULL);
	spell(text, name, rust, 0);
	return g_intern_string(text->str);
}

/* Return: "K, V" if @entry is a map's, or "K" if it is that of Rust's set; for g_free(). */
static char *key_and_value(const char *entry, bool *paired)
{
	g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(g_free);
	const char *open = strpbrk(entry, "<(");
	char *key;

	if (!open)
		return NULL;
	split_list(open, list);
	if (list->len != 2)
		return NULL;
	key = list->pdata[0];
	if (g_str_has_prefix(entry, "std::pair<") && g_str_has_suffix(key, " const"))
		*strrchr(key, ' ') = '\0';
	else if (g_str_has_prefix(entry, "std::pair<const "))
		key += strlen("const ");
	else if (open != entry && fnmatch("std::__*value_type<*", entry, 0))
		return NULL;
	*paired = strcmp(list->pdata[1], "()") != 0;
	return g_strjoin(", ", key, *paired ? list->pdata[1] : NULL, NULL);
}

static const char *container_name(const struct internal *internal, const char *arguments)
{
	g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *entry = NULL, *name = NULL;
	bool paired = false;

	if (*arguments)
		split_list(arguments, list);
	if (internal->entry == NO_ARGUMENT || internal->entry >= (int)list->len)
		return g_intern_string(internal->single);
	if (internal->entry == ALL_ARGUMENTS) {
		name = g_strconcat(internal->single, arguments, NULL);
		return g_intern_string(name);
	}
	if (internal->paired)
		entry = key_and_value(list->pdata[internal->entry], &paired);
	name = g_strdup_printf("%s<%s>", paired ? internal->paired : internal->single,
			       entry ?: (char *)list->pdata[internal->entry]);
	/* A key that was "long int const" can now be "long". */
	return source_spelling(name, false);
}

struct internal_type internal_type_of(const char *name)
{
	g_autofree char *template = g_strndup(name, strcspn(name, "<"));

	for (const struct internal *at = internals; at < internals + ARRAY_SIZE(internals); at++) {
		if (!fnmatch(at->pattern, template, 0))
			return (struct internal_type){ container_name(at, name + strlen(template)),
						       g_intern_static_string(at->part) };
	}
	return (struct internal_type){};
}

bool is_reserved_name(const char *name)
{
	return g_str_has_prefix(name, "std::_") || g_str_has_prefix(name, "__gnu_cxx::");
}
