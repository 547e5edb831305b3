// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables of `zibs mem`. Documentation/reference/output.md defines each column. */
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
struct table_builder {
	const struct memory_view *view;
	const struct memory_profile *profile;
	struct table *table;
	bool text;
	bool heading;
};

/* A column without a name is for text alone, and one without a title is left out of it. */
static void put(struct table_builder *builder, const char *name, const char *title,
		unsigned int flags, struct cell cell)
{
	if (builder->text ? !title : !name)
		return;
	if (builder->heading)
		table_add_column(builder->table, name ?: title, title, flags);
	else
		table_add(builder->table, cell);
}

static struct cell cycles_cell(struct cell cell, const struct memory_tally *tally)
{
	cell.rough = tally->timed < ROUGH_BELOW;
	return tally->timed ? cell : cell_null();
}

/* Only a real can be shown as rough. */
static struct cell percentile_cell(const struct table_builder *builder, uint64_t cycles,
				   const struct memory_tally *tally)
{
	bool rough = builder->text && tally->timed < ROUGH_BELOW;

	return cycles_cell(rough ? cell_real((double)cycles) : cell_number(cycles), tally);
}

static void put_latency_share(struct table_builder *builder, const struct memory_tally *tally)
{
	put(builder, "latency_share", "Latency\nshare", COLUMN_HEAT,
	    cell_percent(memory_latency_share(builder->profile, tally)));
}

static void put_mean(struct table_builder *builder, const struct memory_tally *tally,
		     unsigned int flags)
{
	put(builder, "timed_loads", NULL, 0, cell_number(tally->timed));
	put(builder, "mean_latency", "Mean\ncycles", flags,
	    cycles_cell(cell_real(memory_mean_latency(tally)), tally));
}

static void put_tally(struct table_builder *builder, const struct memory_tally *tally)
{
	put(builder, "samples", NULL, 0, cell_number(tally->samples));
	put(builder, "share", NULL, 0,
	    cell_percent(100 * tally->weight / builder->profile->all.tally.weight));
	put_latency_share(builder, tally);
	put(builder, "loads", "Loads", COLUMN_SPARE(3), cell_number(tally->loads));
	put(builder, "stores", "Stores", COLUMN_SPARE(4), cell_number(tally->stores));
	put_mean(builder, tally, COLUMN_SPARE(1));
}

