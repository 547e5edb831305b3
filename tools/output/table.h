/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A table held in memory, printed on standard output as text, CSV or JSON. */
#ifndef ZIBS_TABLE_H
#define ZIBS_TABLE_H

#include <glib.h>

#include "output/text_table.h"

struct table {
	GArray *columns; /* of struct column */
	GArray *cells;	 /* of struct cell, row by row */
	GStringChunk *texts;
};

/* A table copies every string that it is given. */
struct table *table_new(void);
void table_free(struct table *table);
typedef struct table Table; /* for g_autoptr(Table) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

void table_add_column(struct table *table, const char *name, const char *title, unsigned int flags);
/* Fills rows from left to right. */
void table_add(struct table *table, struct cell cell);
/* Frees @text, which may be NULL. */
void table_take_text(struct table *table, char *text);
/* For a table of one row: a column and its cell at once. */
void table_put(struct table *table, const char *name, struct cell cell);

size_t table_rows(const struct table *table);

static inline const struct column *table_column(const struct table *table, size_t column)
{
	return &g_array_index(table->columns, struct column, column);
}

static inline struct cell table_cell(const struct table *table, size_t row, size_t column)
{
	return g_array_index(table->cells, struct cell, row * table->columns->len + column);
}

/* An array with an object for each row, and one such object. */
struct json_object *table_to_json(const struct table *table);
struct json_object *table_row_to_json(const struct table *table, size_t row);

void table_print(const struct table *table, enum format format);
/* Without @heading it carries on an earlier one, as a live measurement does. */
void table_print_csv(const struct table *table, bool heading);
/*
 * Fits @width terminal cells as far as the columns' flags allow; 0 for no limit.
 * Return: a bit for each of the first 64 columns that was left out.
 */
uint64_t table_print_text(const struct table *table, size_t width);
/* As table_print_text(), through @draw. */
uint64_t table_draw(const struct table *table, size_t width, draw_fn draw);
/* A table of one row: as text a line for each column, as JSON an object. */
void table_print_record(const struct table *table, enum format format);

#endif
