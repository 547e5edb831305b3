// SPDX-License-Identifier: GPL-2.0-or-later
#include "lib/util.h"
#include "query/weight.h"
#include "views/mem/access.h"
#include "views/page/memory_cubes.h"
#include "views/page/values.h"

/* Of a table's cube. One with a column for the level goes on with two sums for each level. */
enum {
	OF_SAMPLES,
	OF_LOADS,
	OF_STORES,
	OF_TIMED,
	OF_WEIGHT,
	OF_LOAD_WEIGHT,
	OF_TIMED_WEIGHT,
	OF_WAITING,
	OF_LEVEL_WAITING,
	OF_LEVEL_WEIGHT = OF_LEVEL_WAITING + LEVEL_COUNT,
	ALL_SUMS = OF_LEVEL_WEIGHT + LEVEL_COUNT,
};

/* The columns of views/mem/tables.c that can be added up. */
static const struct {
	const char *column;
	const char *kind;
	size_t of, per, count;
} formulas[] = {
	{ "samples", "count", .of = OF_SAMPLES },
	{ "loads", "count", .of = OF_LOADS },
	{ "stores", "count", .of = OF_STORES },
	{ "share", "share", .of = OF_WEIGHT },
	{ "load_share", "share", .of = OF_LOAD_WEIGHT },
	{ "latency_share", "share", .of = OF_WAITING },
	{ "mean_latency", "mean", OF_WAITING, OF_TIMED_WEIGHT, OF_TIMED },
};

/* The histograms, and their keys. The first word has a row of the cube of each of two tables. */
enum {
	BY_DATA, /* the sites and the data */
	BY_WAIT, /* the TLB, and the histogram of latencies */
};

enum {
	KEY_ROWS,
	KEY_OUTCOME,
	KEY_MEMBER, /* the row of the layout */
	KEY_WORDS
};

struct memory_cubes {
	struct memory_view view;
	struct cubes *cubes;
	struct cube *of[MEMORY_TABLES]; /* NULL for those that the page lacks */
	/* Their keys are those of the tables' rows, in the same order. */
	struct map sites, data, pages;
	struct map functions;	/* its keys are the data and the function of each of the sites */
	GArray *member_offsets; /* of the layout's rows */
	size_t level_rows[LEVEL_COUNT];
	size_t level_bars[LEVEL_COUNT]; /* the histogram's row for bucket 0; it may wrap around */
};

/* MAP_ABSENT wraps around to row 0. */
static uint64_t row_in(const struct map *rows, const uint64_t *key, size_t key_words)
{
	return (uint32_t)(map_find_index(rows, key, key_words) + 1);
}

static int compare_offsets(const void *first, const void *second)
{
	return ZIBS_COMPARE(*(const uint64_t *)first, *(const uint64_t *)second);
}

static size_t member_row(const struct memory_cubes *all, const struct data_names *data)
{
	if (!data->layout || data->layout != all->view.layout)
		return 0;
	return zibs_count_up_to(&data->offset, all->member_offsets->data, all->member_offsets->len,
				sizeof(data->offset), compare_offsets);
}

/* A site's code may need the stack, which is slow to unwind, and most samples are of no row. */
static uint64_t site_row(const struct memory_cubes *all, struct resolver *resolver,
			 const struct data_names *data)
{
	uint64_t key[] = { (uintptr_t)data, (uintptr_t)resolver_place(resolver)->names.symbol };

	if (!map_find(&all->functions, key, 2))
		return 0;
	key[1] = (uintptr_t)memory_code_of(resolver);
	return row_in(&all->sites, key, 2);
}

static void add_access(const struct tile *tile, struct histogram *histograms,
		       const struct memory_cubes *all, union memory_outcome outcome)
{
	const struct zibs_sample *sample = tile->resolver->sample;
	const struct data_names *data = resolver_data(tile->resolver);
	uint64_t data_row = row_in(&all->data, &(uint64_t){ (uintptr_t)data }, 1);
	uint64_t page[] = { outcome.tlb, sample_value_or(sample, ZIBS_FIELD_PAGE_SIZE, 0) };
	uint64_t key[KEY_WORDS] = { site_row(all, tile->resolver, data) << 32 | data_row,
				    outcome.word, member_row(all, data) };
	double sums[WEIGHT_SUMS];
	uint64_t cycles = memory_weigh(sample, outcome, sums), bar = 0;

	grid_add(all->cubes->grid, tile, &histograms[BY_DATA], (struct bin){ key, sums });
	if (outcome.timed)
		bar = all->level_bars[outcome.level] + latency_bucket_of(cycles);
	key[KEY_ROWS] = row_in(&all->pages, page, 2) << 32 | bar;
	key[KEY_MEMBER] = 0;
	grid_add(all->cubes->grid, tile, &histograms[BY_WAIT], (struct bin){ key, sums });
}

