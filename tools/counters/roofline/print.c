// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdio.h>

#include "base/diag.h"
#include "counters/roofline/print.h"
#include "output/notes.h"
#include "output/table.h"
#include "output/terminal.h"

#define PLACEMENT_COLUMNS 4 /* from flop_per_byte to bytes_from */
#define NO_CACHE "this level is missing, or too small to tell from the one before"

char *roofline_title(const struct roofline *roofline)
{
	uint32_t cores = roofline->roofs.cores;

	return g_strdup_printf("Roofs of %s%u core%s, with %s",
			       roofline->per_core && cores > 1 ? "each of " : "", cores,
			       cores == 1 ? "" : "s", roofline->roofs.instructions);
}

/* Intensities span many decades, so people get three digits of whatever size. */
static void add_figure(struct table *table, double value, bool estimated, enum format format)
{
	int decimals = value > 0 && isfinite(value) ? CLAMP(2 - (int)floor(log10(value)), 0, 9) : 0;
	g_autofree char *text = g_strdup_printf("%s%.*f", estimated ? "~" : "", decimals, value);

	table_add(table, format == FORMAT_TEXT ? cell_text(text) : cell_real(value));
}

static struct table *new_table(void)
{
	struct table *table = table_new();

	table_add_column(table, "gflops", "GFLOP/s", COLUMN_RIGHT);
	table_add_column(table, "gb_s", "GB/s", COLUMN_RIGHT);
	table_add_column(table, "flop_per_byte", "FLOP\n/byte", COLUMN_RIGHT);
	table_add_column(table, "roof_share", "Of its\nroof", 0);
	table_add_column(table, "bound", "Roof", 0);
	table_add_column(table, "bytes_from", "Bytes\nfrom", COLUMN_SPARE(1));
	table_add_column(table, "name", "Code", COLUMN_SHRINKS);
	return table;
}

static void add_point(struct table *table, const struct roofline_point *point, enum format format)
{
	add_figure(table, point->gflops, point->estimated, format);
	add_figure(table, point->gb_s, point->estimated, format);
	add_figure(table, point->flop_per_byte, point->estimated, format);
	table_add(table, cell_percent(100 * point->gflops / point->ceiling));
	table_add(table, cell_text(point->reason       ? NULL :
				   point->memory_bound ? "memory" :
							 "compute"));
	table_add(table, cell_text(isnan(point->gb_s) ? NULL :
				   point->reads_only  ? "fills" :
							"controllers"));
	table_add(table, cell_text(point->name));
}

static void print_roof(const struct roofline *roofline, enum roof roof)
{
	double value = roofline_roof(roofline, roof);

	if (isnan(value))
		printf("%17s  %s: " NO_CACHE "\n", "not measured", roof_kinds[roof].words);
	else
		printf("%9.*f %-7s  %s\n", value < 10 ? 2 : 1, value,
		       roof_is_compute(roof) ? "GFLOP/s" : "GB/s", roof_kinds[roof].words);
}

static void print_text(const struct roofline *roofline)
{
	g_autofree char *title = roofline_title(roofline);
	g_autoptr(Table) table = new_table();

	print_labelled("", 0, STYLE_BOLD, title);
	for (enum roof roof = 0; roof < ROOF_COUNT; roof++)
		print_roof(roofline, roof);
	for (guint i = 0; i < roofline->points->len; i++) {
		if (!roofline_point(roofline, i)->reason)
			add_point(table, roofline_point(roofline, i), FORMAT_TEXT);
	}
	if (table_rows(table)) {
		putchar('\n');
		table_print_text(table, terminal_width());
	}
	if (table_rows(table) < roofline->points->len || roofline->notes->len)
		putchar('\n');
	for (guint i = 0; i < roofline->points->len; i++) {
		const struct roofline_point *point = roofline_point(roofline, i);
		g_autofree char *text = g_strdup_printf(
			"%s: %s, since %s.", point->name,
			point->gflops ? "not measured" : "not placed", point->reason ?: "");

		if (point->reason)
			print_labelled("", 0, STYLE_WARM, text);
	}
	for (guint i = 0; i < roofline->notes->len; i++)
		print_labelled("Note:", NOTE_MARGIN, STYLE_DIM, roofline->notes->pdata[i]);
}

static void add_roof(struct table *table, const struct roofline *roofline, enum roof roof)
{
	double value = roofline_roof(roofline, roof);
	size_t bytes = roofline->roofs.bytes[roof];

	table_add(table, cell_real(roof_is_compute(roof) ? value : NAN));
	table_add(table, cell_real(roof_is_compute(roof) ? NAN : value));
	for (int i = 0; i < PLACEMENT_COLUMNS; i++)
		table_add(table, cell_null());
	table_add(table, cell_text(roof_kinds[roof].name));
	table_add(table, cell_text("roof"));
	table_add(table, cell_null());
	table_add(table, cell_text(isnan(value) ? NO_CACHE : NULL));
	table_add(table, bytes ? cell_number(bytes) : cell_null());
}

/* The roofs, and then the points. */
static struct table *data_table(const struct roofline *roofline)
{
	struct table *table = new_table();

	table_add_column(table, "kind", NULL, 0);
	table_add_column(table, "estimated", NULL, 0);
	table_add_column(table, "reason", NULL, 0);
	table_add_column(table, "buffer_bytes", NULL, 0);
	for (enum roof roof = 0; roof < ROOF_COUNT; roof++)
		add_roof(table, roofline, roof);
	for (guint i = 0; i < roofline->points->len; i++) {
		const struct roofline_point *point = roofline_point(roofline, i);

		add_point(table, point, FORMAT_CSV);
		table_add(table, cell_text(point->is_region ? "region" : "target"));
		table_add(table, point->reason ? cell_null() : cell_flag(point->estimated));
		table_add(table, cell_text(point->reason));
		table_add(table, cell_null());
	}
	return table;
}

static void print_json(const struct roofline *roofline, const struct table *table)
{
	struct json_object *document = json_object_new_object(), *notes = json_object_new_array();

	json_put(document, "cores", cell_number(roofline->roofs.cores));
	json_put(document, "per_core", cell_flag(roofline->per_core));
	json_put(document, "instructions", cell_text(roofline->roofs.instructions));
	json_put(document, "precision", cell_text(roof_kinds[roofline->peak].name));
	for (guint i = 0; i < roofline->notes->len; i++)
		json_object_array_add(notes, cell_to_json(cell_text(roofline->notes->pdata[i])));
	json_object_object_add(document, "notes", notes);
	json_object_object_add(document, "rows", table_to_json(table));
	json_print(document);
}

void roofline_print(const struct roofline *roofline, enum format format)
{
	g_autoptr(Table) table = data_table(roofline);

	if (format == FORMAT_TEXT) {
		print_text(roofline);
	} else if (format == FORMAT_JSON) {
		print_json(roofline, table);
	} else {
		for (guint i = 0; i < roofline->notes->len; i++)
			note("%s", (const char *)roofline->notes->pdata[i]);
		table_print(table, format);
	}
}
