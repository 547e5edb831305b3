// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables of `zibs mem`. Documentation/mem.md defines each column. */
#include <inttypes.h>
#include <math.h>

#include "base/function_name.h"
#include "output/terminal.h"
#include "query/data/touch.h"
#include "query/tally.h"
#include "views/mem/print.h"

#define BAR_CELLS 30
#define IDLE_MEMBERS_SHOWN 3 /* in a row, in a struct too long to show whole */
#define SHORT_LAYOUT 24
#define CODE_CELLS 32
#define NARROW_CODE_CELLS 18
#define LONG_NAME 48

const char *const memory_table_names[MEMORY_TABLES + 1] = {
	"sites", "levels", "histogram", "tlb", "nodes", "data", "layout",
};

/* Each kind of row has one function, which names the columns when it is first run on nothing. */
struct sheet {
	const struct memory_view *view;
	const struct memory_profile *profile;
	struct table *table;
	bool text;
	bool heading;
};

/* A column without a name is for text alone, and one without a title is left out of it. */
static void put(struct sheet *sheet, const char *name, const char *title, unsigned int flags,
		struct cell cell)
{
	if (sheet->text ? !title : !name)
		return;
	if (sheet->heading)
		table_add_column(sheet->table, name ?: title, title, flags);
	else
		table_add(sheet->table, cell);
}

static struct cell cycles_cell(struct cell cell, const struct memory_tally *tally)
{
	cell.rough = tally->timed < ROUGH_BELOW;
	return tally->timed ? cell : cell_null();
}

/* Only a real can be shown as rough. */
static struct cell percentile_cell(const struct sheet *sheet, uint64_t cycles,
				   const struct memory_tally *tally)
{
	bool rough = sheet->text && tally->timed < ROUGH_BELOW;

	return cycles_cell(rough ? cell_real((double)cycles) : cell_number(cycles), tally);
}

static void put_latency_share(struct sheet *sheet, const struct memory_tally *tally)
{
	put(sheet, "latency_share", "Latency\nshare", COLUMN_HEAT,
	    cell_percent(memory_latency_share(sheet->profile, tally)));
}

static void put_mean(struct sheet *sheet, const struct memory_tally *tally, unsigned int flags)
{
	put(sheet, "timed_loads", NULL, 0, cell_number(tally->timed));
	put(sheet, "mean_latency", "Mean\ncycles", flags,
	    cycles_cell(cell_real(memory_mean_latency(tally)), tally));
}

static void put_tally(struct sheet *sheet, const struct memory_tally *tally)
{
	put(sheet, "samples", NULL, 0, cell_number(tally->samples));
	put(sheet, "share", NULL, 0,
	    cell_percent(100 * tally->weight / sheet->profile->all.tally.weight));
	put_latency_share(sheet, tally);
	put(sheet, "loads", "Loads", COLUMN_SPARE(3), cell_number(tally->loads));
	put(sheet, "stores", "Stores", COLUMN_SPARE(4), cell_number(tally->stores));
	put_mean(sheet, tally, COLUMN_SPARE(1));
}

/* A filter spoils any share that says how often an access has some outcome. */
static struct cell fair_share(const struct sheet *sheet, double part, double whole)
{
	return sheet->profile->fair ? cell_percent(100 * part / whole) : cell_null();
}

