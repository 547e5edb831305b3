/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The tables of the Firefox Profiler's format that all threads share: texts, binaries, functions,
 * frames and stacks. In that format a table is an object with an array for each column.
 */
#ifndef ZIBS_FIREFOX_TABLES_H
#define ZIBS_FIREFOX_TABLES_H

#include <math.h>

#include "query/stacks/traces.h"

#define FIREFOX_COLUMNS_MAX 9
#define FIREFOX_NULL NAN

/* The indexes of meta.categories. */
enum firefox_category {
	CATEGORY_OTHER,
	CATEGORY_USER,
	CATEGORY_KERNEL,
	CATEGORY_WAIT,
	CATEGORY_REGION,
};

struct firefox_table {
	const char *const *names; /* of its columns; NULL ends them */
	GString *columns[FIREFOX_COLUMNS_MAX];
	size_t length;
};

#define FIREFOX_TABLE(...) \
	((struct firefox_table){ .names = (const char *const[]){ __VA_ARGS__, NULL } })

/* It takes a value for each column. Return: the row's index. */
size_t firefox_add_row(struct firefox_table *table, const double *values);
/*
 * Appends the table's members, without the braces around them, and releases it. A column that is
 * no number can then be appended after a comma.
 */
void firefox_put_table(GString *json, struct firefox_table *table);
/* Appends a JSON string, as a terminal would show it. */
void firefox_put_text(GString *json, const char *text);

struct firefox_texts {
	GHashTable *indexes; /* a text -> its index plus 1 */
	GString *json;
};

void firefox_texts_init(struct firefox_texts *texts);
void firefox_texts_release(struct firefox_texts *texts);
size_t firefox_text_index(struct firefox_texts *texts, const char *text);

/*
 * Appends the members "libs" and "shared". All texts must have their indexes by then. Return: by
 * step of @traces, the index of its stack; for g_free().
 */
uint32_t *firefox_put_shared(GString *json, const struct traces *traces,
			     struct firefox_texts *texts);

#endif
