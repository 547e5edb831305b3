/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The figures that every table of an annotated function starts with. */
#ifndef ZIBS_ANNOTATE_COLUMNS_H
#define ZIBS_ANNOTATE_COLUMNS_H

#include "views/annotate/print.h"

struct table_builder {
	const struct annotation *annotation;
	struct table *table;
	uint32_t shown; /* a bit for each possible column */
};

/* Starts a table with the columns that this function has figures for, and @room cells can hold. */
struct table_builder builder_start(const struct annotation *annotation, size_t room);
/* Starts a row. Without @figures its cells are blank. */
void builder_add_figures(const struct table_builder *builder, const struct figures *figures);
/* Explains the columns that any of @annotations has. */
void builder_print_legend(const GPtrArray *annotations);

#endif
