/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes a document of a comparison of recordings, and judges it for --fail-above. */
#ifndef ZIBS_DIFF_DOCUMENT_H
#define ZIBS_DIFF_DOCUMENT_H

#include "output/document.h"
#include "views/diff/diff.h"

/* @limit is the most rows for each figure, or 0 for all. */
void diff_document(struct doc *document, const struct diff *diff, size_t limit);

/* Says on standard error what grew by over @percent. Return: the exit status of a gate. */
int diff_gate(const struct diff *diff, double percent);

/* The parts that those share. */

struct figure_words {
	const char *name; /* in CSV and JSON */
	const char *title;
	const char *unit;
};

struct figure_words diff_figure_words(const struct figure *figure);
/* Such as "+12.5%" and "+9.1% to +16.0%", for g_free(); NULL if there is none. */
char *diff_change_words(const struct change *change);
char *diff_interval_words(const struct change *change);
/* What the intervals allow for. */
const char *diff_error_covered(const struct diff *diff);
/* What a reader must know before trusting the figures. */
void diff_add_notes(struct doc *document, const struct diff *diff);
struct cell diff_key_cell(const struct diff *diff, const struct diff_row *row, size_t index);

#endif
