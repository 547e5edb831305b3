/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A comparison as `zibs diff` prints it. @limit is the most rows for each figure, or 0 for all. */
#ifndef ZIBS_DIFF_PRINT_H
#define ZIBS_DIFF_PRINT_H

#include "output/cell.h"
#include "views/diff/diff.h"

void diff_print_text(const struct diff *diff, size_t limit);
void diff_print_csv(const struct diff *diff, size_t limit);
void diff_print_json(const struct diff *diff, size_t limit);

/* Says on standard error what grew by over @percent. Return: the exit status of a gate. */
int diff_gate(const struct diff *diff, double percent);

/* The parts that the formats share. */

struct figure_words {
	const char *name; /* in CSV and JSON */
	const char *title;
	const char *unit;
};

struct figure_words diff_figure_words(const struct figure *figure);
/* What the intervals allow for. */
const char *diff_error_covered(const struct diff *diff);
/* What a reader must know before trusting the figures, as sentences; for g_strfreev(). */
char **diff_notes(const struct diff *diff);
struct cell diff_key_cell(const struct diff *diff, const struct diff_row *row, size_t index);

static inline size_t diff_row_count(const struct figure *figure, size_t limit)
{
	return limit ? MIN(limit, figure->row_count) : figure->row_count;
}

#endif
