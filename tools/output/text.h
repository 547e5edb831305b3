/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lays a document for people out as lines of text, for a printer or for a screen. */
#ifndef ZIBS_TEXT_H
#define ZIBS_TEXT_H

#include "output/document.h"

/* Takes safe text, piece by piece; "\n" ends a line. */
typedef void (*draw_fn)(enum style style, const char *text);

struct canvas {
	draw_fn draw;
	size_t width; /* in cells, which is kept to as far as the columns' flags allow; 0 for any */
	/* May be NULL. It is told which part the next line shows: a table's is its titles. */
	void (*begin)(const struct doc *part);
};

static inline void canvas_begin(const struct canvas *canvas, const struct doc *part)
{
	if (canvas->begin)
		canvas->begin(part);
}

void text_draw(const struct doc *document, const struct canvas *canvas);
/* How many lines the document takes on a terminal of this @width, which is not 0. */
size_t text_line_count(const struct doc *document, size_t width);

#endif
