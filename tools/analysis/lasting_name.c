// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/field.h"
#include "analysis/lasting_name.h"

/* What gcc and clang append to the copies and parts of a function, plain and demangled. */
#define CLONE_KINDS "isra|constprop|part|cold|lto_priv|localalias|llvm|__uniq|specialized"
#define CLONE "\\.(" CLONE_KINDS ")(\\.[0-9]+)*"
#define CLONE_SUFFIXES "(?<=.)(" CLONE "| \\[clone " CLONE "\\])+$"
#define JIT_PID "(?<=^\\[jit):[0-9]+(?=\\]$)"

struct lasting_names {
	GRegex *clone_suffixes;
	GRegex *jit_pid;
	GHashTable *symbols; /* these two go from a text's address to its lasting name */
	GHashTable *binaries;
};

struct lasting_names *lasting_names_new(void)
{
	struct lasting_names *names = g_new(struct lasting_names, 1);

	*names = (struct lasting_names){
		.clone_suffixes = g_regex_new(CLONE_SUFFIXES, G_REGEX_RAW, 0, NULL),
		.jit_pid = g_regex_new(JIT_PID, G_REGEX_RAW, 0, NULL),
		.symbols = g_hash_table_new(NULL, NULL),
		.binaries = g_hash_table_new(NULL, NULL),
	};
	return names;
}

void lasting_names_free(struct lasting_names *names)
{
	g_regex_unref(names->clone_suffixes);
	g_regex_unref(names->jit_pid);
	g_hash_table_unref(names->symbols);
	g_hash_table_unref(names->binaries);
	g_free(names);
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

const char *lasting_name(struct lasting_names *names, int field, const char *text)
{
	if (field == FIELD_SYMBOL)
		return without(names->clone_suffixes, text, names->symbols);
	return field == FIELD_DSO ? without(names->jit_pid, text, names->binaries) :
				    g_intern_string(text);
}
