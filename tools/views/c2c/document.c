// SPDX-License-Identifier: GPL-2.0-or-later
/* A row for each contended line, and under it the accesses to its bytes. */
#include <inttypes.h>

#include "lib/util.h"
#include "views/c2c/document.h"

#define MOST_ROWS 16	/* for one line */
#define THREADS_NAMED 2 /* in one row */
#define NAME_COLUMN (COLUMN_SHRINKS | COLUMN_UNKNOWN | COLUMN_PLACE(9))

/* The uses of the same bytes from one source line, by whichever threads. */
struct offset_row {
	const struct line_use *use; /* the first */
	struct access_counts counts;
	enum sharing sharing;
	const struct line_use *threads[THREADS_NAMED];
	size_t thread_count;
	uint32_t last_tid;
};

static struct cell sharing_cell(enum sharing sharing)
{
	static const char *const names[] = {
		[SHARING_UNCLEAR] = "unclear", [SHARING_FALSE] = "false", [SHARING_TRUE] = "true",
		[SHARING_BOTH] = "both",       [SHARING_NONE] = NULL,
	};

	return cell_text(names[sharing]);
}

static struct cell latency_cell(const struct access_counts *counts)
{
	return cell_real(counts->weighted.latency / counts->weighted.timed);
}

static bool is_inferred(const struct c2c_profile *c2c)
{
	return c2c->selection->inputs[0].recording->cpu.errata & ZIBS_QUIRK_NO_HITM;
}

static void put_counts(struct doc *row, const struct c2c_profile *c2c,
		       const struct access_counts *counts)
{
	static const struct column transfers = {
		"transfers", "Transfers", COLUMN_PLACE(2),
		.legend =
			"samples that had to get the line: loads from L3 or another core, and stores that missed L2"
	};
	static const struct column share = { "share", "Share", COLUMN_PLACE(1) | COLUMN_HEAT,
					     .legend = "of the transfers of all contended lines" };
	static const struct column hitm = {
		"hitm", "HITM", COLUMN_PLACE(2) | COLUMN_SPARE(2),
		.legend =
			"loads that found the line modified, by any core; alone that shows no contention"
	};
	static const struct column latency = { "mean_miss_latency", "Cycles\n/miss",
					       COLUMN_PLACE(2) | COLUMN_SPARE(1),
					       "mean over the sampled loads that missed L1",
					       .unit = "cycles" };

	doc_value(row, "samples", cell_number(counts->samples));
	doc_put(row, "loads", "Loads", COLUMN_PLACE(3) | COLUMN_SPARE(4),
		cell_number(counts->loads));
	doc_put(row, "stores", "Stores", COLUMN_PLACE(3) | COLUMN_SPARE(5),
		cell_number(counts->stores));
	doc_put_column(row, &transfers, cell_number(counts->transfers));
	doc_put_column(
		row, &share,
		cell_percent(100 * counts->weighted.transfers / c2c->total.weighted.transfers));
	doc_put_column(row, &hitm, is_inferred(c2c) ? cell_null() : cell_number(counts->hitm));
	doc_put_column(row, &latency, latency_cell(counts));
}

static void put_line(struct doc *row, const struct c2c_profile *c2c, size_t rank,
		     const struct contended_line *line)
{
	doc_put(row, "rank", "#", 0, cell_number(rank));
	doc_put(row, "sharing", "Sharing", 0, sharing_cell(line->sharing));
	doc_value(row, "phys_addr",
		  c2c->physical ? cell_address(line->busiest->first.line) : cell_null());
	doc_put(row, "threads", "Threads", COLUMN_PLACE(4) | COLUMN_SPARE(3),
		cell_number(line->threads));
	doc_value(row, "processes", cell_number(line->processes));
}

static void put_use(struct doc *row, const struct c2c_profile *c2c, const struct line_use *use)
{
	const struct line_access *access = &use->first;

	doc_value(row, "line_offset", cell_number(access->offset));
	doc_value(row, "width", access->width ? cell_number(access->width) : cell_null());
	doc_value(row, "offset_sharing", sharing_cell(use->sharing));
	put_counts(row, c2c, &use->counts);
	doc_value(row, "pid", cell_number(access->pid));
	doc_value(row, "tid", cell_number(access->tid));
	doc_value(row, "comm", cell_text(use->comm));
	doc_value(row, "data_addr",
		  access->data_addr ? cell_address(access->data_addr) : cell_null());
	doc_value(row, "data", cell_text(use->data->data));
	doc_value(row, "variable", cell_text(use->data->variable));
	doc_value(row, "ip",
		  access->sample_flags & ZIBS_SAMPLE_NO_IP ? cell_null() :
							     cell_address(access->ip));
	doc_value(row, "symbol", cell_text(use->symbol));
	doc_value(row, "dso", cell_text(use->dso));
	doc_value(row, "line", cell_text(use->line));
	doc_value(row, "own_symbol", cell_text(use->own.symbol));
	doc_value(row, "own_line", cell_text(use->own.line));
	doc_value(row, "block", cell_text(use->data->block));
	doc_value(row, "alloc_site", cell_text(use->data->alloc_site));
}

