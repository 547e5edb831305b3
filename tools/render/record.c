// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>

#include "render/record.h"

static void print_csv_line(const struct table *table, bool names)
{
	for (size_t i = 0; i < table->columns->len; i++) {
		g_autofree char *text = cell_to_string(
			names ? cell_text(table_column(table, i)->name) : table_cell(table, 0, i),
			FORMAT_CSV);

		printf("%s%s", i ? "," : "", text);
	}
	putchar('\n');
}

void record_print_csv(const struct table *table, bool heading)
{
	if (heading)
		print_csv_line(table, true);
	print_csv_line(table, false);
}
