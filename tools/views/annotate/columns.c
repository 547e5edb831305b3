// SPDX-License-Identifier: GPL-2.0-or-later
#include "lib/util.h"
#include "views/annotate/columns.h"

#define LEVEL "level"

struct figure_column {
	const char *name; /* a metric of the report, or LEVEL */
	const char *title;
	uint8_t width; /* about, with the gap */
	uint8_t spare; /* the higher, the sooner it goes where room is short */
	const char *legend;
};

/* clang-format off */
static const struct figure_column columns[] = {
	{ "samples", "Samples", 9, 6, NULL },
	{ "share", "Share", 8, 0, "of the function's samples, each weighted by its period" },
	{ "latency_share", "Latency\nshare", 9, 0, "of the cycles that the function's loads or fetches waited" },
	{ "miss_rate", "Miss\nrate", 9, 3, "L1 misses per load" },
	{ "mean_miss_latency", "Cycles\n/miss", 8, 4, "mean over the sampled loads that missed L1" },
	{ "mean_weight", "Weight\n/sample", 9, 4, NULL },
	{ LEVEL, "Data\nfrom", 11, 2, "the level that cost the most cycles, and its part of the loads" },
	{ "mispredictions", "Mispred\nsamples", 9, 5, NULL },
	{ "mispredict_rate", "Mispred\nrate", 9, 1, "mispredictions per branch; a fused pair has them on its first instruction" },
	{ "mean_fetch_latency", "Cycles\n/fetch", 8, 2, NULL },
	{ "op_cache_miss_rate", "OpCache\nmiss", 9, 3, "op cache misses per fetch" },
	{ "icache_miss_rate", "ICache\nmiss", 8, 1, "L1 instruction cache misses per fetch" },
};
/* clang-format on */

/* For g_free(). */
static char *level_text(const struct annotation *annotation, const struct figures *figures)
{
	struct cell percent;
	const char *level = annotation_level(annotation, figures, &percent);

	if (!level || percent.kind == CELL_NULL)
		return g_strdup(level);
	return g_strdup_printf(percent.real < 1 ? "%s <1%%" : "%s %.0f%%", level, percent.real);
}

static bool has_column(const struct annotation *annotation, const struct figure_column *column)
{
	struct cell cell = annotation_figure(annotation, &annotation->total, column->name, true);

	if (!strcmp(column->name, LEVEL))
		return figures_main_level(&annotation->total) >= 0;
	return cell.kind != CELL_NULL && (cell.kind != CELL_NUMBER || cell.number);
}

static uint32_t choose_columns(const struct annotation *annotation, size_t room)
{
	uint32_t shown = 0;
	size_t used = 0;

	for (size_t spare = 0; spare < ARRAY_SIZE(columns); spare++) {
		for (size_t at = 0; at < ARRAY_SIZE(columns); at++) {
			if (columns[at].spare != spare || !has_column(annotation, &columns[at]))
				continue;
			used += columns[at].width;
			if (used <= room || !spare)
				shown |= 1U << at;
		}
	}
	return shown;
}

struct table_builder builder_start(const struct annotation *annotation, size_t room)
{
	struct table_builder builder = { annotation, table_new(),
					 choose_columns(annotation, room) };

	for (size_t at = 0; at < ARRAY_SIZE(columns); at++) {
		if (builder.shown >> at & 1)
			table_add_column(builder.table, columns[at].name, columns[at].title,
					 columns[at].spare ? COLUMN_RIGHT : COLUMN_HEAT);
	}
	return builder;
}

/* Most instructions neither load nor branch; blanks let the rest stand out. */
static struct cell blank_if_nothing(struct cell cell, const struct figure_column *column)
{
	bool nothing = cell.kind == CELL_NULL || (cell.kind == CELL_NUMBER && !cell.number) ||
		       (!column->spare && cell.real == 0);

	return nothing ? cell_text("") : cell;
}

void builder_add_figures(const struct table_builder *builder, const struct figures *figures)
{
	g_autofree char *level = level_text(builder->annotation, figures);

	for (size_t at = 0; at < ARRAY_SIZE(columns); at++) {
		const char *name = columns[at].name;
		struct cell cell;

		if (!(builder->shown >> at & 1))
			continue;
		cell = strcmp(name, LEVEL) ?
			       annotation_figure(builder->annotation, figures, name, true) :
			       cell_text(level);
		table_add(builder->table, blank_if_nothing(cell, &columns[at]));
	}
}

void builder_print_legend(const GPtrArray *annotations)
{
	uint32_t shown = 0;

	for (size_t at = 0; at < annotations->len; at++)
		shown |= choose_columns(annotations->pdata[at], SIZE_MAX);
	for (size_t at = 0; at < ARRAY_SIZE(columns); at++) {
		if (shown >> at & 1 && columns[at].legend)
			print_legend_line(columns[at].title, columns[at].legend);
	}
	if (shown >> 2)
		print_legend_line("~", "from fewer than " G_STRINGIFY(ROUGH_BELOW) " samples");
	if (terminal_width() && shown >> 2)
		print_wrapped(STYLE_DIM, "Columns that do not fit the terminal are in --csv.", 0);
}
