/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The figures that every table of an annotated function starts with. */
#ifndef ZIBS_ANNOTATE_COLUMNS_H
#define ZIBS_ANNOTATE_COLUMNS_H

#include "views/annotate/print.h"

struct sheet {
	const struct annotation *annotation;
	struct table *table;
	uint32_t shown; /* a bit for each possible column */
};

/* Starts a table with the columns that this function has figures for, and @room cells can hold. */
struct sheet sheet_start(const struct annotation *annotation, size_t room);
/* Starts a row. Without @figures its cells are blank. */
void sheet_add_figures(const struct sheet *sheet, const struct figures *figures);
/* Explains the columns that any of @annotations has. */
void sheet_print_legend(const GPtrArray *annotations);

#endif
