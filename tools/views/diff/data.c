// SPDX-License-Identifier: GPL-2.0-or-later
/* A comparison for programs: CSV and JSON, with the same columns. */
#include "base/diag.h"
#include "base/words.h"
#include "output/notes.h"
#include "output/table.h"
#include "query/field_cell.h"
#include "views/diff/print.h"

struct figure_words diff_figure_words(const struct figure *figure)
{
	static const struct figure_words words[] = {
		[FIGURE_ELAPSED_TIME] = { "elapsed_time", "elapsed time", "ns" },
		[FIGURE_CPU_TIME] = { "cpu_time", "CPU time", "ns" },
		[FIGURE_PERIODS] = { "sampled_time", "sampled time", "ns" },
		[FIGURE_MISS_LATENCY] = { "miss_latency", "miss latency", "cycles" },
		[FIGURE_FETCH_LATENCY] = { "fetch_latency", "fetch latency", "cycles" },
	};
	const struct zibs_event *event = figure->event;

	if (!event || figure->kind != FIGURE_PERIODS || event->kind == ZIBS_EVENT_TIMER)
		return words[figure->kind];
	return (struct figure_words){
		.name = period_unit(event),
		.title = zibs_event_is_ibs(event) ? period_unit(event) : event->name,
		.unit = period_unit(event),
	};
}

struct cell diff_key_cell(const struct diff *diff, const struct diff_row *row, size_t index)
{
	const struct field_list *keys = &diff->query->keys;

	if (!row->key || !(row->key[keys->count] >> index & 1))
		return cell_null();
	return field_cell(field_cell_type(keys->fields[index]), row->key[index]);
}

/* The first row brings the columns. */
static void put(struct table *table, bool first, const char *name, struct cell cell)
{
	if (first)
		table_put(table, name, cell);
	else
		table_add(table, cell);
}

static void add_row(struct table *table, const struct diff *diff, const struct figure *figure,
		    const struct diff_row *row)
{
	const struct field_list *keys = &diff->query->keys;
	const struct change *change = &row->change;
	bool sampled = figure->event && !figure->spoiled;
	bool first = !table->cells->len;

	put(table, first, "figure", cell_text(diff_figure_words(figure).name));
	put(table, first, "total", cell_flag(!row->key));
	for (size_t i = 0; i < keys->count; i++)
		put(table, first, field_info(keys->fields[i])->name, diff_key_cell(diff, row, i));
	put(table, first, "before", cell_real(change->mean[BEFORE]));
	put(table, first, "after", cell_real(change->mean[AFTER]));
	put(table, first, "difference", cell_real(change->difference.value));
	put(table, first, "difference_low", cell_real(change->difference.low));
	put(table, first, "difference_high", cell_real(change->difference.high));
	put(table, first, "change", cell_percent(change->percent.value));
	put(table, first, "change_low", cell_percent(change->percent.low));
	put(table, first, "change_high", cell_percent(change->percent.high));
	put(table, first, "verdict", cell_text(verdict_name(change->verdict)));
	put(table, first, "samples_before",
	    sampled ? cell_number(row->samples[BEFORE]) : cell_null());
	put(table, first, "samples_after",
	    sampled ? cell_number(row->samples[AFTER]) : cell_null());
	put(table, first, "unit", cell_text(diff_figure_words(figure).unit));
	if (!field_list_has(keys, FIELD_EVENT))
		put(table, first, "event", cell_text(figure->event ? figure->event->name : NULL));
}

static struct table *make_table(const struct diff *diff, size_t limit)
{
	struct table *table = table_new();

	for (size_t i = 0; i < diff->figures->len; i++) {
		const struct figure *figure = diff_figure(diff, i);

		add_row(table, diff, figure, &figure->total);
		for (size_t row = 0; row < diff_row_count(figure, limit); row++)
			add_row(table, diff, figure, &figure->rows[row]);
	}
	return table;
}

void diff_print_csv(const struct diff *diff, size_t limit)
{
	g_autoptr(Table) table = make_table(diff, limit);
	g_auto(GStrv) notes = diff_notes(diff);

	notes_to_stderr(notes);
	table_print(table, FORMAT_CSV);
}

static struct json_object *files_to_json(const struct diff_query *query, enum side side)
{
	struct json_object *files = json_object_new_array();

	for (size_t i = 0; i < query->counts[side]; i++)
		json_object_array_add(files, cell_to_json(cell_text(query->inputs[side][i].name)));
	return files;
}

struct row_walk {
	const struct table *table;
	size_t row;
};

static struct json_object *next_row(void *arg)
{
	struct row_walk *walk = arg;

	return walk->row < table_rows(walk->table) ? table_row_to_json(walk->table, walk->row++) :
						     NULL;
}

void diff_print_json(const struct diff *diff, size_t limit)
{
	struct json_object *document = json_object_new_object();
	g_autoptr(Table) table = make_table(diff, limit);
	g_auto(GStrv) notes = diff_notes(diff);

	json_object_object_add(document, "before", files_to_json(diff->query, BEFORE));
	json_object_object_add(document, "after", files_to_json(diff->query, AFTER));
	json_put(document, "confidence", cell_number(DIFF_CONFIDENCE));
	json_put(document, "covers", cell_text(diff_error_covered(diff)));
	json_object_object_add(document, "notes", notes_to_json(notes));
	json_print_with_array(document, "rows", next_row, &(struct row_walk){ .table = table });
}
