// SPDX-License-Identifier: GPL-2.0-or-later
/* The report for programs: CSV and JSON, with the same columns. */
#include <math.h>

#include "base/words.h"
#include "output/notes.h"
#include "output/stream.h"
#include "query/field_cell.h"
#include "query/stacks/notes.h"
#include "views/info/print.h"
#include "views/report/print.h"

#define LEADING_METRICS 2 /* samples and share come before the keys */
#define TOTAL_COLUMNS 3
#define COLUMN_MAX (2 * METRIC_MAX + PROFILE_MAX_KEYS + 1 + TOTAL_COLUMNS)

/* The leading metrics, the keys, the other metrics, the event unless it is a key, any totals. */
struct columns {
	const char *names[COLUMN_MAX + 1];
	size_t count;
	size_t keys_end;
	size_t metrics_end;
	size_t totals_start;
};

struct cell report_key_cell(const struct profile *profile, const struct row *row, size_t index)
{
	uint64_t value;

	if (!profile_key(profile, row, index, &value))
		return cell_null();
	return field_cell(field_cell_type(profile->query->keys.fields[index]), value);
}

struct cell report_metric_cell(const struct event_profile *event, const struct row *row,
			       const struct planned_metric *planned)
{
	double value = profile_metric(event, row, planned);
	struct cell cell;

	if (!isfinite(value))
		return cell_null();
	switch (planned->metric->formula) {
	case FORMULA_COUNT:
	case FORMULA_ESTIMATE:
		return value < 0x1p64 ? cell_number((uint64_t)value) : cell_real(value);
	case FORMULA_MEAN:
	case FORMULA_RATE:
		cell = planned->metric->formula == FORMULA_MEAN ? cell_real(value) :
								  cell_percent(value);
		cell.rough = row->tallies[planned->per].plain < ROUGH_BELOW;
		return cell;
	default:
		return cell_percent(value);
	}
}

struct cell report_total_cell(const struct event_profile *event, const struct row *row,
			      bool of_latency)
{
	return cell_percent(100 * call_weight_by(&row->with_callees, of_latency) /
			    call_weight_by(&event->total.with_callees, of_latency));
}

static struct cell total_cell(const struct event_profile *event, const struct row *row,
			      size_t index)
{
	if (!event->has_totals)
		return cell_null();
	return index ? report_total_cell(event, row, index > 1) :
		       cell_number(row->with_callees.samples);
}

static void add_name(struct columns *columns, const char *name)
{
	g_assert(columns->count < COLUMN_MAX);
	if (!g_strv_contains(columns->names, name))
		columns->names[columns->count++] = name;
}

static void choose_columns(struct columns *columns, const struct profile *profile,
			   const struct event_profile *events, size_t event_count)
{
	static const char *const totals[TOTAL_COLUMNS] = { "total_samples", "total_share",
							   "total_latency_share" };
	const struct query *query = profile->query;

	*columns = (struct columns){ 0 };
	for (size_t i = 0; i < LEADING_METRICS; i++)
		add_name(columns, query->metrics[i].name);
	for (size_t i = 0; i < query->keys.count; i++)
		add_name(columns, field_info(query->keys.fields[i])->name);
	columns->keys_end = columns->count;
	for (const struct event_profile *event = events; event < events + event_count; event++)
		for (size_t i = 0; i < event->plan.metric_count; i++)
			add_name(columns, event->plan.metrics[i].metric->name);
	columns->metrics_end = columns->count;
	add_name(columns, field_info(FIELD_EVENT)->name);
	columns->totals_start = columns->count;
	for (const struct event_profile *event = events; event < events + event_count; event++)
		for (size_t i = 0; event->has_totals && i < TOTAL_COLUMNS; i++)
			add_name(columns, totals[i]);
}

static void fill_row(struct cell *cells, const struct columns *columns,
		     const struct profile *profile, const struct event_profile *event,
		     const struct row *row)
{
	for (size_t i = 0; i < columns->count; i++) {
		if (i >= columns->totals_start)
			cells[i] = total_cell(event, row, i - columns->totals_start);
		else if (i >= columns->metrics_end)
			cells[i] = cell_text(event->event->name);
		else if (i < LEADING_METRICS || i >= columns->keys_end)
			cells[i] = report_metric_cell(
				event, row, tally_plan_find(&event->plan, columns->names[i]));
		else if (row->key)
			cells[i] = report_key_cell(profile, row, i - LEADING_METRICS);
		else
			cells[i] = cell_null();
	}
}

