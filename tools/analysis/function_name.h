/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Demangled names of functions, and what people type for them. */
#ifndef ZIBS_FUNCTION_NAME_H
#define ZIBS_FUNCTION_NAME_H

/* From the closest down. */
enum name_match {
	MATCH_WHOLE,   /* all of it, but perhaps for its parameters or the compiler's suffix */
	MATCH_TAIL,    /* without its first namespaces and classes */
	MATCH_PATTERN, /* as in the shell */
	MATCH_NONE,
};

/* Without return type, template arguments and parameters: "shop::cart::add". For g_free(). */
char *function_short_name(const char *name);
/* Blanks do not count. */
enum name_match function_name_match(const char *typed, const char *symbol);

#endif
