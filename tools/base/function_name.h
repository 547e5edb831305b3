/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Demangled names of functions, and what people type for them. */
#ifndef ZIBS_FUNCTION_NAME_H
#define ZIBS_FUNCTION_NAME_H

#include <glib.h>
#include <stdbool.h>

#define FUNCTION_NAME_STEPS 5

/* From the closest down. */
enum name_match {
	MATCH_WHOLE,   /* all of it, but perhaps for its parameters or the compiler's suffix */
	MATCH_TAIL,    /* without its first namespaces, packages and classes */
	MATCH_PATTERN, /* as in the shell; or what stands before a dot, such as a Go package */
	MATCH_NONE,
};

static inline bool is_word_character(char c)
{
	return g_ascii_isalnum(c) || c == '_' || c & 0x80;
}

/* Without return type, template arguments and parameters: "shop::cart::add". For g_free(). */
char *function_short_name(const char *name);
/* The higher @step, the more of its lists become "<..>" and "(..)". For g_free(). */
char *function_name_abridge(const char *name, unsigned int step);
/* Without the namespaces inside its brackets: "<Vec<T> as Ord>::cmp". For g_free(). */
char *function_name_unqualify(const char *name);
/* Without its parameters and what qualifies them, but with any remark. For g_free(). */
char *function_name_without_parameters(const char *name);
/* What follows the first namespace, class or Go package; or NULL. */
const char *function_name_next_part(const char *name);
/* Blanks do not count. */
enum name_match function_name_match(const char *typed, const char *symbol);

#endif