void report_print_csv(const struct profile *profile, size_t limit)
{
	struct cell cells[COLUMN_MAX];
	struct columns columns;
	struct stream *stream;

	choose_columns(&columns, profile, profile->events, profile->event_count);
	stream = stream_new(FORMAT_CSV, columns.names, columns.count);
	for (size_t i = 0; i < profile->event_count; i++) {
		const struct event_profile *event = &profile->events[i];

		report_print_notes(profile, event, FORMAT_CSV);
		for (size_t row = 0; row < report_row_count(event, limit); row++) {
			fill_row(cells, &columns, profile, event, &event->rows[row]);
			stream_row(stream, cells);
		}
	}
	stream_end(stream);
}

static struct json_object *row_to_json(const struct columns *columns, const struct profile *profile,
				       const struct event_profile *event, const struct row *row)
{
	struct json_object *object = json_object_new_object();
	struct cell cells[COLUMN_MAX];

	fill_row(cells, columns, profile, event, row);
	for (size_t i = 0; i < columns->count; i++)
		if (row->key || i < LEADING_METRICS || i >= columns->keys_end)
			json_put(object, columns->names[i], cells[i]);
	return object;
}

static struct json_object *event_to_json(const struct profile *profile,
					 const struct event_profile *event)
{
	const struct coverage *coverage = &event->coverage;
	struct json_object *object = json_object_new_object();
	g_auto(GStrv) notes = report_notes(profile, event);
	g_autofree char *share_of = report_share_of(event);

	json_put(object, "name", cell_text(event->event->name));
	json_put(object, "period", coverage->period ? cell_number(coverage->period) : cell_null());
	json_put(object, "period_unit", cell_text(period_unit(event->event)));
	json_put(object, "share_of", cell_text(share_of));
	json_put(object, "samples", cell_number(coverage->samples));
	json_put(object, "lost", cell_total(coverage->lost));
	json_put(object, "filtered", cell_total(coverage->filtered));
	json_put_causes(object, "lost_by", zibs_loss_causes, coverage->lost_by);
	json_put_causes(object, "gaps", zibs_gap_causes, coverage->gaps);
	json_put_causes(object, "gap_ns", zibs_gap_causes, coverage->gap_ns);
	json_object_object_add(object, "notes", notes_to_json(notes));
	return object;
}

struct row_walk {
	const struct profile *profile;
	size_t limit;
	size_t event;
	size_t row;
	struct columns columns;
};

static struct json_object *next_row(void *arg)
{
	struct row_walk *walk = arg;

	for (; walk->event < walk->profile->event_count; walk->event++, walk->row = 0) {
		const struct event_profile *event = &walk->profile->events[walk->event];

		if (!walk->row)
			choose_columns(&walk->columns, walk->profile, event, 1);
		if (walk->row < report_row_count(event, walk->limit))
			return row_to_json(&walk->columns, walk->profile, event,
					   &event->rows[walk->row++]);
	}
	return NULL;
}

void report_print_json(const struct profile *profile, size_t limit, struct json_object *more)
{
	const struct selection *selection = profile->selection;
	const struct zibs_recording *recording = selection->inputs[0].recording;
	struct json_object *document = json_object_new_object();
	struct json_object *events = json_object_new_array();
	struct row_walk walk = { .profile = profile, .limit = limit };

	json_put(document, "cpu", cell_text(zibs_cpu_brand(&recording->cpu)));
	json_put(document, "generation", cell_text(zibs_cpu_generation(&recording->cpu)));
	json_put(document, "source", cell_text(source_name(recording->source)));
	json_put(document, "duration_ns", cell_total(selection_duration_ns(selection)));
	json_put(document, "complete", cell_flag(selection_complete(selection)));
	json_put(document, "sideband_lost", cell_total(selection_sideband_lost(selection)));
	for (size_t i = 0; i < profile->event_count; i++) {
		const struct event_profile *event = &profile->events[i];
		struct json_object *summary = event_to_json(profile, event);
		struct columns columns;

		choose_columns(&columns, profile, event, 1);
		json_object_object_add(summary, "total",
				       row_to_json(&columns, profile, event, &event->total));
		if (event->calls)
			json_object_object_add(summary, "stacks",
					       stack_counts_to_json(event->calls));
		json_object_array_add(events, summary);
	}
	json_object_object_add(document, "events", events);
	json_object_object_foreach(more, key, member)
		json_object_object_add(document, key, json_object_get(member));
	json_object_put(more);
	json_print_with_array(document, "rows", next_row, &walk);
}
