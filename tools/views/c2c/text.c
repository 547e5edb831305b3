// SPDX-License-Identifier: GPL-2.0-or-later
/* Contended lines for a person: a list of them, and then each one's bytes. */
#include <inttypes.h>

#include "base/diag.h"
#include "lib/util.h"
#include "output/notes.h"
#include "output/terminal.h"
#include "views/c2c/print.h"

#define LEGEND_MARGIN 13
#define MOST_ROWS 16	/* for one line */
#define THREADS_NAMED 2 /* in one row */

/* The uses of the same bytes from one source line, by whichever threads. */
struct offset_row {
	const struct line_use *use; /* the first */
	struct touch_counts counts;
	enum sharing sharing;
	const struct line_use *threads[THREADS_NAMED];
	size_t thread_count;
	uint32_t last_tid;
};

static struct cell name_cell(const char *name)
{
	return cell_text(name ? name : FIELD_NO_TEXT);
}

static struct table *c2c_lines_table(const struct c2c_profile *c2c)
{
	struct table *table = table_new();

	table_add_column(table, "rank", "#", 0);
	table_add_column(table, "sharing", "Sharing", 0);
	table_add_column(table, "share", "Share", COLUMN_HEAT);
	table_add_column(table, "transfers", "Transfers", 0);
	table_add_column(table, "hitm", "HITM", COLUMN_SPARE(2));
	table_add_column(table, "mean_miss_latency", "Cycles\n/miss", COLUMN_SPARE(1));
	table_add_column(table, "loads", "Loads", COLUMN_SPARE(4));
	table_add_column(table, "stores", "Stores", COLUMN_SPARE(5));
	table_add_column(table, "threads", "Threads", COLUMN_SPARE(3));
	table_add_column(table, "data_addr", "Address", COLUMN_SPARE(6));
	table_add_column(table, "data", NULL, COLUMN_SHRINKS);
	table_add_column(table, "symbol", NULL, COLUMN_SHRINKS);
	for (size_t i = 0; i < c2c->lines->len; i++) {
		const struct contended_line *line = c2c_line(c2c, i);

		table_add(table, cell_number(i + 1));
		table_add(table, c2c_sharing_cell(line->sharing));
		table_add(table, c2c_share_cell(c2c, &line->counts));
		table_add(table, cell_number(line->counts.transfers));
		table_add(table, c2c_hitm_cell(c2c, &line->counts));
		table_add(table, c2c_latency_cell(&line->counts));
		table_add(table, cell_number(line->counts.loads));
		table_add(table, cell_number(line->counts.stores));
		table_add(table, cell_number(line->threads));
		table_add(table, c2c_address_cell(line->busiest));
		table_add(table, name_cell(line->busiest->data->data));
		table_add(table, name_cell(line->busiest->symbol));
	}
	return table;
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
	touch_counts_merge(&row->counts, &use->counts);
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
				   (uintptr_t)use->symbol, (uintptr_t)use->line };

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

static void add_counts(struct table *table, const struct touch_counts *counts)
{
	table_add(table, cell_number(counts->loads));
	table_add(table, cell_number(counts->stores));
	table_add(table, cell_number(counts->transfers));
	table_add(table, c2c_latency_cell(counts));
}

static void add_offset_row(struct table *table, const struct offset_row *row)
{
	const struct line_use *use = row->use;
	unsigned int offset = use->first.offset, width = use->first.width;
	g_autofree char *bytes = width > 1 ? g_strdup_printf("%u-%u", offset, offset + width - 1) :
					     g_strdup_printf("%u%s", offset, width ? "" : "-?");
	g_autofree char *threads = thread_words(row);

	table_add(table, cell_text(bytes));
	table_add(table, c2c_sharing_cell(row->sharing));
	add_counts(table, &row->counts);
	table_add(table, cell_text(threads));
	table_add(table, name_cell(use->data->data));
	table_add(table, name_cell(use->line));
	table_add(table, name_cell(use->symbol));
}

static void add_rest(struct table *table, const struct offset_row *rows, size_t count)
{
	g_autofree char *label = g_strdup_printf("(%zu more)", count);
	struct touch_counts rest = { 0 };

	for (size_t i = 0; i < count; i++)
		touch_counts_merge(&rest, &rows[i].counts);
	table_add(table, cell_text(""));
	table_add(table, cell_text(""));
	add_counts(table, &rest);
	while ((table->cells->len + 1) % table->columns->len)
		table_add(table, cell_text(""));
	table_add(table, cell_text(label));
}

