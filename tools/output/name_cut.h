/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Shortens long names of functions and data to a column's width. */
#ifndef ZIBS_NAME_CUT_H
#define ZIBS_NAME_CUT_H

#include <stddef.h>

#define BRANCHES " |`-" /* what a tree puts before a name */

typedef char *(*cut_fn)(const char *text, size_t width);

/*
 * As text_cut(), for a function's name, which may follow the branches of a tree. Its last part
 * says the most, so its template arguments and parameters go first, and then its namespaces.
 */
char *name_cut(const char *text, size_t width);
/* The same for "struct shop::order.next +128 in [heap]", of which the member is kept longest. */
char *data_cut(const char *text, size_t width);
/* The same for "file.c:123", of which the end is kept. */
char *line_cut(const char *text, size_t width);

/*
 * Cuts each of @names. Those that differ but would then read alike are followed by the words in
 * which they differ, as in "std::vector<..>::clear {Order}". Return: the cuts, for g_strfreev().
 */
char **names_cut_apart(const char *const *names, size_t count, size_t width, cut_fn cut);

#endif
