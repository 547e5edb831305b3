// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables of `zibs mem`. Documentation/reference/output.md defines each column. */
#include <inttypes.h>
#include <math.h>

#include "base/function_name.h"
#include "query/data/line_access.h"
#include "query/tally.h"
#include "views/mem/document.h"

#define BAR_CELLS 30
#define IDLE_MEMBERS_SHOWN 3 /* in a row, in a struct too long to show whole */
#define SHORT_LAYOUT 24
#define CODE_CELLS 32
#define NARROW_CODE_CELLS 18
#define LONG_NAME 72
#define ONE_START 90 /* percent of the samples, for a struct to have one place in a cache line */

const char *const memory_table_names[MEMORY_TABLES + 1] = {
	"sites", "levels", "histogram", "tlb", "nodes", "data", "layout",
};

static struct cell cycles_cell(struct cell cell, const struct memory_tally *tally)
{
	cell.rough = tally->timed < ROUGH_BELOW;
	return tally->timed ? cell : cell_null();
}

static void put_latency_share(struct doc *row, const struct memory_profile *profile,
			      const struct memory_tally *tally)
{
	doc_put(row, "latency_share", "Latency\nshare", COLUMN_HEAT,
		cell_percent(memory_latency_share(profile, tally)));
}

static void put_mean(struct doc *row, const struct memory_tally *tally, unsigned int flags)
{
	doc_value(row, "timed_loads", cell_number(tally->timed));
	doc_put(row, "mean_latency", "Mean\ncycles", flags,
		cycles_cell(cell_real(memory_mean_latency(tally)), tally));
}

static void put_tally(struct doc *row, const struct memory_profile *profile,
		      const struct memory_tally *tally)
{
	doc_value(row, "samples", cell_number(tally->samples));
	doc_value(row, "share", cell_percent(100 * tally->weight / profile->all.tally.weight));
	put_latency_share(row, profile, tally);
	doc_put(row, "loads", "Loads", COLUMN_SPARE(3), cell_number(tally->loads));
	doc_put(row, "stores", "Stores", COLUMN_SPARE(4), cell_number(tally->stores));
	put_mean(row, tally, COLUMN_SPARE(1));
}

/* A filter spoils any share that says how often an access has some outcome. */
static void put_fair_share(struct doc *row, const struct memory_profile *profile, const char *name,
			   const char *title, double part, double whole)
{
	doc_put(row, name, profile->fair ? title : NULL, 0,
		profile->fair ? cell_percent(100 * part / whole) : cell_null());
}

/* A long name would lose its end, the member, to the terminal's width; its template goes first. */
static char *data_words(const struct data_names *names)
{
	const char *data = names->data ?: FIELD_NO_TEXT;
	const char *holder =
		names->variable && names->member && !g_str_has_suffix(names->type, NO_TYPE_NAME) ?
			names->variable :
		names->block ?:
			       names->mapping;
	GString *text = g_string_new(NULL);
	bool is_long = strlen(data) > LONG_NAME;
	int depth = 0;

	for (const char *at = data; *at; at++) {
		if (is_long && *at == '<')
			g_string_append(text, depth++ ? "" : "<...>");
		else if (depth)
			depth -= *at == '>';
		else
			g_string_append_c(text, *at);
	}
	if (holder && holder != data)
		g_string_append_printf(text, " in %s", holder);
	return g_string_free(text, FALSE);
}

/*
 * The user's line and function lead, and the library's line follows as a detail. The line is never
 * cut to fit; without one, the function takes its place.
 */
static void put_code_words(struct doc *row, bool narrow, const struct memory_row *site)
{
	const char *symbol = site->own.symbol ?: site->symbol;
	const char *line = site->own.symbol ? site->own.line : site->line;
	g_autofree char *function = symbol ? function_short_name(symbol) : NULL;
	g_autofree char *stand_in = text_cut_safely(function	      ?:
							    site->dso ?:
									FIELD_NO_TEXT,
						    narrow ? NARROW_CODE_CELLS : CODE_CELLS);

	doc_put(row, NULL, "Code", 0, cell_text(line ?: stand_in));
	doc_put(row, NULL, narrow ? NULL : "Function", COLUMN_SHRINKS | COLUMN_SPARSE,
		cell_text(line ? function : NULL));
}