static void put_sums(double *sums, union memory_outcome outcome, const double *bin_sums)
{
	struct memory_tally tally = memory_tally_of(outcome, bin_sums);

	sums[OF_SAMPLES] = (double)tally.samples;
	sums[OF_LOADS] = (double)tally.loads;
	sums[OF_STORES] = (double)tally.stores;
	sums[OF_TIMED] = (double)tally.timed;
	sums[OF_WEIGHT] = sums[OF_LEVEL_WEIGHT + outcome.level] = tally.weight;
	sums[OF_LOAD_WEIGHT] = tally.load_weight;
	sums[OF_TIMED_WEIGHT] = tally.timed_weight;
	sums[OF_WAITING] = sums[OF_LEVEL_WAITING + outcome.level] = tally.waiting;
}

static void add_to(const struct memory_cubes *all, enum memory_table which, size_t row,
		   uint32_t cell, const double *sums)
{
	if (all->of[which])
		cube_add(all->of[which], row, cell, sums);
}

static void add_bin(const struct memory_cubes *all, struct bin bin, bool by_data)
{
	uint32_t cell = grid_take_cell(&bin.key[KEY_MEMBER]);
	uint32_t first = bin.key[KEY_ROWS] >> 32, second = bin.key[KEY_ROWS];
	union memory_outcome outcome = { bin.key[KEY_OUTCOME] };
	double sums[ALL_SUMS] = { 0 };

	put_sums(sums, outcome, bin.sums);
	if (by_data) {
		add_to(all, MEMORY_SITES, first, cell, sums);
		add_to(all, MEMORY_DATA, second, cell, sums);
		add_to(all, MEMORY_LAYOUT, bin.key[KEY_MEMBER], cell, sums);
		return;
	}
	add_to(all, MEMORY_TLB, first, cell, sums);
	add_to(all, MEMORY_LEVELS, all->level_rows[outcome.level], cell, sums);
	if (outcome.timed)
		add_to(all, MEMORY_HISTOGRAM, second, cell,
		       (double[]){ sums[OF_TIMED], sums[OF_TIMED_WEIGHT] });
	/* A node's share of the loads is of those whose node is known. */
	if (outcome.node == NODE_UNKNOWN)
		sums[OF_LOAD_WEIGHT] = 0;
	add_to(all, MEMORY_NODES, outcome.node == NODE_UNKNOWN ? 0 : outcome.node + 1, cell, sums);
}

static void take_data(const struct histogram *histogram, void *all)
{
	for_each_bin(bin, histogram)
		add_bin(all, bin, true);
}

static void add_tile(const struct tile *tile, struct histogram *histograms, void *arg)
{
	struct resolver *resolver = tile->resolver;
	uint64_t outcomes[TILE_SAMPLES];

	for_each_sample(resolver, memory_find_accesses(tile, outcomes))
		add_access(tile, histograms, arg,
			   (union memory_outcome){ outcomes[resolver->sample - resolver->tile] });
	grid_drain(&histograms[BY_DATA], take_data, arg);
}

static void fill_cubes(const struct histogram *histograms, void *arg)
{
	g_autofree struct memory_cubes *all = arg;

	take_data(&histograms[BY_DATA], all);
	for_each_bin(bin, &histograms[BY_WAIT])
		add_bin(all, bin, false);
	map_release(&all->sites);
	map_release(&all->functions);
	map_release(&all->data);
	map_release(&all->pages);
	g_array_unref(all->member_offsets);
}

static void number_sites(struct map *numbers, size_t key_words, const struct memory_rows *rows,
			 size_t limit)
{
	map_init(numbers, key_words, 0);
	for (size_t i = 0; i < MIN(rows->count, limit); i++)
		map_insert(numbers, (uint64_t[]){ (uintptr_t)rows->rows[i].data,
						  (uintptr_t)rows->rows[i].code });
}

static void number_pages(struct map *numbers, const GArray *sizes)
{
	map_init(numbers, 2, 0);
	for (int tlb = 0; tlb < TLB_COUNT; tlb++) {
		for (size_t i = 0; i < sizes->len; i++) {
			const struct memory_page_size *size =
				&g_array_index(sizes, struct memory_page_size, i);

			if (size->by_tlb[tlb].samples)
				map_insert(numbers, (uint64_t[]){ tlb, size->bytes });
		}
	}
}