/* A filter spoils any share that says how often an access has some outcome. */
static struct cell fair_share(const struct table_builder *builder, double part, double whole)
{
	return builder->profile->fair ? cell_percent(100 * part / whole) : cell_null();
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
static void put_code(struct table_builder *builder, const struct memory_row *row, bool sums_others)
{
	g_autofree char *function = row->symbol ? function_short_name(row->symbol) : NULL;
	const char *place = row->dso ?: sums_others ? "" : FIELD_NO_TEXT;
	g_autofree char *stand_in = text_cut_safely(
		function ?: place, builder->view->narrow ? NARROW_CODE_CELLS : CODE_CELLS);

	put(builder, NULL, "Code", 0, cell_text(row->line ?: stand_in));
	put(builder, NULL, builder->view->narrow ? NULL : "Function", COLUMN_SHRINKS,
	    cell_text(row->line && function ? function : ""));
	put(builder, "line", NULL, 0, cell_text(row->line));
	put(builder, "symbol", NULL, 0, cell_text(row->symbol));
	put(builder, "dso", NULL, 0, cell_text(row->dso));
}

/* @label stands in for the names of a row that sums others. */
static void put_row(struct table_builder *builder, const struct memory_row *row, bool with_code,
		    const char *label)
{
	static const struct data_names nothing;
	const struct data_names *data = row->data ?: &nothing;
	g_autofree char *words = label ? g_strdup(label) : data_words(data);
	const char *level = memory_level_name(row->level);

	if (builder->view->narrow && with_code)
		put_latency_share(builder, &row->tally);
	else
		put_tally(builder, &row->tally);
	put(builder, "level", "Waits\nfor", 0,
	    cell_text(label	    ? "" :
		      level	    ?:
		      builder->text ? FIELD_NO_TEXT :
				      NULL));
	put(builder, "level_share", NULL, 0, cell_percent(row->level_share));
	if (with_code)
		put_code(builder, row, label);
	put(builder, NULL, "Data", COLUMN_SHRINKS, cell_text(words));
	put(builder, "data", NULL, 0, cell_text(data->data));
	put(builder, "data_type", NULL, 0, cell_text(data->type));
	put(builder, "member", NULL, 0, cell_text(data->member));
	put(builder, "member_offset", NULL, 0,
	    data->member ? cell_number(data->offset) : cell_null());
	put(builder, "variable", NULL, 0, cell_text(data->variable));
	put(builder, "mapping", NULL, 0, cell_text(data->mapping));
}

static void fill_rows(struct table_builder *builder, const struct memory_rows *rows, bool with_code)
{
	size_t shown = MIN(builder->view->limit ?: SIZE_MAX, rows->count);
	g_autofree char *label = g_strdup_printf("(%zu more)", rows->count - shown);
	struct memory_row rest = { 0 };

	put_row(builder, &rest, with_code, NULL);
	builder->heading = false;
	for (size_t i = 0; i < shown; i++)
		put_row(builder, &rows->rows[i], with_code, NULL);
	for (size_t i = shown; i < rows->count; i++)
		memory_tally_add(&rest.tally, &rows->rows[i].tally);
	if (builder->text && shown < rows->count)
		put_row(builder, &rest, with_code, label);
}

static void put_percentiles(struct table_builder *builder, const struct memory_level *level)
{
	const struct memory_tally *tally = &level->tally;

	put_latency_share(builder, tally);
	put_mean(builder, tally, COLUMN_SPARE(2));
	put(builder, "p50", "p50", 0, percentile_cell(builder, level->p50, tally));
	put(builder, "p90", "p90", COLUMN_SPARE(1), percentile_cell(builder, level->p90, tally));
	put(builder, "p99", "p99", 0, percentile_cell(builder, level->p99, tally));
	put(builder, "max", "max", COLUMN_SPARE(3), percentile_cell(builder, level->max, tally));
}

static void put_level(struct table_builder *builder, const char *name,
		      const struct memory_level *level)
{
	const struct memory_tally *all = &builder->profile->all.tally, *tally = &level->tally;

	put(builder, "level", "Level", 0, cell_text(name ?: builder->text ? FIELD_NO_TEXT : NULL));
	put(builder, "loads", "Loads", 0, cell_number(tally->loads));
	put(builder, "load_share", builder->profile->fair ? "Share\nof loads" : NULL, 0,
	    fair_share(builder, tally->load_weight, all->load_weight));
	put_percentiles(builder, level);
	put(builder, "stores", "Stores", 0, cell_number(tally->stores));
	put(builder, "store_share", NULL, 0,
	    fair_share(builder, tally->store_weight, all->store_weight));
}

static void fill_levels(struct table_builder *builder)
{
	const struct memory_profile *profile = builder->profile;

	put_level(builder, "", &profile->all);
	builder->heading = false;
	for (int level = 0; level < LEVEL_COUNT; level++)
		if (profile->levels[level].tally.samples)
			put_level(builder, memory_level_name(level), &profile->levels[level]);
	if (builder->text && profile->all.tally.samples)
		put_level(builder, "(all)", &profile->all);
}

static void put_node(struct table_builder *builder, bool remote)
{
	const struct memory_level *nodes = builder->profile->nodes;

	put(builder, "node", "Node", 0, cell_text(remote ? "remote" : "local"));
	put(builder, "loads", "Loads", 0, cell_number(nodes[remote].tally.loads));
	put(builder, "load_share", builder->profile->fair ? "Share\nof these" : NULL, 0,
	    fair_share(builder, nodes[remote].tally.load_weight,
		       nodes[0].tally.load_weight + nodes[1].tally.load_weight));
	put_percentiles(builder, &nodes[remote]);
}

static void fill_nodes(struct table_builder *builder)
{
	put_node(builder, false);
	builder->heading = false;
	if (!builder->profile->nodes[0].tally.loads && !builder->profile->nodes[1].tally.loads)
		return;
	put_node(builder, false);
	put_node(builder, true);
}

static void put_bucket(struct table_builder *builder, size_t bucket, double tallest)
{
	const struct memory_tally *tally = &builder->profile->buckets[bucket];
	g_autofree char *bar = g_strnfill(
		tally->timed ? (size_t)ceil(BAR_CELLS * tally->weight / tallest) : 0, '#');

	put(builder, "from_cycles", "From", 0, cell_number(latency_bucket_start(bucket)));
	put(builder, "to_cycles", "To", 0,
	    bucket + 1 < LATENCY_BUCKETS ? cell_number(latency_bucket_start(bucket + 1) - 1) :
					   cell_null());
	put(builder, "loads", "Loads", 0, cell_number(tally->timed));
	put(builder, "load_share", "Share\nof these", 0,
	    cell_percent(100 * tally->weight / builder->profile->all.tally.timed_weight));
	put_latency_share(builder, tally);
	put(builder, NULL, "", COLUMN_SHRINKS, cell_text(bar));
}

static void fill_histogram(struct table_builder *builder)
{
	const struct memory_tally *buckets = builder->profile->buckets;
	size_t first = LATENCY_BUCKETS, end = 0;
	double tallest = 1;

	for (size_t i = 0; i < LATENCY_BUCKETS; i++) {
		if (!buckets[i].timed)
			continue;
		first = MIN(first, i);
		end = i + 1;
		tallest = MAX(tallest, buckets[i].weight);
	}
	put_bucket(builder, 0, tallest);
	builder->heading = false;
	for (size_t i = first; i < end; i++)
		put_bucket(builder, i, tallest);
}

static void put_page_size(struct table_builder *builder, int tlb,
			  const struct memory_page_size *size)
{
	static const char *const words[TLB_COUNT] = { "L1 hit", "L2 hit", "miss", FIELD_NO_TEXT };
	const struct memory_tally *tally = &size->by_tlb[tlb];
	g_autofree char *bytes = g_format_size_full(size->bytes, G_FORMAT_SIZE_IEC_UNITS);

	put(builder, NULL, "TLB", 0, cell_text(words[tlb]));
	put(builder, "tlb", NULL, 0,
	    cell_text(tlb == TLB_UNKNOWN ? NULL : zibs_field_info(ZIBS_FIELD_TLB)->choices[tlb]));
	put(builder, NULL, "Page size", COLUMN_RIGHT,
	    cell_text(size->bytes ? bytes : FIELD_NO_TEXT));
	put(builder, "page_size", NULL, 0, size->bytes ? cell_number(size->bytes) : cell_null());
	put(builder, "samples", "Samples", 0, cell_number(tally->samples));
	put(builder, "share", builder->profile->fair ? "Share" : NULL, 0,
	    fair_share(builder, tally->weight, builder->profile->all.tally.weight));
	put_latency_share(builder, tally);
	put_mean(builder, tally, 0);
}

static void fill_tlb(struct table_builder *builder)
{
	const GArray *sizes = builder->profile->page_sizes;

	put_page_size(builder, 0, &(struct memory_page_size){ 0 });
	builder->heading = false;
	for (int tlb = 0; tlb < TLB_COUNT; tlb++) {
		for (size_t i = 0; i < sizes->len; i++) {
			const struct memory_page_size *size =
				&g_array_index(sizes, struct memory_page_size, i);

			if (size->by_tlb[tlb].samples)
				put_page_size(builder, tlb, size);
		}
	}
}

/* An entry without a member is a hole. */
static void put_entry(struct table_builder *builder, struct layout_entry entry,
		      const struct memory_tally *tally)
{
	uint64_t first = entry.offset / LINE_BYTES;
	uint64_t last = (entry.offset + MAX(entry.size, 1) - 1) / LINE_BYTES;
	g_autofree char *lines = first == last ?
					 g_strdup_printf("%" PRIu64, first) :
					 g_strdup_printf("%" PRIu64 "-%" PRIu64, first, last);
	bool blank = builder->text && !builder->heading && !tally->samples;

	put(builder, "data_type", NULL, 0,
	    cell_text(builder->view->layout ? builder->view->layout->name : NULL));
	put(builder, NULL, "Cache\nline", COLUMN_RIGHT, cell_text(lines));
	put(builder, "cache_line", NULL, 0, cell_number(first));
	put(builder, "member_offset", "Offset", 0, cell_number(entry.offset));
	put(builder, "size", "Size", 0, cell_number(entry.size));
	/* The four columns of a tally that text has. */
	for (int i = 0; blank && i < 4; i++)
		table_add(builder->table, cell_text(""));
	if (!blank)
		put_tally(builder, tally);
	put(builder, "member_type", "Type", COLUMN_SHRINKS | COLUMN_DIM,
	    cell_text(entry.type	    ?:
			      builder->text ? "" :
					      NULL));
	put(builder, "member", "Member", COLUMN_SHRINKS,
	    cell_text(entry.member	    ?:
			      builder->text ? "(hole)" :
					      NULL));
}

/* How many entries from @first on one row stands for. */
static size_t idle_run(const struct table_builder *builder, const struct memory_tally *tallies,
		       size_t first)
{
	const struct layout *layout = builder->view->layout;
	size_t end = first;

	if (!builder->text || !builder->view->limit || layout->count <= SHORT_LAYOUT)
		return 1;
	while (end < layout->count && !tallies[end].samples)
		end++;
	return end - first > IDLE_MEMBERS_SHOWN ? end - first : 1;
}

static void put_hole(struct table_builder *builder, uint64_t start, uint64_t end)
{
	if (start < end)
		put_entry(builder, (struct layout_entry){ .offset = start, .size = end - start },
			  &(struct memory_tally){ 0 });
}

static void fill_layout(struct table_builder *builder)
{
	const struct layout *layout = builder->view->layout;
	g_autofree struct memory_tally *tallies = NULL;
	uint64_t end = 0;

	put_hole(builder, 0, 1);
	builder->heading = false;
	if (!layout)
		return;
	tallies = structs_tally(builder->profile, layout);
	for (size_t i = 0, run; i < layout->count; i += run) {
		struct layout_entry entry = layout->entries[i];
		g_autofree char *label = NULL;

		run = idle_run(builder, tallies, i);
		put_hole(builder, end, entry.offset);
		end = layout->entries[i + run - 1].offset + layout->entries[i + run - 1].size;
		if (run > 1) {
			label = g_strdup_printf("(%zu members without samples)", run);
			entry = (struct layout_entry){ label, "", entry.offset,
						       end - entry.offset };
		}
		put_entry(builder, entry, &tallies[i]);
	}
	put_hole(builder, end, layout->size);
}

struct table *memory_table(const struct memory_view *view, enum memory_table which)
{
	static void (*const fill[MEMORY_TABLES])(struct table_builder *) = {
		[MEMORY_LEVELS] = fill_levels, [MEMORY_HISTOGRAM] = fill_histogram,
		[MEMORY_TLB] = fill_tlb,       [MEMORY_NODES] = fill_nodes,
		[MEMORY_LAYOUT] = fill_layout,
	};
	const struct memory_profile *profile = view->profile;
	struct table_builder builder = { view, profile, table_new(), view->format == FORMAT_TEXT,
					 true };

	if (fill[which])
		fill[which](&builder);
	else
		fill_rows(&builder, which == MEMORY_SITES ? &profile->sites : &profile->data,
			  which == MEMORY_SITES);
	return builder.table;
}