static struct table *c2c_offsets_table(const struct contended_line *line)
{
	struct table *table = table_new();
	size_t count;
	g_autofree struct offset_row *rows = merge_uses(line, &count);

	table_add_column(table, "bytes", "Bytes", 0);
	table_add_column(table, "sharing", "Sharing", COLUMN_SPARE(1));
	table_add_column(table, "loads", "Loads", 0);
	table_add_column(table, "stores", "Stores", 0);
	table_add_column(table, "transfers", "Transfers", COLUMN_SPARE(2));
	table_add_column(table, "mean_miss_latency", "Cycles\n/miss", COLUMN_SPARE(3));
	table_add_column(table, "threads", "Threads", COLUMN_SHRINKS);
	table_add_column(table, "data", NULL, COLUMN_SHRINKS);
	table_add_column(table, "line", NULL, COLUMN_SHRINKS);
	table_add_column(table, "symbol", NULL, COLUMN_SHRINKS);
	for (size_t i = 0; i < MIN(count, MOST_ROWS); i++)
		add_offset_row(table, &rows[i]);
	if (count > MOST_ROWS)
		add_rest(table, rows + MOST_ROWS, count - MOST_ROWS);
	return table;
}

static const char *verdict_words(const struct contended_line *line, bool filtered)
{
	switch (line->sharing) {
	case SHARING_FALSE:
		if (line->per_cpu)
			return "False sharing: each CPU uses bytes of its own, whichever thread runs there. Move them a cache line apart.";
		return "False sharing: the threads use different bytes. Move them a cache line apart.";
	case SHARING_TRUE:
		return "True sharing: the threads use the same bytes, so padding will not help. Write them less often, or give each thread its own.";
	case SHARING_BOTH:
		return "Both: some bytes are shared, and the others suffer for lying beside them. Move those marked false to another cache line.";
	default:
		break;
	}
	if (filtered)
		return "Unclear: the filter hides what tells false sharing from true.";
	if (line->threads == 1 || !line->counts.stores)
		return "Unclear: another core keeps modifying it, but no sample shows that store. Record for longer, and every process that maps it (-a).";
	if (!line->busiest->first.width)
		return "Unclear: these samples have no widths, and are too few or too close together to tell.";
	return "Unclear: too few samples to tell false sharing from true. Record for longer, or with a shorter period (-c).";
}

static void print_line(const struct c2c_profile *c2c, size_t index)
{
	const struct contended_line *line = c2c_line(c2c, index);
	const struct touch *busiest = &line->busiest->first;
	g_autoptr(Table) table = c2c_offsets_table(line);
	g_autoptr(GString) title = g_string_new(NULL);

	g_string_printf(title, "Cache line %zu", index + 1);
	if (busiest->data_addr)
		g_string_append_printf(title, " at %#" PRIx64 " in process %u",
				       busiest->data_addr - busiest->offset, busiest->pid);
	if (c2c->physical)
		g_string_append_printf(title, ", physical %#" PRIx64, busiest->line);
	g_string_append_printf(title, ": %zu thread%s", line->threads,
			       line->threads > 1 ? "s" : "");
	if (line->processes > 1)
		g_string_append_printf(title, " in %zu processes", line->processes);
	putchar('\n');
	print_labelled("", 0, STYLE_BOLD, title->str);
	print_labelled("", 0, STYLE_PLAIN, verdict_words(line, c2c->filtered));
	putchar('\n');
	table_print_text(table, terminal_width());
}

static void print_title(const struct c2c_profile *c2c)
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
	print_labelled("", 0, STYLE_BOLD, title->str);
}

static void print_legend(void)
{
	static const char *const terms[][2] = {
		{ "Transfers",
		  "samples that had to get the line: loads from L3 or another core, and stores that missed L2" },
		{ "Share", "of the transfers of all contended lines" },
		{ "HITM",
		  "loads that found the line modified, by any core; alone that shows no contention" },
		{ "Cycles/miss", "mean over the sampled loads that missed L1" },
	};

	putchar('\n');
	for (size_t i = 0; i < ARRAY_SIZE(terms); i++)
		print_labelled(terms[i][0], LEGEND_MARGIN, STYLE_DIM, terms[i][1]);
}

void c2c_print_text(const struct c2c_profile *c2c)
{
	g_autoptr(Table) table = c2c_lines_table(c2c);
	g_auto(GStrv) notes = c2c_notes(c2c);

	print_title(c2c);
	notes_print(notes);
	if (!c2c->lines->len)
		return;
	putchar('\n');
	table_print_text(table, terminal_width());
	for (size_t i = 0; i < c2c->lines->len; i++)
		print_line(c2c, i);
	print_legend();
}