static bool is_in_library(const struct memory_row *site)
{
	if (!site->own.symbol)
		return false;
	return site->line ? site->line != site->own.line :
			    g_strcmp0(site->symbol, site->own.symbol) != 0;
}

/* Where the user's code has called the library: its line, or else its function. */
static void put_library_words(struct doc *row, const struct memory_row *site)
{
	bool called = is_in_library(site);
	g_autofree char *function =
		called && site->symbol ? function_short_name(site->symbol) : NULL;

	doc_put(row, NULL, "In the\nlibrary", COLUMN_DIM | COLUMN_SPARSE | COLUMN_SPARE(5),
		cell_text(called ? site->line ?: function : NULL));
}

/* The rows of two tables: sites, which have code, and data. */
struct row_table {
	struct memory_view view;
	const struct memory_rows *rows;
	bool with_code;
	bool has_library; /* some row's code is the library's, called by the user's */
};

static void put_row_figures(struct doc *row, const struct row_table *of,
			    const struct memory_tally *tally)
{
	if (of->view.narrow && of->with_code)
		put_latency_share(row, of->view.profile, tally);
	else
		put_tally(row, of->view.profile, tally);
}

static void put_row(struct doc *row, const struct row_table *of, const struct memory_row *site)
{
	static const struct data_names nothing;
	const struct data_names *data = site->data ?: &nothing;
	g_autofree char *words = doc_is_for_people(row) ? data_words(data) : NULL;

	put_row_figures(row, of, &site->tally);
	doc_put(row, "level", "Waits\nfor", COLUMN_UNKNOWN,
		cell_text(memory_level_name(site->level)));
	doc_value(row, "level_share", cell_percent(site->level_share));
	if (of->with_code && doc_is_for_people(row))
		put_code_words(row, of->view.narrow, site);
	if (of->with_code) {
		doc_value(row, "line", cell_text(site->line));
		doc_value(row, "symbol", cell_text(site->symbol));
		doc_value(row, "dso", cell_text(site->dso));
	}
	doc_put(row, NULL, "Data", COLUMN_SHRINKS, cell_text(words));
	doc_value(row, "data", cell_text(data->data));
	doc_value(row, "data_type", cell_text(data->type));
	doc_value(row, "member", cell_text(data->member));
	doc_value(row, "member_offset", data->member ? cell_number(data->offset) : cell_null());
	doc_value(row, "variable", cell_text(data->variable));
	doc_value(row, "mapping", cell_text(data->mapping));
	doc_value(row, "block", cell_text(data->block));
	doc_value(row, "alloc_site", cell_text(data->alloc_site));
	doc_value(row, "alloc_stack", cell_text(data->alloc_stack));
	if (!of->with_code)
		return;
	doc_value(row, "own_symbol", cell_text(site->own.symbol));
	doc_value(row, "own_line", cell_text(site->own.line));
	if (of->has_library && doc_is_for_people(row))
		put_library_words(row, site);
}

static void add_rows(struct doc *table, const void *arg)
{
	const struct row_table *of = arg;
	const struct memory_rows *rows = of->rows;
	size_t shown = MIN(of->view.limit ?: SIZE_MAX, rows->count);
	struct memory_tally rest = { 0 };
	struct doc *row;

	for (size_t i = 0; i < shown; i++)
		put_row(doc_row(table, ROW_DATA), of, &rows->rows[i]);
	if (shown == rows->count)
		return;
	for (size_t i = shown; i < rows->count; i++)
		memory_tally_add(&rest, &rows->rows[i].tally);
	row = doc_row(table, ROW_REST);
	put_row_figures(row, of, &rest);
	doc_fact(row, "Data", STYLE_PLAIN, "(%zu more)", rows->count - shown);
}

static void fill_rows(struct doc *table, const struct row_table *of)
{
	put_row(doc_row(table, ROW_TEMPLATE), of, &(struct memory_row){ 0 });
	doc_stream(table, add_rows, of, sizeof(*of));
}

