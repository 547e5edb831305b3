/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cubes of the memory's tables and histogram. */
#ifndef ZIBS_PAGE_MEMORY_CUBES_H
#define ZIBS_PAGE_MEMORY_CUBES_H

#include "views/mem/document.h"
#include "views/page/cube.h"

struct memory_cubes;

/* They are filled when @scan runs, which also frees the result. */
struct memory_cubes *memory_cubes_collect(const struct memory_view *view, struct cubes *cubes,
					  struct scan *scan);
/* Gives @json, the Table that was made of @table, its formulas and a cube. */
void memory_cubes_add_table(struct memory_cubes *all, enum memory_table which,
			    const struct doc *table, struct json_object *json);
/* Gives a Histogram of the buckets from @first to before @end its levels and a cube. */
void memory_cubes_add_histogram(struct memory_cubes *all, size_t first, size_t end,
				struct json_object *json);

#endif
