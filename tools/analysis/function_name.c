// SPDX-License-Identifier: GPL-2.0-or-later
#include <fnmatch.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "analysis/function_name.h"

#define OPERATOR "operator"

/* Return: what follows the bracket that closes the one at @at. */
static const char *skip_brackets(const char *at)
{
	int depth = 0;

	do {
		depth += !!strchr("<([{", *at) - !!strchr(">)]}", *at);
	} while (*++at && depth > 0);
	return at;
}

/* Of an operator's name, whose brackets and blanks mean nothing; else 0. */
static size_t operator_length(const char *at, const GString *before)
{
	const char *end;

	if (!g_str_has_prefix(at, OPERATOR) || (before->len && at[-1] != ':'))
		return 0;
	end = at + strlen(OPERATOR);
	if (g_str_has_prefix(end, "()"))
		return end + 2 - at;
	return end - at + (*end == ' ' ? strcspn(end, "(<") : strspn(end, "<>=!+-*/%&|^~[],"));
}

/* Whether the brackets at @at are a part of the name, as in "(anonymous namespace)::f". */
static bool is_scope(const char *at, const GString *before)
{
	return *at == '{' || !before->len || at[-1] == ':';
}

static char *shorten(const char *name, bool keep_arguments)
{
	GString *kept = g_string_new(NULL);

	for (const char *at = name, *next; *at; at = next) {
		size_t length = operator_length(at, kept);
		bool bracket = !length && strchr("<([{", *at);

		next = bracket ? skip_brackets(at) : at + MAX(length, 1);
		if (bracket && *at == '(' && !is_scope(at, kept)) {
			/* What is local to a function follows its parameters. */
			next = strstr(next, "::");
			if (!next)
				break;
		} else if (*at == ' ' && !length) {
			if (*next != '<')
				g_string_truncate(kept, 0);
		} else if (!bracket || is_scope(at, kept) || (keep_arguments && *at == '<')) {
			g_string_append_len(kept, at, next - at);
		}
	}
	if (!kept->len)
		g_string_assign(kept, name);
	return g_string_free(kept, FALSE);
}

char *function_short_name(const char *name)
{
	return shorten(name, false);
}

static char *without_blanks(const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, " ", -1);

	return g_strjoinv("", words);
}

/* Whether @typed is all of @name, but for "const", ".isra.0" or "[clone .cold]". */
static bool is_all_of(const char *typed, const char *name)
{
	size_t length = strlen(typed);

	return !strncmp(name, typed, length) &&
	       (!name[length] || name[length] == '.' ||
		(typed[length - 1] == ')' && !strstr(name + length, "::")));
}

static enum name_match match_spelling(const char *typed, const char *spelling)
{
	g_autofree char *name = without_blanks(spelling);

	if (is_all_of(typed, name))
		return MATCH_WHOLE;
	for (const char *at = name; (at = strstr(at, "::")); at += 2) {
		if (is_all_of(typed, at + 2))
			return MATCH_TAIL;
	}
	return fnmatch(typed, name, 0) ? MATCH_NONE : MATCH_PATTERN;
}

enum name_match function_name_match(const char *typed, const char *symbol)
{
	g_autofree char *plain = without_blanks(typed);
	g_autofree char *bare = shorten(symbol, false);
	g_autofree char *with_arguments = shorten(symbol, true);
	const char *spellings[] = { symbol, bare, with_arguments };
	enum name_match best = MATCH_NONE;

	for (size_t at = 0; at < G_N_ELEMENTS(spellings) && *plain; at++) {
		enum name_match match = match_spelling(plain, spellings[at]);

		best = MIN(best, match);
	}
	return best;
}