static void fill_sites(struct doc *table, const struct memory_view *view)
{
	struct row_table of = { *view,
				doc_is_for_people(table) && !view->every_line ?
					&view->profile->own_sites :
					&view->profile->sites,
				true };

	for (size_t i = 0; i < MIN(view->limit ?: SIZE_MAX, of.rows->count); i++)
		of.has_library |= !view->narrow && is_in_library(&of.rows->rows[i]);
	doc_caption(table, "Which code, on which data, waits for which level");
	fill_rows(table, &of);
}

static void fill_data(struct doc *table, const struct memory_view *view)
{
	doc_caption(table, "Data, over all code");
	fill_rows(table, &(struct row_table){ *view, &view->profile->data, false });
}

static void put_percentiles(struct doc *row, const struct memory_profile *profile,
			    const struct memory_level *level)
{
	const struct memory_tally *tally = &level->tally;

	put_latency_share(row, profile, tally);
	put_mean(row, tally, COLUMN_SPARE(2));
	doc_put(row, "p50", "p50", 0, cycles_cell(cell_number(level->p50), tally));
	doc_put(row, "p90", "p90", COLUMN_SPARE(1), cycles_cell(cell_number(level->p90), tally));
	doc_put(row, "p99", "p99", 0, cycles_cell(cell_number(level->p99), tally));
	doc_put(row, "max", "max", COLUMN_SPARE(3), cycles_cell(cell_number(level->max), tally));
}

static void put_level(struct doc *row, const struct memory_profile *profile, const char *name,
		      const struct memory_level *level)
{
	const struct memory_tally *all = &profile->all.tally, *tally = &level->tally;

	doc_put(row, "level", "Level", COLUMN_UNKNOWN, cell_text(name));
	doc_put(row, "loads", "Loads", 0, cell_number(tally->loads));
	put_fair_share(row, profile, "load_share", "Share\nof loads", tally->load_weight,
		       all->load_weight);
	put_percentiles(row, profile, level);
	doc_put(row, "stores", "Stores", 0, cell_number(tally->stores));
	put_fair_share(row, profile, "store_share", NULL, tally->store_weight, all->store_weight);
}

static void fill_levels(struct doc *table, const struct memory_view *view)
{
	const struct memory_profile *profile = view->profile;

	doc_caption(table, "Loads and stores by the level that served them; latency in cycles");
	put_level(doc_row(table, ROW_TEMPLATE), profile, NULL, &profile->all);
	for (int level = 0; level < LEVEL_COUNT; level++)
		if (profile->levels[level].tally.samples)
			put_level(doc_row(table, ROW_DATA), profile, memory_level_name(level),
				  &profile->levels[level]);
	if (profile->all.tally.samples)
		put_level(doc_row(table, ROW_TOTAL), profile, "(all)", &profile->all);
}

static void fill_nodes(struct doc *table, const struct memory_view *view)
{
	const struct memory_level *nodes = view->profile->nodes;
	uint64_t loads = nodes[0].tally.loads + nodes[1].tally.loads;

	doc_caption(table, "NUMA node of the %" PRIu64 " loads with a source past L2", loads);
	for (int remote = 0; remote <= 1; remote++) {
		struct doc *row = doc_row(table, loads ? ROW_DATA : ROW_TEMPLATE);

		doc_put(row, "node", "Node", 0, cell_text(remote ? "remote" : "local"));
		doc_put(row, "loads", "Loads", 0, cell_number(nodes[remote].tally.loads));
		put_fair_share(row, view->profile, "load_share", "Share\nof these",
			       nodes[remote].tally.load_weight,
			       nodes[0].tally.load_weight + nodes[1].tally.load_weight);
		put_percentiles(row, view->profile, &nodes[remote]);
	}
}

