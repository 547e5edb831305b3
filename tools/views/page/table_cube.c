// SPDX-License-Identifier: GPL-2.0-or-later
/* The cube of a report's table: those parts of the tallies that its columns are computed from. */
#include "views/page/parts.h"

#define TOTAL_PREFIX "total_"
#define SMALL_TABLE 30 /* rows */

enum {
	KEY_ROW,
	KEY_MATCHED, /* as from tally_plan_test() */
	KEY_WORDS
};

struct table_cube {
	const struct page_rows *rows;
	const struct time_grid *grid;
	struct cube *cube;
	size_t sum_count;
	struct {
		uint8_t tally;
		bool weighted;
	} sums[CUBE_SUMS_MAX];
};

static size_t sum_index(struct table_cube *table, uint8_t tally, bool weighted)
{
	size_t at = 0;

	while (at < table->sum_count &&
	       (table->sums[at].tally != tally || table->sums[at].weighted != weighted))
		at++;
	table->sums[at].tally = tally;
	table->sums[at].weighted = weighted;
	table->sum_count = MAX(table->sum_count, at + 1);
	return at;
}

/* An interval counts once in every selection that it reaches into, so counts of them don't add. */
static bool adds_up(const struct event_profile *event, const struct metric *metric)
{
	return event->event->kind != ZIBS_EVENT_WALL || metric->formula == FORMULA_SHARE ||
	       metric->formula == FORMULA_ESTIMATE;
}

static void add_formula(struct table_cube *table, const struct planned_metric *planned,
			struct json_object *column)
{
	enum formula formula = planned->metric->formula;
	bool is_error = formula == FORMULA_SHARE_ERROR;
	size_t of, per;

	if (formula == FORMULA_SHARE_LOW || formula == FORMULA_SHARE_HIGH)
		return;
	of = sum_index(table, planned->of, formula != FORMULA_COUNT);
	if (formula == FORMULA_COUNT || formula == FORMULA_ESTIMATE || formula == FORMULA_SHARE) {
		page_formula(column, formula == FORMULA_SHARE ? "share" : "count", of, 0, 0);
		return;
	}
	per = sum_index(table, planned->per, true);
	page_formula(column,
		     is_error		     ? "error" :
		     formula == FORMULA_RATE ? "rate" :
					       "mean",
		     of, per, sum_index(table, is_error ? planned->of : planned->per, false));
}

/* The script takes these from the flame graph, whose routines know their rows. */
static void add_totals(struct table_cube *table, const struct page_event *event,
		       struct json_object *json)
{
	for (size_t i = 0; i < event->weight_count; i++) {
		const char *share = weight_share_name(event->weights[i]);
		g_autofree char *name = g_strconcat(TOTAL_PREFIX, share, NULL);
		struct json_object *column = page_column(json, name);
		const struct planned_metric *own = tally_plan_find(&event->functions->plan, share);

		if (column && own)
			page_formula(column, "total", i, sum_index(table, own->of, true), 0);
	}
}

/* Return: the tallies that the sample counts for, or 0 if it is of another event. */
static uint64_t classify(struct resolver *resolver, const void *arg)
{
	const struct page_rows *rows = arg;

	if (selection_event_of(rows->profile->selection, resolver->sample) !=
	    rows->event->event->index)
		return 0;
	return tally_plan_test(&rows->event->plan, resolver);
}

static void fill_cube(const struct histogram *histogram, void *arg)
{
	const struct table_cube *table = arg;

	for_each_bin(bin, histogram) {
		uint32_t cell = grid_take_cell(&bin.key[KEY_MATCHED]);
		struct tally tallies[TALLY_MAX] = { 0 };
		double sums[CUBE_SUMS_MAX];

		tally_plan_add(&table->rows->event->plan, bin.key[KEY_MATCHED], bin.sums, tallies);
		for (size_t i = 0; i < table->sum_count; i++) {
			const struct tally *tally = &tallies[table->sums[i].tally];

			sums[i] = table->sums[i].weighted ? tally->weighted : (double)tally->plain;
		}
		cube_add(table->cube, bin.key[KEY_ROW], cell, sums);
	}
}

static void add_tile(const struct tile *tile, struct histogram *histogram, void *arg)
{
	const struct table_cube *table = arg;
	const struct page_rows *rows = table->rows;
	const struct field_list *fields = &rows->profile->query->keys;
	struct resolver *resolver = tile->resolver;
	uint64_t classes[TILE_SAMPLES], keys[TILE_SAMPLES * (PROFILE_MAX_KEYS + 1)], *key = keys;
	uint64_t own = 0;

	class_cache_get(tile->classes, resolver, tile->selected, classify, rows, classes);
	for_each_bit(i, tile->selected)
		own |= (uint64_t) !!classes[i] << i;
	resolver_make_keys(resolver, fields, own, keys, fields->count + 1);
	for_each_sample(resolver, own) {
		/* MAP_ABSENT wraps around to row 0. */
		uint32_t row = map_find_index(&rows->numbers, key, fields->count + 1) + 1;
		uint64_t bin_key[KEY_WORDS] = { row, classes[resolver->sample - resolver->tile] };
		double sums[2 + 2 * TALLY_MAX];

		tally_plan_weigh(&rows->event->plan, resolver->sample, bin_key[KEY_MATCHED], sums);
		grid_add(table->grid, tile, histogram, (struct bin){ bin_key, sums });
		key += fields->count + 1;
	}
	grid_drain(histogram, fill_cube, arg);
}

static void finish(const struct histogram *histogram, void *table)
{
	fill_cube(histogram, table);
	g_free(table);
}

void page_narrow_table(struct page_parts *parts, const struct page_event *event,
		       const struct page_rows *rows, struct json_object *json, struct scan *scan)
{
	const struct tally_plan *plan = &rows->event->plan;
	struct table_cube *table = g_new(struct table_cube, 1);
	unsigned int claim = rows == event->function_rows ? 5 : rows->count > SMALL_TABLE ? 3 : 1;

	*table = (struct table_cube){ rows, .grid = parts->cubes.grid };
	for (size_t i = 0; i < plan->metric_count; i++) {
		struct json_object *column = page_column(json, plan->metrics[i].metric->name);

		if (column && adds_up(rows->event, plan->metrics[i].metric))
			add_formula(table, &plan->metrics[i], column);
	}
	if (rows == event->function_rows)
		add_totals(table, event, json);
	table->cube = cube_new(&parts->cubes, rows->count + 1, table->sum_count, claim);
	page_add(json, "cube", page_index(table->cube->index));
	scan_add(scan,
		 &(struct collector){
			 .regs = selection_regs(parts->selection, &rows->profile->query->keys),
			 .shapes = { { KEY_WORDS, tally_plan_sums(plan) } },
			 .add = add_tile,
			 .finish = finish,
			 .arg = table,
			 .timed = rows->event->timer,
		 });
}
