/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What lets the page be narrowed: some sums for each row of a table, or each frame of a flame
 * graph, in each slice of time and each thread. The page's script adds up those that are selected.
 *
 * A cube that is too large for the page is stored as projections: by slice, by thread, by both and
 * by neither. Each keeps as many of the first rows as fit. So a figure is exact or else absent.
 */
#ifndef ZIBS_PAGE_CUBE_H
#define ZIBS_PAGE_CUBE_H

#include <json.h>

#include "query/grid.h"

#define CUBE_SUMS_MAX 64

/* All of a page's, and the cells that they share. */
struct cubes {
	const struct time_grid *grid;
	struct map threads;  /* its keys are tids; all others count as one more thread */
	size_t thread_count; /* with that one, if there are any others */
	GPtrArray *all;
};

struct cube {
	const struct cubes *cubes;
	size_t index; /* among them */
	size_t rows;  /* row 0 takes what belongs to no other */
	size_t sum_count;
	unsigned int claim; /* on the page's bytes, relative to the others' */
	bool every_cell;    /* row 0 at least is kept for each, whatever room that takes */
	uint32_t *
		parents; /* by row: the earlier one that stands in for it; NULL for row 0. Owned. */
	struct map entries;
};

void cubes_init(struct cubes *cubes, const struct time_grid *grid);
void cubes_release(struct cubes *cubes);
/* It lasts as long as @cubes. */
struct cube *cube_new(struct cubes *cubes, size_t rows, size_t sum_count, unsigned int claim);
/* @cell is the grid's. The @sums are rounded to whole numbers, and must not be negative. */
void cube_add(struct cube *cube, size_t row, uint32_t cell, const double *sums);
/* Adds them to the @page. Together they take about @budget bytes at most. */
void cubes_pack(const struct cubes *cubes, size_t budget, struct json_object *page);

#endif