/* A long name would lose its end, the member, to the terminal's width; its template goes first. */
static char *data_words(const struct data_names *names)
{
	const char *data = names->data ?: FIELD_NO_TEXT;
	const char *holder =
		names->variable && names->member && !g_str_has_suffix(names->type, NO_TYPE_NAME) ?
			names->variable :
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

/* The line is never cut to fit; without one, the function takes its place. */
static void put_code(struct sheet *sheet, const struct memory_row *row, bool sums_others)
{
	g_autofree char *function = row->symbol ? function_short_name(row->symbol) : NULL;
	const char *place = row->dso ?: sums_others ? "" : FIELD_NO_TEXT;
	g_autofree char *stand_in = text_cut_safely(
		function ?: place, sheet->view->narrow ? NARROW_CODE_CELLS : CODE_CELLS);

	put(sheet, NULL, "Code", 0, cell_text(row->line ?: stand_in));
	put(sheet, NULL, sheet->view->narrow ? NULL : "Function", COLUMN_SHRINKS,
	    cell_text(row->line && function ? function : ""));
	put(sheet, "line", NULL, 0, cell_text(row->line));
	put(sheet, "symbol", NULL, 0, cell_text(row->symbol));
	put(sheet, "dso", NULL, 0, cell_text(row->dso));
}

/* @label stands in for the names of a row that sums others. */
static void put_row(struct sheet *sheet, const struct memory_row *row, bool with_code,
		    const char *label)
{
	static const struct data_names nothing;
	const struct data_names *data = row->data ?: &nothing;
	g_autofree char *words = label ? g_strdup(label) : data_words(data);
	const char *level = memory_level_name(row->level);

	if (sheet->view->narrow && with_code)
		put_latency_share(sheet, &row->tally);
	else
		put_tally(sheet, &row->tally);
	put(sheet, "level", "Waits\nfor", 0,
	    cell_text(label	  ? "" :
		      level	  ?:
		      sheet->text ? FIELD_NO_TEXT :
				    NULL));
	put(sheet, "level_share", NULL, 0, cell_percent(row->level_share));
	if (with_code)
		put_code(sheet, row, label);
	put(sheet, NULL, "Data", COLUMN_SHRINKS, cell_text(words));
	put(sheet, "data", NULL, 0, cell_text(data->data));
	put(sheet, "data_type", NULL, 0, cell_text(data->type));
	put(sheet, "member", NULL, 0, cell_text(data->member));
	put(sheet, "member_offset", NULL, 0,
	    data->member ? cell_number(data->offset) : cell_null());
	put(sheet, "variable", NULL, 0, cell_text(data->variable));
	put(sheet, "mapping", NULL, 0, cell_text(data->mapping));
}

static void fill_rows(struct sheet *sheet, const struct memory_rows *rows, bool with_code)
{
	size_t shown = MIN(sheet->view->limit ?: SIZE_MAX, rows->count);
	g_autofree char *label = g_strdup_printf("(%zu more)", rows->count - shown);
	struct memory_row rest = { 0 };

	put_row(sheet, &rest, with_code, NULL);
	sheet->heading = false;
	for (size_t i = 0; i < shown; i++)
		put_row(sheet, &rows->rows[i], with_code, NULL);
	for (size_t i = shown; i < rows->count; i++)
		memory_tally_add(&rest.tally, &rows->rows[i].tally);
	if (sheet->text && shown < rows->count)
		put_row(sheet, &rest, with_code, label);
}

static void put_percentiles(struct sheet *sheet, const struct memory_level *level)
{
	const struct memory_tally *tally = &level->tally;

	put_latency_share(sheet, tally);
	put_mean(sheet, tally, COLUMN_SPARE(2));
	put(sheet, "p50", "p50", 0, percentile_cell(sheet, level->p50, tally));
	put(sheet, "p90", "p90", COLUMN_SPARE(1), percentile_cell(sheet, level->p90, tally));
	put(sheet, "p99", "p99", 0, percentile_cell(sheet, level->p99, tally));
	put(sheet, "max", "max", COLUMN_SPARE(3), percentile_cell(sheet, level->max, tally));
}

static void put_level(struct sheet *sheet, const char *name, const struct memory_level *level)
{
	const struct memory_tally *all = &sheet->profile->all.tally, *tally = &level->tally;

	put(sheet, "level", "Level", 0, cell_text(name ?: sheet->text ? FIELD_NO_TEXT : NULL));
	put(sheet, "loads", "Loads", 0, cell_number(tally->loads));
	put(sheet, "load_share", sheet->profile->fair ? "Share\nof loads" : NULL, 0,
	    fair_share(sheet, tally->load_weight, all->load_weight));
	put_percentiles(sheet, level);
	put(sheet, "stores", "Stores", 0, cell_number(tally->stores));
	put(sheet, "store_share", NULL, 0,
	    fair_share(sheet, tally->store_weight, all->store_weight));
}

static void fill_levels(struct sheet *sheet)
{
	const struct memory_profile *profile = sheet->profile;

	put_level(sheet, "", &profile->all);
	sheet->heading = false;
	for (int level = 0; level < LEVEL_COUNT; level++)
		if (profile->levels[level].tally.samples)
			put_level(sheet, memory_level_name(level), &profile->levels[level]);
	if (sheet->text && profile->all.tally.samples)
		put_level(sheet, "(all)", &profile->all);
}

static void put_node(struct sheet *sheet, bool remote)
{
	const struct memory_level *nodes = sheet->profile->nodes;

	put(sheet, "node", "Node", 0, cell_text(remote ? "remote" : "local"));
	put(sheet, "loads", "Loads", 0, cell_number(nodes[remote].tally.loads));
	put(sheet, "load_share", sheet->profile->fair ? "Share\nof these" : NULL, 0,
	    fair_share(sheet, nodes[remote].tally.load_weight,
		       nodes[0].tally.load_weight + nodes[1].tally.load_weight));
	put_percentiles(sheet, &nodes[remote]);
}

static void fill_nodes(struct sheet *sheet)
{
	put_node(sheet, false);
	sheet->heading = false;
	if (!sheet->profile->nodes[0].tally.loads && !sheet->profile->nodes[1].tally.loads)
		return;
	put_node(sheet, false);
	put_node(sheet, true);
}

static void put_bucket(struct sheet *sheet, size_t bucket, double tallest)
{
	const struct memory_tally *tally = &sheet->profile->buckets[bucket];
	g_autofree char *bar = g_strnfill(
		tally->timed ? (size_t)ceil(BAR_CELLS * tally->weight / tallest) : 0, '#');

	put(sheet, "from_cycles", "From", 0, cell_number(latency_bucket_start(bucket)));
	put(sheet, "to_cycles", "To", 0,
	    bucket + 1 < LATENCY_BUCKETS ? cell_number(latency_bucket_start(bucket + 1) - 1) :
					   cell_null());
	put(sheet, "loads", "Loads", 0, cell_number(tally->timed));
	put(sheet, "load_share", "Share\nof these", 0,
	    cell_percent(100 * tally->weight / sheet->profile->all.tally.timed_weight));
	put_latency_share(sheet, tally);
	put(sheet, NULL, "", COLUMN_SHRINKS, cell_text(bar));
}

static void fill_histogram(struct sheet *sheet)
{
	const struct memory_tally *buckets = sheet->profile->buckets;
	size_t first = LATENCY_BUCKETS, end = 0;
	double tallest = 1;

	for (size_t i = 0; i < LATENCY_BUCKETS; i++) {
		if (!buckets[i].timed)
			continue;
		first = MIN(first, i);
		end = i + 1;
		tallest = MAX(tallest, buckets[i].weight);
	}
	put_bucket(sheet, 0, tallest);
	sheet->heading = false;
	for (size_t i = first; i < end; i++)
		put_bucket(sheet, i, tallest);
}

static void put_page_size(struct sheet *sheet, int tlb, const struct memory_page_size *size)
{
	static const char *const words[TLB_COUNT] = { "L1 hit", "L2 hit", "miss", FIELD_NO_TEXT };
	const struct memory_tally *tally = &size->by_tlb[tlb];
	g_autofree char *bytes = g_format_size_full(size->bytes, G_FORMAT_SIZE_IEC_UNITS);

	put(sheet, NULL, "TLB", 0, cell_text(words[tlb]));
	put(sheet, "tlb", NULL, 0,
	    cell_text(tlb == TLB_UNKNOWN ? NULL : zibs_field_info(ZIBS_FIELD_TLB)->choices[tlb]));
	put(sheet, NULL, "Page size", COLUMN_RIGHT, cell_text(size->bytes ? bytes : FIELD_NO_TEXT));
	put(sheet, "page_size", NULL, 0, size->bytes ? cell_number(size->bytes) : cell_null());
	put(sheet, "samples", "Samples", 0, cell_number(tally->samples));
	put(sheet, "share", sheet->profile->fair ? "Share" : NULL, 0,
	    fair_share(sheet, tally->weight, sheet->profile->all.tally.weight));
	put_latency_share(sheet, tally);
	put_mean(sheet, tally, 0);
}

static void fill_tlb(struct sheet *sheet)
{
	const GArray *sizes = sheet->profile->page_sizes;

	put_page_size(sheet, 0, &(struct memory_page_size){ 0 });
	sheet->heading = false;
	for (int tlb = 0; tlb < TLB_COUNT; tlb++) {
		for (size_t i = 0; i < sizes->len; i++) {
			const struct memory_page_size *size =
				&g_array_index(sizes, struct memory_page_size, i);

			if (size->by_tlb[tlb].samples)
				put_page_size(sheet, tlb, size);
		}
	}
}

/* An entry without a member is a hole. */
static void put_entry(struct sheet *sheet, struct layout_entry entry,
		      const struct memory_tally *tally)
{
	uint64_t first = entry.offset / LINE_BYTES;
	uint64_t last = (entry.offset + MAX(entry.size, 1) - 1) / LINE_BYTES;
	g_autofree char *lines = first == last ?
					 g_strdup_printf("%" PRIu64, first) :
					 g_strdup_printf("%" PRIu64 "-%" PRIu64, first, last);
	bool blank = sheet->text && !sheet->heading && !tally->samples;

	put(sheet, "data_type", NULL, 0,
	    cell_text(sheet->view->layout ? sheet->view->layout->name : NULL));
	put(sheet, NULL, "Cache\nline", COLUMN_RIGHT, cell_text(lines));
	put(sheet, "cache_line", NULL, 0, cell_number(first));
	put(sheet, "member_offset", "Offset", 0, cell_number(entry.offset));
	put(sheet, "size", "Size", 0, cell_number(entry.size));
	/* The four columns of a tally that text has. */
	for (int i = 0; blank && i < 4; i++)
		table_add(sheet->table, cell_text(""));
	if (!blank)
		put_tally(sheet, tally);
	put(sheet, "member_type", "Type", COLUMN_SHRINKS | COLUMN_DIM,
	    cell_text(entry.type	  ?:
			      sheet->text ? "" :
					    NULL));
	put(sheet, "member", "Member", COLUMN_SHRINKS,
	    cell_text(entry.member	  ?:
			      sheet->text ? "(hole)" :
					    NULL));
}

/* How many entries from @first on one row stands for. */
static size_t idle_run(const struct sheet *sheet, const struct memory_tally *tallies, size_t first)
{
	const struct layout *layout = sheet->view->layout;
	size_t end = first;

	if (!sheet->text || !sheet->view->limit || layout->count <= SHORT_LAYOUT)
		return 1;
	while (end < layout->count && !tallies[end].samples)
		end++;
	return end - first > IDLE_MEMBERS_SHOWN ? end - first : 1;
}

static void put_hole(struct sheet *sheet, uint64_t start, uint64_t end)
{
	if (start < end)
		put_entry(sheet, (struct layout_entry){ .offset = start, .size = end - start },
			  &(struct memory_tally){ 0 });
}

static void fill_layout(struct sheet *sheet)
{
	const struct layout *layout = sheet->view->layout;
	g_autofree struct memory_tally *tallies = NULL;
	uint64_t end = 0;

	put_hole(sheet, 0, 1);
	sheet->heading = false;
	if (!layout)
		return;
	tallies = structs_tally(sheet->profile, layout);
	for (size_t i = 0, run; i < layout->count; i += run) {
		struct layout_entry entry = layout->entries[i];
		g_autofree char *label = NULL;

		run = idle_run(sheet, tallies, i);
		put_hole(sheet, end, entry.offset);
		end = layout->entries[i + run - 1].offset + layout->entries[i + run - 1].size;
		if (run > 1) {
			label = g_strdup_printf("(%zu members without samples)", run);
			entry = (struct layout_entry){ label, "", entry.offset,
						       end - entry.offset };
		}
		put_entry(sheet, entry, &tallies[i]);
	}
	put_hole(sheet, end, layout->size);
}

struct table *memory_table(const struct memory_view *view, enum memory_table which)
{
	static void (*const fill[MEMORY_TABLES])(struct sheet *) = {
		[MEMORY_LEVELS] = fill_levels, [MEMORY_HISTOGRAM] = fill_histogram,
		[MEMORY_TLB] = fill_tlb,       [MEMORY_NODES] = fill_nodes,
		[MEMORY_LAYOUT] = fill_layout,
	};
	const struct memory_profile *profile = view->profile;
	struct sheet sheet = { view, profile, table_new(), view->format == FORMAT_TEXT, true };

	if (fill[which])
		fill[which](&sheet);
	else
		fill_rows(&sheet, which == MEMORY_SITES ? &profile->sites : &profile->data,
			  which == MEMORY_SITES);
	return sheet.table;
}
