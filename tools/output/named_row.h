/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One row that is built cell by cell, for a CSV stream or as a JSON object. */
#ifndef ZIBS_NAMED_ROW_H
#define ZIBS_NAMED_ROW_H

#include <glib.h>

#include "output/cell.h"

#define NAMED_ROW_MAX 80

struct named_row {
	const char *names[NAMED_ROW_MAX];
	struct cell cells[NAMED_ROW_MAX];
	size_t count;
};

static inline void named_row_put(struct named_row *row, const char *name, struct cell cell)
{
	g_assert(row->count < NAMED_ROW_MAX);
	row->names[row->count] = name;
	row->cells[row->count++] = cell;
}

static inline struct json_object *named_row_to_json(const struct named_row *row)
{
	struct json_object *object = json_object_new_object();

	for (size_t i = 0; i < row->count; i++)
		json_put(object, row->names[i], row->cells[i]);
	return object;
}

#endif
