// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/field.h"
#include "symbols/binary/sources.h"
#include "symbols/names/names_format.h"
#include "views/diff/stable_name.h"

/* What gcc and clang append to the copies and parts of a function, plain and demangled. */
#define CLONE_KINDS "isra|constprop|part|cold|lto_priv|localalias|llvm|__uniq|specialized"
#define CLONE "\\.(" CLONE_KINDS ")(\\.[0-9]+)*"
#define CLONE_SUFFIXES "(?<=.)(" CLONE "| \\[clone " CLONE "\\])+$"
#define JIT_PID "(?<=^\\[jit):[0-9]+(?=\\]$)"

/* The binaries of one file name. */
struct builds {
	const struct zibs_binary *first;
	bool differ;
	size_t runs; /* the number of leading runs that all have one */
};

struct stable_names {
	GHashTable *builds; /* by file name */
	size_t runs;
	GRegex *clone_suffixes;
	GRegex *jit_pid;
	GHashTable *symbols; /* these two go from a text's address to its stable name */
	GHashTable *binaries;
};

struct stable_names *stable_names_new(void)
{
	struct stable_names *names = g_new(struct stable_names, 1);

	*names = (struct stable_names){
		.builds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.clone_suffixes = g_regex_new(CLONE_SUFFIXES, G_REGEX_RAW, 0, NULL),
		.jit_pid = g_regex_new(JIT_PID, G_REGEX_RAW, 0, NULL),
		.symbols = g_hash_table_new(NULL, NULL),
		.binaries = g_hash_table_new(NULL, NULL),
	};
	return names;
}

void stable_names_free(struct stable_names *names)
{
	g_hash_table_unref(names->builds);
	g_regex_unref(names->clone_suffixes);
	g_regex_unref(names->jit_pid);
	g_hash_table_unref(names->symbols);
	g_hash_table_unref(names->binaries);
	g_free(names);
}

void stable_names_add_run(struct stable_names *names, const struct zibs_summary *summary)
{
	for (size_t at = 0; at < summary->binary_count; at++) {
		const struct zibs_binary *binary = &summary->binaries[at];
		g_autofree char *name = g_path_get_basename(binary->name);
		struct builds *builds = g_hash_table_lookup(names->builds, name);

		if (!builds) {
			builds = g_memdup2(&(struct builds){ .first = binary }, sizeof(*builds));
			g_hash_table_insert(names->builds, g_steal_pointer(&name), builds);
		}
		builds->differ |= !binary_same_build(builds->first, binary);
		builds->runs += builds->runs == names->runs;
	}
	names->runs++;
}

static const char *without_address(const struct stable_names *names, const char *text,
				   size_t binary_length)
{
	g_autofree char *binary = g_strndup(text, binary_length);
	g_autofree char *all = g_strconcat(binary, "+*", NULL);
	const struct builds *builds = g_hash_table_lookup(names->builds, binary);

	return g_intern_string(builds && (builds->differ || builds->runs < names->runs) ? all :
											  text);
}

static const char *without(const GRegex *pattern, const char *text, GHashTable *known)
{
	const char *name = g_hash_table_lookup(known, text);

	if (!name) {
		g_autofree char *rest = g_regex_replace_literal(pattern, text, -1, 0, "", 0, NULL);

		name = g_intern_string(rest ? rest : text);
		g_hash_table_insert(known, (char *)text, (char *)name);
	}
	return name;
}

const char *stable_name(struct stable_names *names, int field, const char *text)
{
	size_t binary_length = field == FIELD_SYMBOL ? unnamed_function_binary_length(text) : 0;

	if (binary_length)
		return without_address(names, text, binary_length);
	if (field == FIELD_SYMBOL)
		return without(names->clone_suffixes, text, names->symbols);
	return field == FIELD_DSO ? without(names->jit_pid, text, names->binaries) :
				    g_intern_string(text);
}
