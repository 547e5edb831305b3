/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A window on some lines, with a cursor that moves from row to row. */
#ifndef ZIBS_SCROLLER_H
#define ZIBS_SCROLLER_H

#include "output/tui/lines.h"

struct scroller {
	struct lines lines;
	GArray *shown; /* of const struct line *: all but the rows that a filter hides */
	size_t top;    /* these two count those that are shown */
	size_t cursor; /* LINE_NONE if there is no row */
	size_t height; /* when it was last drawn */
	bool reveals;  /* the next drawing scrolls to the cursor */
};

/* Takes @packed. The cursor starts on the first table. */
void scroller_init(struct scroller *scroller, GString *packed);
/* Also on zeros. */
void scroller_release(struct scroller *scroller);

/* The line under the cursor, or NULL. */
const struct line *scroller_line(const struct scroller *scroller);
/* Takes exactly @height lines of the screen. */
void scroller_draw(struct scroller *scroller, size_t height);
/* Return: whether it is one of the keys that move. */
bool scroller_press(struct scroller *scroller, int key);
/* To the row at @position, or the nearest. */
void scroller_go_to(struct scroller *scroller, size_t position);
/* To the first row of the last table that has this value, if any has. */
void scroller_go_to_value(struct scroller *scroller, const char *name, const char *value);

/* These two look for @text in what a line shows, and in its function's name; in any case. */

/* Hides the other rows; with NULL, none. Return: false, with no change, if no row has it. */
bool scroller_filter(struct scroller *scroller, const char *text);
/* To the next such row, or the one before, around the end. Return: whether there is one. */
bool scroller_find(struct scroller *scroller, const char *text, bool backwards);

#endif
