// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "counters/roofline/document.h"

#define ROOF_WIDTH 9
#define NO_CACHE "this level is missing, or too small to tell from the one before"

char *roofline_title(const struct roofline *roofline)
{
	uint32_t cores = roofline->roofs.cores;

	return g_strdup_printf("Roofs of %s%u core%s, with %s",
			       roofline->per_core && cores > 1 ? "each of " : "", cores,
			       cores == 1 ? "" : "s", roofline->roofs.instructions);
}

/* Intensities span many decades, so people get three digits of whatever size. */
static void put_figure(struct doc *row, const char *name, const char *title, double value,
		       bool estimated)
{
	int decimals = value > 0 && isfinite(value) ? CLAMP(2 - (int)floor(log10(value)), 0, 9) : 0;

	doc_put_words(row, name, title, COLUMN_RIGHT, cell_real(value), "%s%.*f",
		      estimated ? "~" : "", decimals, value);
}

static void add_point(struct doc *table, const struct roofline_point *point)
{
	struct doc *row = doc_row(table, ROW_DATA);
	const char *bound = point->memory_bound ? "memory" : "compute";
	const char *bytes_from = point->reads_only ? "fills" : "controllers";

	put_figure(row, "gflops", "GFLOP/s", point->gflops, point->estimated);
	put_figure(row, "gb_s", "GB/s", point->gb_s, point->estimated);
	put_figure(row, "flop_per_byte", "FLOP\n/byte", point->flop_per_byte, point->estimated);
	doc_put(row, "roof_share", "Of its\nroof", 0,
		cell_percent(100 * point->gflops / point->ceiling));
	doc_put(row, "bound", "Roof", 0, cell_text(point->reason ? NULL : bound));
	doc_put(row, "bytes_from", "Bytes\nfrom", COLUMN_SPARE(1),
		cell_text(isnan(point->gb_s) ? NULL : bytes_from));
	doc_put(row, "name", "Code", COLUMN_SHRINKS, cell_text(point->name));
	doc_value(row, "kind", cell_text(point->is_region ? "region" : "target"));
	doc_value(row, "estimated", point->reason ? cell_null() : cell_flag(point->estimated));
	doc_value(row, "reason", cell_text(point->reason));
	doc_value(row, "buffer_bytes", cell_null());
}

static void describe_roof(struct doc *row, enum roof roof, double value)
{
	static const struct column figure = { .title = "",
					      .flags = COLUMN_RIGHT,
					      .width = ROOF_WIDTH };
	const char *words = roof_kinds[roof].words;
	const char *unit = roof_is_compute(roof) ? "GFLOP/s" : "GB/s";

	doc_put_column(row, &figure,
		       isnan(value) ? cell_text("") : cell_decimals(value, value < 10 ? 2 : 1));
	doc_put(row, NULL, "", COLUMN_JOINED,
		isnan(value) ? cell_spilling("not measured", STYLE_PLAIN) : cell_text(unit));
	doc_put(row, NULL, "", COLUMN_WRAPS,
		cell_text(isnan(value) ? intern_printf("%s: " NO_CACHE, words) : words));
}

/* For programs, a roof has the columns of a point. */
static void add_roof(struct doc *table, const struct roofline *roofline, enum roof roof)
{
	static const char *const placement[] = { "flop_per_byte", "roof_share", "bound",
						 "bytes_from" };
	double value = roofline_roof(roofline, roof);
	size_t bytes = roofline->roofs.bytes[roof];
	struct doc *row = doc_row(table, ROW_DATA);

	describe_roof(row, roof, value);
	doc_value(row, "gflops", cell_real(roof_is_compute(roof) ? value : NAN));
	doc_value(row, "gb_s", cell_real(roof_is_compute(roof) ? NAN : value));
	for (size_t i = 0; i < G_N_ELEMENTS(placement); i++)
		doc_value(row, placement[i], cell_null());
	doc_value(row, "name", cell_text(roof_kinds[roof].name));
	doc_value(row, "kind", cell_text("roof"));
	doc_value(row, "estimated", cell_null());
	doc_value(row, "reason", cell_text(isnan(value) ? NO_CACHE : NULL));
	doc_value(row, "buffer_bytes", bytes ? cell_number(bytes) : cell_null());
}

/* People are told in a sentence of a point that could not be placed. */
static void add_points(struct doc *document, const struct roofline *roofline)
{
	struct doc *table = doc_table(document, "rows");

	doc_break(document);
	for (guint i = 0; i < roofline->points->len; i++) {
		const struct roofline_point *point = roofline_point(roofline, i);

		if (point->reason && doc_is_for_people(document))
			doc_paragraph(document, STYLE_WARM, "%s: %s, since %s.", point->name,
				      point->gflops ? "not measured" : "not placed", point->reason);
		else
			add_point(table, point);
	}
}

void roofline_document(struct doc *document, const struct roofline *roofline)
{
	g_autofree char *title = roofline_title(roofline);
	struct doc *roofs;

	doc_value(document, "cores", cell_number(roofline->roofs.cores));
	doc_value(document, "per_core", cell_flag(roofline->per_core));
	doc_value(document, "instructions", cell_text(roofline->roofs.instructions));
	doc_value(document, "precision", cell_text(roof_kinds[roofline->peak].name));
	roofs = doc_table(document, "rows");
	doc_caption(roofs, "%s", title);
	for (enum roof roof = 0; roof < ROOF_COUNT; roof++)
		add_roof(roofs, roofline, roof);
	add_points(document, roofline);
	doc_add_notes(document, roofline->notes);
}