/* Programs get every thread's accesses from every instruction. */
static void add_accesses(struct doc *parent, const struct c2c_profile *c2c, size_t rank,
			 const struct contended_line *line, enum row_role role)
{
	struct doc *table = doc_table(parent, "accesses");

	for (size_t i = 0; i < line->use_count; i++) {
		struct doc *row = doc_row(table, role);

		if (doc_is_flat(row))
			put_line(row, c2c, rank, line);
		put_use(row, c2c, &line->uses[i]);
	}
}

/* A row's uses come by thread. */
static void add_use(struct offset_row *row, const struct line_use *use)
{
	if (!row->use)
		*row = (struct offset_row){ .use = use, .sharing = SHARING_NONE };
	if (!row->thread_count || row->last_tid != use->first.tid) {
		if (row->thread_count < THREADS_NAMED)
			row->threads[row->thread_count] = use;
		row->thread_count++;
	}
	row->last_tid = use->first.tid;
	if (use->sharing != SHARING_NONE)
		row->sharing = (row->sharing & SHARING_BOTH) | use->sharing;
	access_counts_merge(&row->counts, &use->counts);
}

static int busiest_first(const void *first, const void *second)
{
	const struct offset_row *a = first, *b = second;

	return ZIBS_COMPARE(b->counts.transfers, a->counts.transfers)	  ?:
		       ZIBS_COMPARE(b->counts.samples, a->counts.samples) ?:
		       ZIBS_COMPARE(a->use, b->use);
}

static int by_offset(const void *first, const void *second)
{
	const struct offset_row *a = first, *b = second;

	return ZIBS_COMPARE(a->use, b->use);
}

/* Return: the rows, for g_free(), the busiest MOST_ROWS first and by offset. */
static struct offset_row *merge_uses(const struct contended_line *line, size_t *count)
{
	struct offset_row *rows;
	struct map merged;

	map_init(&merged, 3, sizeof(*rows));
	for (const struct line_use *use = line->uses; use < line->uses + line->use_count; use++) {
		uint64_t key[] = { use->first.offset | use->first.width << 8,
				   (uintptr_t)use->symbol,
				   (uintptr_t)(use->own.line ?: use->line) };

		add_use(map_get(&merged, key, ARRAY_SIZE(key)), use);
	}
	*count = merged.count;
	rows = g_new(struct offset_row, *count);
	for (size_t i = 0; i < *count; i++)
		rows[i] = *(struct offset_row *)map_value(&merged, i);
	zibs_sort(rows, *count, sizeof(*rows), busiest_first);
	zibs_sort(rows, MIN(*count, MOST_ROWS), sizeof(*rows), by_offset);
	map_release(&merged);
	return rows;
}

static char *thread_words(const struct offset_row *row)
{
	GString *words = g_string_new(NULL);

	for (size_t i = 0; i < MIN(row->thread_count, THREADS_NAMED); i++)
		g_string_append_printf(words, "%s%u", i ? "," : "", row->threads[i]->first.tid);
	if (row->thread_count > THREADS_NAMED)
		g_string_append_printf(words, " +%zu", row->thread_count - THREADS_NAMED);
	if (row->thread_count == 1 && row->use->comm)
		g_string_append_printf(words, " %s", row->use->comm);
	return g_string_free(words, FALSE);
}

static void put_offset_counts(struct doc *row, const struct access_counts *counts)
{
	doc_put(row, "loads", "Loads", 0, cell_number(counts->loads));
	doc_put(row, "stores", "Stores", 0, cell_number(counts->stores));
	doc_put(row, "transfers", "Transfers", COLUMN_SPARE(2), cell_number(counts->transfers));
	doc_put(row, "mean_miss_latency", "Cycles\n/miss", COLUMN_SPARE(3), latency_cell(counts));
}

static void put_offset(struct doc *row, const struct offset_row *merged)
{
	const struct line_use *use = merged->use;
	unsigned int offset = use->first.offset, width = use->first.width;
	g_autofree char *bytes = width > 1 ? g_strdup_printf("%u-%u", offset, offset + width - 1) :
					     g_strdup_printf("%u%s", offset, width ? "" : "-?");
	g_autofree char *threads = thread_words(merged);

	doc_put(row, "bytes", "Bytes", 0, cell_text(bytes));
	doc_put(row, "sharing", "Sharing", COLUMN_SPARE(1), sharing_cell(merged->sharing));
	put_offset_counts(row, &merged->counts);
	doc_put(row, "threads", "Threads", COLUMN_SHRINKS, cell_text(threads));
	doc_put(row, "data", "data", NAME_COLUMN, cell_text(use->data->data));
	if (use->data->block && use->data->block != use->data->data)
		doc_put(row, "block", "block", COLUMN_SHRINKS | COLUMN_SPARSE | COLUMN_PLACE(9),
			cell_text(use->data->block));
	doc_put_words(row, "own_line", "line", NAME_COLUMN, cell_text(use->own.line), "%s",
		      use->own.line	?:
			      use->line ?:
					  FIELD_NO_TEXT);
	doc_put(row, "symbol", "symbol", NAME_COLUMN, cell_text(use->symbol));
}