struct memory_cubes *memory_cubes_collect(const struct memory_view *view, struct cubes *cubes,
					  struct scan *scan)
{
	const struct memory_profile *profile = view->profile;
	struct memory_cubes *all = g_new(struct memory_cubes, 1);

	*all = (struct memory_cubes){ *view, cubes,
				      .member_offsets =
					      g_array_new(FALSE, FALSE, sizeof(uint64_t)) };
	number_sites(&all->sites, 2, &profile->sites, view->limit);
	number_sites(&all->data, 1, &profile->data, view->limit);
	map_init(&all->functions, 2, 0);
	for (const struct memory_row *row = profile->sites.rows;
	     row < profile->sites.rows + all->sites.count; row++)
		map_get(&all->functions,
			(uint64_t[]){ (uintptr_t)row->data, (uintptr_t)row->symbol }, 2);
	number_pages(&all->pages, profile->page_sizes);
	for (size_t level = 0, row = 0; level < LEVEL_COUNT; level++)
		all->level_rows[level] = profile->levels[level].tally.samples ? ++row : 0;
	scan_add(scan, &(struct collector){
			       .regs = MEMORY_REGS,
			       .shapes = { [BY_DATA] = { KEY_WORDS, WEIGHT_SUMS },
					   [BY_WAIT] = { KEY_WORDS, WEIGHT_SUMS } },
			       .add = add_tile,
			       .finish = fill_cubes,
			       .arg = all,
		       });
	return all;
}

static void describe_layout(struct memory_cubes *all, const struct doc *table,
			    struct json_object *json)
{
	static const char *const keys[] = { "cache_line", "member_offset", "size" };
	size_t column = 0;

	while (g_strcmp0(doc_column(table, column)->name, "member_offset"))
		column++;
	doc_for_each(row, table) {
		uint64_t offset = doc_cell(row, column).number;

		g_array_append_val(all->member_offsets, offset);
	}
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		page_mark_key(json, keys[i]);
}

static void add_level_choice(struct json_object *column)
{
	struct json_object *choices = page_array(
		page_formula(column, "choice", OF_LEVEL_WAITING, OF_LEVEL_WEIGHT, 0), "choices");

	for (int level = 0; level < LEVEL_COUNT; level++)
		page_add(choices, NULL, page_text(memory_level_name(level) ?: FIELD_NO_TEXT));
}

void memory_cubes_add_table(struct memory_cubes *all, enum memory_table which,
			    const struct doc *table, struct json_object *json)
{
	bool has_level = which == MEMORY_SITES || which == MEMORY_DATA;
	size_t rows = doc_child_count(table) -
		      json_object_get_uint64(json_object_object_get(json, "sums"));

	for (size_t i = 0; i < ARRAY_SIZE(formulas); i++)
		if (page_column(json, formulas[i].column))
			page_formula(page_column(json, formulas[i].column), formulas[i].kind,
				     formulas[i].of, formulas[i].per, formulas[i].count);
	if (has_level)
		add_level_choice(page_column(json, "level"));
	if (which == MEMORY_LAYOUT)
		describe_layout(all, table, json);
	page_mark_key(json, "page_size");
	page_add(json, "partial",
		 json_object_new_boolean(which == MEMORY_LAYOUT || which == MEMORY_NODES));
	all->of[which] = cube_new(all->cubes, rows + 1, has_level ? ALL_SUMS : OF_LEVEL_WAITING,
				  has_level ? 3 : 1);
	page_add(json, "cube", page_index(all->of[which]->index));
}

void memory_cubes_add_histogram(struct memory_cubes *all, size_t first, size_t end,
				struct json_object *json)
{
	struct json_object *levels = page_array(json, "levels");
	size_t rows = 1;

	for (int level = 0; level < LEVEL_COUNT; level++) {
		if (!all->view.profile->levels[level].tally.timed)
			continue;
		page_add(levels, NULL, page_text(memory_level_name(level) ?: FIELD_NO_TEXT));
		all->level_bars[level] = rows - first;
		rows += end - first;
	}
	all->of[MEMORY_HISTOGRAM] = cube_new(all->cubes, rows, 2, 1);
	page_add(json, "cube", page_index(all->of[MEMORY_HISTOGRAM]->index));
}