static void put_bucket(struct doc *row, const struct memory_profile *profile, size_t bucket,
		       double tallest)
{
	const struct memory_tally *tally = &profile->buckets[bucket];
	g_autofree char *bar = g_strnfill(
		tally->timed ? (size_t)ceil(BAR_CELLS * tally->weight / tallest) : 0, '#');

	doc_put(row, "from_cycles", "From", 0, cell_number(latency_bucket_start(bucket)));
	doc_put(row, "to_cycles", "To", 0,
		bucket + 1 < LATENCY_BUCKETS ? cell_number(latency_bucket_start(bucket + 1) - 1) :
					       cell_null());
	doc_put(row, "loads", "Loads", 0, cell_number(tally->timed));
	doc_put(row, "load_share", "Share\nof these", 0,
		cell_percent(100 * tally->weight / profile->all.tally.timed_weight));
	put_latency_share(row, profile, tally);
	doc_put(row, NULL, "", COLUMN_SHRINKS, cell_text(bar));
}

static void fill_histogram(struct doc *table, const struct memory_view *view)
{
	const struct memory_profile *profile = view->profile;
	size_t first = LATENCY_BUCKETS, end = 0;
	double tallest = 1;

	for (size_t i = 0; i < LATENCY_BUCKETS; i++) {
		if (!profile->buckets[i].timed)
			continue;
		first = MIN(first, i);
		end = i + 1;
		tallest = MAX(tallest, profile->buckets[i].weight);
	}
	doc_caption(table, "Latency in cycles of the %" PRIu64 " loads that %s",
		    profile->all.tally.timed, memory_is_ibs(profile) ? "missed L1" : "have one");
	put_bucket(doc_row(table, ROW_TEMPLATE), profile, 0, tallest);
	for (size_t i = first; i < end; i++)
		put_bucket(doc_row(table, ROW_DATA), profile, i, tallest);
}

static void put_page_size(struct doc *row, const struct memory_profile *profile, int tlb,
			  const struct memory_page_size *size)
{
	static const char *const words[TLB_COUNT] = { "L1 hit", "L2 hit", "miss", FIELD_NO_TEXT };
	const char *name =
		tlb == TLB_UNKNOWN ? NULL : zibs_field_info(ZIBS_FIELD_TLB)->choices[tlb];
	const struct memory_tally *tally = &size->by_tlb[tlb];
	g_autofree char *bytes = g_format_size_full(size->bytes, G_FORMAT_SIZE_IEC_UNITS);

	doc_put_words(row, "tlb", "TLB", 0, cell_text(name), "%s", words[tlb]);
	doc_put_words(row, "page_size", "Page size", COLUMN_RIGHT,
		      size->bytes ? cell_number(size->bytes) : cell_null(), "%s",
		      size->bytes ? bytes : FIELD_NO_TEXT);
	doc_put(row, "samples", "Samples", 0, cell_number(tally->samples));
	put_fair_share(row, profile, "share", "Share", tally->weight, profile->all.tally.weight);
	put_latency_share(row, profile, tally);
	put_mean(row, tally, 0);
}

static void fill_tlb(struct doc *table, const struct memory_view *view)
{
	const GArray *sizes = view->profile->page_sizes;

	doc_caption(table, "Loads and stores by TLB and page size");
	put_page_size(doc_row(table, ROW_TEMPLATE), view->profile, 0,
		      &(struct memory_page_size){ 0 });
	for (int tlb = 0; tlb < TLB_COUNT; tlb++) {
		for (size_t i = 0; i < sizes->len; i++) {
			const struct memory_page_size *size =
				&g_array_index(sizes, struct memory_page_size, i);

			if (size->by_tlb[tlb].samples)
				put_page_size(doc_row(table, ROW_DATA), view->profile, tlb, size);
		}
	}
}

