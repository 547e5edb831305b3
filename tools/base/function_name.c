// SPDX-License-Identifier: GPL-2.0-or-later
#include <fnmatch.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "base/function_name.h"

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

	if (*at != *OPERATOR || !g_str_has_prefix(at, OPERATOR) || (before->len && at[-1] != ':'))
		return 0;
	end = at + strlen(OPERATOR);
	if (g_str_has_prefix(end, "()"))
		return end + 2 - at;
	if (*end == ' ')
		return end - at + strcspn(end, "(<");
	/* A "<" after any other sign opens template arguments, as in "operator==<int>". */
	end += strspn(end, "<");
	return end - at + strspn(end, ">=!+-*/%&|^~[],");
}

/*
 * Whether the brackets at @at are a part of the name, as in "(anonymous namespace)::f" or
 * Go's "main.(*Node).Sum".
 */
static bool is_scope(const char *at, const GString *before)
{
	return *at == '{' || !before->len || at[-1] == ':' || at[-1] == '.';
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
	/* What stands before a blank in a JIT's "JS:*f a.js:1" is no return type. */
	return strpbrk(name, "(<[") ? shorten(name, false) : g_strdup(name);
}

/* How deep a list of template arguments, or of parameters, must lie to be left out. */
struct folding {
	int arguments;
	int parameters;
};

static bool folds(const char *at, const GString *before, int depth, struct folding folding)
{
	if (!strchr("<([", *at) || is_scope(at, before))
		return false;
	/* After a blank stands a remark, such as "[clone .cold]". */
	if (*at != '<' && at[-1] == ' ')
		return false;
	return depth >= (*at == '(' ? folding.parameters : folding.arguments);
}

static GString *fold(const char *name, struct folding folding)
{
	GString *kept = g_string_new(NULL);
	int depth = 0;

	for (const char *at = name, *next; *at; at = next) {
		size_t length = operator_length(at, kept);
		bool folded = !length && folds(at, kept, depth, folding);

		next = folded ? skip_brackets(at) : at + MAX(length, 1);
		if (folded && next - at > (ptrdiff_t)strlen("<..>"))
			g_string_append(kept, *at == '<' ? "<..>" : *at == '(' ? "(..)" : "[..]");
		else
			g_string_append_len(kept, at, next - at);
		if (!folded && !length)
			depth += !!strchr("<([{", *at) - !!strchr(">)]}", *at);
	}
	return kept;
}

char *function_name_abridge(const char *name, unsigned int step)
{
	static const struct folding steps[FUNCTION_NAME_STEPS] = {
		{ INT_MAX, INT_MAX }, { 2, 2 }, { 1, 1 }, { 1, 0 }, { 0, 0 },
	};
	static const char *const plainer[][2] = {
		{ "std::__cxx11::", "std::" },
		{ "std::__1::", "std::" },
		{ "[abi:cxx11]", "" },
		{ "std::basic_string<char, std::char_traits<char>, std::allocator<char> >",
		  "std::string" },
		{ "std::string >", "std::string>" },
	};
	g_autoptr(GString) plain = g_string_new(name);

	for (size_t at = 0; at < G_N_ELEMENTS(plainer); at++)
		g_string_replace(plain, plainer[at][0], plainer[at][1], 0);
	return g_string_free(fold(plain->str, steps[step]), FALSE);
}

char *function_name_unqualify(const char *name)
{
	GString *kept = g_string_new(NULL);
	int depth = 0;

	for (const char *at = name; *at; at++) {
		size_t start = kept->len;

		depth += !!strchr("<(", *at) - !!strchr(">)", *at);
		while (depth > 0 && g_str_has_prefix(at, "::") && start &&
		       is_word_character(kept->str[start - 1]))
			start--;
		if (start == kept->len) {
			g_string_append_c(kept, *at);
		} else {
			g_string_truncate(kept, start);
			at++;
		}
	}
	return g_string_free(kept, FALSE);
}

char *function_name_without_parameters(const char *name)
{
	GString *kept = fold(name, (struct folding){ INT_MAX, 0 });

	g_string_replace(kept, "(..) const", "", 0);
	g_string_replace(kept, "(..)", "", 0);
	g_string_replace(kept, "() const", "()", 0);
	return g_string_free(kept, FALSE);
}

static char *without_blanks(const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, " ", -1);

	return g_strjoinv("", words);
}

/* Whether a compiler added @text to a name; in Go, a dot also follows a package or a type. */
static bool is_suffix(const char *text)
{
	static const char *const words[] = {
		".cold", ".part",	".isra",    ".constprop",    ".llvm",	".lto_priv",
		".abi0", ".localalias", "._omp_fn", ".omp_outlined", ".__uniq", ".specialized"
	};

	for (size_t at = 0; *text == '.' && at < G_N_ELEMENTS(words); at++) {
		if (g_str_has_prefix(text, words[at]) && !g_ascii_isalpha(text[strlen(words[at])]))
			return true;
	}
	return false;
}

/* Whether @typed is all of @name, but for "const", ".isra.0" or "[clone .cold]". */
static bool is_all_of(const char *typed, const char *name)
{
	size_t length = strlen(typed);

	return !strncmp(name, typed, length) &&
	       (!name[length] || is_suffix(name + length) ||
		(typed[length - 1] == ')' && !strstr(name + length, "::")));
}

const char *function_name_next_part(const char *name)
{
	for (const char *at = name; *at && !is_suffix(at); at++) {
		if (at[0] == ':' && at[1] == ':')
			return at + 2;
		if ((*at == '.' || *at == '/') && (g_ascii_isalpha(at[1]) || at[1] == '('))
			return at + 1;
	}
	return NULL;
}

static enum name_match match_spelling(const char *typed, const char *spelling)
{
	g_autofree char *name = without_blanks(spelling);

	if (is_all_of(typed, name))
		return MATCH_WHOLE;
	for (const char *at = name; (at = function_name_next_part(at));) {
		if (is_all_of(typed, at))
			return MATCH_TAIL;
	}
	if (g_str_has_prefix(name, typed) && name[strlen(typed)] == '.')
		return MATCH_PATTERN;
	return fnmatch(typed, name, 0) ? MATCH_NONE : MATCH_PATTERN;
}

/* Go's "main.(*List[int]).Push" as "main.List.Push", which needs no quotes. */
static char *without_pointer(const char *name)
{
	const char *open = strstr(name, ".(*");

	if (!open)
		return g_strdup(name);
	return g_strdup_printf("%.*s.%.*s%s", (int)(open - name), name,
			       (int)strcspn(open + 3, "[)"), open + 3, skip_brackets(open + 1));
}

enum name_match function_name_match(const char *typed, const char *symbol)
{
	g_autofree char *plain = without_blanks(typed);
	g_autofree char *bare = shorten(symbol, false);
	g_autofree char *with_arguments = shorten(symbol, true);
	g_autofree char *by_value = without_pointer(bare);
	const char *spellings[] = { symbol, bare, with_arguments, by_value };
	enum name_match best = MATCH_NONE;

	for (size_t at = 0; at < G_N_ELEMENTS(spellings) && *plain; at++) {
		enum name_match match = match_spelling(plain, spellings[at]);

		best = MIN(best, match);
	}
	return best;
}