/* People get the accesses by bytes and source line. */
static void add_offsets(struct doc *parent, const struct contended_line *line)
{
	struct doc *table = doc_table(parent, NULL), *row;
	struct access_counts rest = { 0 };
	size_t count;
	g_autofree struct offset_row *merged = merge_uses(line, &count);

	for (size_t i = 0; i < MIN(count, MOST_ROWS); i++)
		put_offset(doc_row(table, ROW_DATA), &merged[i]);
	if (count <= MOST_ROWS)
		return;
	for (size_t i = MOST_ROWS; i < count; i++)
		access_counts_merge(&rest, &merged[i].counts);
	row = doc_row(table, ROW_REST);
	put_offset_counts(row, &rest);
	doc_put_words(row, "symbol", "symbol", NAME_COLUMN, cell_null(), "(%zu more)",
		      count - MOST_ROWS);
}

static void add_line_title(struct doc *row, const struct c2c_profile *c2c, size_t rank,
			   const struct contended_line *line)
{
	const struct line_access *busiest = &line->busiest->first;
	g_autoptr(GString) title = g_string_new(NULL);

	if (busiest->data_addr)
		g_string_append_printf(title, " at %#" PRIx64 " in process %u",
				       busiest->data_addr - busiest->offset, busiest->pid);
	if (c2c->physical)
		g_string_append_printf(title, ", physical %#" PRIx64, busiest->line);
	g_string_append_printf(title, ": %zu thread%s", line->threads,
			       line->threads > 1 ? "s" : "");
	if (line->processes > 1)
		g_string_append_printf(title, " in %zu processes", line->processes);
	doc_title(row, "Cache line %zu%s", rank, title->str);
}

static void add_lines(struct doc *table, const void *arg)
{
	const struct c2c_profile *c2c = arg;

	for (size_t rank = 1; rank <= c2c->lines->len; rank++) {
		const struct contended_line *line = c2c_line(c2c, rank - 1);
		const struct line_access *busiest = &line->busiest->first;
		struct doc *row = doc_row(table, ROW_DATA);

		put_line(row, c2c, rank, line);
		doc_put(row, "data_addr", "Address", COLUMN_PLACE(4) | COLUMN_SPARE(6),
			busiest->data_addr ? cell_address(busiest->data_addr - busiest->offset) :
					     cell_null());
		put_counts(row, c2c, &line->counts);
		if (!doc_is_for_people(row)) {
			add_accesses(row, c2c, rank, line, ROW_DATA);
			continue;
		}
		doc_put(row, "data", "data", NAME_COLUMN, cell_text(line->busiest->data->data));
		doc_put(row, "symbol", "symbol", NAME_COLUMN, cell_text(line->busiest->symbol));
		add_line_title(row, c2c, rank, line);
		doc_paragraph(row, STYLE_PLAIN, "%s", c2c_verdict(line, c2c->filtered));
		add_offsets(row, line);
	}
}

static void add_title(struct doc *doc, const struct c2c_profile *c2c)
{
	uint64_t count = c2c->line_count;
	g_autoptr(GString) title = g_string_new("No");

	if (count)
		g_string_printf(title, "%" PRIu64, count);
	g_string_append_printf(title,
			       " contended cache line%s in %" PRIu64 " sampled loads and stores",
			       count == 1 ? "" : "s", c2c->addressed);
	if (count)
		g_string_append_printf(title, ", with %" PRIu64 " transfers", c2c->total.transfers);
	if (count > c2c->lines->len)
		g_string_append_printf(title, "; --limit shows more than these %u",
				       c2c->lines->len);
	doc_title(doc, "%s", title->str);
}

void c2c_document(struct doc *doc, const struct c2c_profile *c2c)
{
	static const struct data_names no_data;
	struct line_use no_use = { .data = &no_data };
	const struct contended_line no_line = { .uses = &no_use,
						.use_count = 1,
						.busiest = &no_use };
	const struct zibs_cpu *cpu = &c2c->selection->inputs[0].recording->cpu;

	add_title(doc, c2c);
	doc_value(doc, "generation", cell_text(zibs_cpu_generation(cpu)));
	doc_value(doc, "inferred", cell_flag(is_inferred(c2c)));
	doc_value(doc, "physical", cell_flag(c2c->physical));
	doc_value(doc, "samples", cell_number(c2c->addressed));
	doc_value(doc, "contended_lines", cell_number(c2c->line_count));
	doc_value(doc, "transfers", cell_number(c2c->total.transfers));
	c2c_add_notes(doc, c2c);
	if (doc_is_flat(doc))
		add_accesses(doc, c2c, 0, &no_line, ROW_TEMPLATE);
	doc_stream(doc_table(doc, "cache_lines"), add_lines, c2c, sizeof(*c2c));
	if (c2c->lines->len)
		doc_legend(doc, NULL);
}
