/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lays a table of a document for people out as aligned text that fits a terminal. */
#ifndef ZIBS_TEXT_TABLE_H
#define ZIBS_TEXT_TABLE_H

#include "output/text.h"

/* @shown gets each struct column that had room, and @hidden each that had none. */
void text_table_draw(const struct doc *table, const struct canvas *canvas, bool no_titles,
		     GPtrArray *shown, GPtrArray *hidden);

#endif