/* An entry without a member is a hole. */
static void put_entry(struct doc *row, const struct memory_view *view, struct layout_entry entry,
		      const struct memory_tally *tally)
{
	struct struct_start start = structs_start(view->profile, view->layout);
	uint64_t first = (start.offset + entry.offset) / LINE_BYTES;
	uint64_t last = (start.offset + entry.offset + MAX(entry.size, 1) - 1) / LINE_BYTES;
	g_autofree char *until = first == last ? NULL : g_strdup_printf("-%" PRIu64, last);

	doc_value(row, "data_type", cell_text(view->layout ? view->layout->name : NULL));
	doc_put_words(row, "cache_line", "Cache\nline", COLUMN_RIGHT, cell_number(first),
		      "%" PRIu64 "%s", first, until ?: "");
	doc_put(row, "member_offset", "Offset", 0, cell_number(entry.offset));
	doc_put(row, "size", "Size", 0, cell_number(entry.size));
	if (tally->samples || !doc_is_for_people(row))
		put_tally(row, view->profile, tally);
	doc_put(row, "member_type", "Type", COLUMN_SHRINKS | COLUMN_DIM | COLUMN_SPARSE,
		cell_text(entry.type));
	doc_put_words(row, "member", "Member", COLUMN_SHRINKS, cell_text(entry.member), "%s",
		      entry.member ?: "(hole)");
	doc_value(row, "start_offset",
		  isnan(start.share) ? cell_null() : cell_number(start.offset));
	doc_value(row, "start_share", cell_percent(start.share));
}

/* How many entries from @first on one row stands for. */
static size_t idle_run(const struct layout *layout, const struct memory_tally *tallies,
		       size_t first)
{
	size_t end = first;

	while (layout->count > SHORT_LAYOUT && end < layout->count && !tallies[end].samples)
		end++;
	return end - first > IDLE_MEMBERS_SHOWN ? end - first : 1;
}

static void add_hole(struct doc *table, const struct memory_view *view, uint64_t start,
		     uint64_t end)
{
	if (start < end)
		put_entry(doc_row(table, ROW_DATA), view,
			  (struct layout_entry){ .offset = start, .size = end - start },
			  &(struct memory_tally){ 0 });
}

static char *start_words(struct struct_start start)
{
	if (isnan(start.share))
		return g_strdup("if it starts a cache line");
	if (start.share < ONE_START)
		return g_strdup_printf(
			"shown %u bytes into a cache line, as in %.0f%% of its samples",
			start.offset, start.share);
	if (!start.offset)
		return g_strdup("at the start of a cache line");
	return g_strdup_printf("starting %u bytes into a cache line", start.offset);
}

static void fill_layout(struct doc *table, const struct memory_view *view)
{
	const struct layout *layout = view->layout;
	g_autofree struct memory_tally *tallies = NULL;
	g_autofree char *start = start_words(structs_start(view->profile, layout));
	uint64_t end = 0;

	doc_caption(table, "Layout of %s: %" PRIu64 " bytes, %s",
		    layout ? layout->name : "no struct", layout ? layout->size : 0, start);
	put_entry(doc_row(table, ROW_TEMPLATE), view, (struct layout_entry){ 0 },
		  &(struct memory_tally){ .samples = 1 });
	if (!layout)
		return;
	tallies = structs_tally(view->profile, layout);
	for (size_t i = 0, run; i < layout->count; i += run) {
		struct layout_entry entry = layout->entries[i];
		g_autofree char *label = NULL;

		run = view->limit && doc_is_for_people(table) ? idle_run(layout, tallies, i) : 1;
		add_hole(table, view, end, entry.offset);
		end = layout->entries[i + run - 1].offset + layout->entries[i + run - 1].size;
		if (run > 1) {
			label = g_strdup_printf("(%zu members without samples)", run);
			entry = (struct layout_entry){ label, "", entry.offset,
						       end - entry.offset };
		}
		put_entry(doc_row(table, run > 1 ? ROW_CONTEXT : ROW_DATA), view, entry,
			  &tallies[i]);
	}
	add_hole(table, view, end, layout->size);
}

struct doc *memory_add_table(struct doc *doc, const struct memory_view *view,
			     enum memory_table which)
{
	static void (*const fill[MEMORY_TABLES])(struct doc *, const struct memory_view *) = {
		[MEMORY_SITES] = fill_sites,	     [MEMORY_LEVELS] = fill_levels,
		[MEMORY_HISTOGRAM] = fill_histogram, [MEMORY_TLB] = fill_tlb,
		[MEMORY_NODES] = fill_nodes,	     [MEMORY_DATA] = fill_data,
		[MEMORY_LAYOUT] = fill_layout,
	};
	struct doc *table = doc_table(doc, memory_table_names[which]);

	fill[which](table, view);
	return table;
}
