/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lays a table of a document for people out as aligned text that fits a terminal. */
#ifndef ZIBS_TEXT_TABLE_H
#define ZIBS_TEXT_TABLE_H

#include "output/document.h"

/* Takes safe text, piece by piece; "\n" ends a line. */
typedef void (*draw_fn)(enum style style, const char *text);

struct table_canvas {
	draw_fn draw;
	size_t width; /* in cells, which is kept to as far as the columns' flags allow; 0 for any */
	bool no_titles;
	/* If not NULL, these get each struct column that had room, and each that had none. */
	GPtrArray *shown;
	GPtrArray *hidden;
};

void text_table_draw(const struct doc *table, const struct table_canvas *canvas);

#endif
