// SPDX-License-Identifier: GPL-2.0-or-later
/* An event's table. People get figures on the left, and names on the right, where they can grow. */
#include <math.h>

#include "query/field_cell.h"
#include "views/report/document.h"

#define LEADING_METRICS 2 /* programs get samples and share before the keys */

enum {
	PLACE_TOTALS,
	PLACE_TIME,
	PLACE_METRICS,
	PLACE_KEYS,
	PLACE_SYMBOL,
};

struct event_table {
	const struct profile *profile;
	const struct event_profile *event;
	size_t shown; /* rows */
	struct column metrics[METRIC_MAX];
	struct column keys[PROFILE_MAX_KEYS];
	size_t last_key; /* as people see them */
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

/* Only the shares of ops and time stay on any terminal. Rank 1 goes last, if names are cramped. */
static unsigned int spareness(const struct metric *metric)
{
	bool stays = metric->formula == FORMULA_SHARE && strcmp(metric->name, "latency_share") != 0;

	return stays && !metric->spare ? 0 : COLUMN_SPARE(metric->spare + 1);
}

static struct column metric_column(const struct profile *profile, const struct event_profile *event,
				   const struct planned_metric *planned)
{
	const struct metric *metric = planned->metric;
	bool ranks = !g_strcmp0(metric->name, profile->query->rank_by);
	struct column column = { metric->name, metric->title, COLUMN_PLACE(PLACE_METRICS),
				 .legend = metric->legend };

	if (!ranks)
		column.flags |= spareness(metric);
	else if (!column.title)
		column.title = metric->name;
	if (metric->of.timer && metric->title)
		column.flags = COLUMN_PLACE(PLACE_TIME) | spareness(metric);
	if (event_is_timed(event) && !strcmp(metric->name, "share")) {
		column.title = "Ops";
		column.legend = "share of the ops, which is not time";
	} else if (event->has_totals && !strcmp(metric->name, "share")) {
		column.title = "Self";
	}
	if (event_is_timed(event) && !strcmp(metric->name, "share_error") && !ranks)
		column.title = NULL; /* the time's error stands in its place */
	if (isnan(profile_metric(event, &event->total, planned)))
		column.title = NULL; /* it would be empty from top to bottom */
	if (metric->formula == FORMULA_SHARE)
		column.flags |= COLUMN_HEAT;
	if (metric->formula == FORMULA_SHARE_ERROR)
		column.flags |= COLUMN_DIM;
	return column;
}

static void choose_columns(struct event_table *of)
{
	const struct field_list *keys = &of->profile->query->keys;

	for (size_t i = 0; i < of->event->plan.metric_count; i++)
		of->metrics[i] = metric_column(of->profile, of->event, &of->event->plan.metrics[i]);
	for (size_t i = 0; i < keys->count; i++) {
		int field = keys->fields[i];

		of->keys[i] = (struct column){
			field_info(field)->name, field_info(field)->name,
			.flags = COLUMN_PLACE(field == FIELD_SYMBOL ? PLACE_SYMBOL : PLACE_KEYS) |
				 (field_is_text(field) ? COLUMN_SHRINKS | COLUMN_UNKNOWN : 0)
		};
		if (keys->fields[of->last_key] != FIELD_SYMBOL)
			of->last_key = i;
	}
}

static void put_metrics(struct doc *to, const struct event_table *of, const struct row *row,
			size_t first, size_t end)
{
	bool for_people = doc_is_for_people(to);

	for (size_t i = first; i < end; i++) {
		const struct planned_metric *planned = &of->event->plan.metrics[i];
		bool is_error_of_sum = !row->key && planned->metric->formula == FORMULA_SHARE_ERROR;

		if (!for_people || (of->metrics[i].title && !is_error_of_sum))
			doc_put_column(to, &of->metrics[i],
				       report_metric_cell(of->event, row, planned));
	}
}

/* People see it only if it has a title. */
static void put_total_share(struct doc *to, const struct event_profile *event,
			    const struct row *row, enum weight weight, struct column column)
{
	const struct call_weight *own = &row->with_callees, *all = &event->total.with_callees;
	/* Totals overlap, and so the rest has none. */
	bool blank = doc_is_for_people(to) && !call_weight_is_some(own);

	column.flags |= COLUMN_HEAT | COLUMN_PLACE(PLACE_TOTALS);
	doc_put_column(to, &column,
		       blank ? cell_text("") :
			       cell_percent(100 * weight_in(own, weight) / weight_in(all, weight)));
}

static void put_totals(struct doc *to, const struct profile *profile,
		       const struct event_profile *event, const struct row *row)
{
	static const char legend[] =
		"with all that it called; the other columns are of its own samples";
	bool timed = event_is_timed(event) &&
		     profile_weight(event, profile->query->rank_by) != WEIGHT_PERIOD;
	bool has_latency = event->total.with_callees.latency > 0;
	bool by_latency = profile_weight(event, profile->query->rank_by) == WEIGHT_LATENCY;

	doc_value(to, "total_samples", cell_number(row->with_callees.samples));
	put_total_share(to, event, row, WEIGHT_PERIOD,
			(struct column){ "total_share", timed ? NULL : "Total", .legend = legend });
	put_total_share(to, event, row, time_weight(event->event),
			(struct column){ "total_time_share", timed ? "Total\ntime" : NULL,
					 .legend = legend });
	put_total_share(to, event, row, WEIGHT_LATENCY,
			(struct column){ "total_latency_share",
					 .title = has_latency ? "Total\nlatency" : NULL,
					 .flags = by_latency ? 0 : COLUMN_SPARE(2) });
}

static void put_row(struct doc *to, const struct event_table *of, const struct row *row)
{
	const struct field_list *keys = &of->profile->query->keys;

	put_metrics(to, of, row, 0, LEADING_METRICS);
	for (size_t i = 0; row->key && i < keys->count; i++)
		doc_put_column(to, &of->keys[i], report_key_cell(of->profile, row, i));
	put_metrics(to, of, row, LEADING_METRICS, of->event->plan.metric_count);
	if (!field_list_has(keys, FIELD_EVENT))
		doc_value(to, "event", cell_text(of->event->event->name));
	if (of->event->has_totals)
		put_totals(to, of->profile, of->event, row);
}

static void add_sum(struct doc *table, const struct event_table *of, enum row_role role,
		    const struct row *sum, const char *label)
{
	struct doc *row = doc_row(table, role);

	put_row(row, of, sum);
	doc_put_column(row, &of->keys[of->last_key], cell_text(label));
}

static void add_rows(struct doc *table, const void *arg)
{
	const struct event_table *of = arg;
	const struct event_profile *event = of->event;
	g_autofree char *more = g_strdup_printf("(%zu more)", event->row_count - of->shown);
	struct tally rest[TALLY_MAX] = { 0 };

	for (size_t i = 0; i < of->shown; i++)
		put_row(doc_row(table, ROW_DATA), of, &event->rows[i]);
	for (size_t i = of->shown; i < event->row_count; i++)
		tally_merge(rest, event->rows[i].tallies, event->plan.count);
	if (of->shown < event->row_count)
		add_sum(table, of, ROW_REST, &(struct row){ .tallies = rest }, more);
	if (event->row_count > 1)
		add_sum(table, of, ROW_TOTAL, &event->total, "(all)");
}

struct doc *report_add_table(struct doc *doc, const struct profile *profile,
			     const struct event_profile *event, size_t limit)
{
	struct event_table of = { profile, event, .shown = report_row_count(event, limit) };
	struct doc *table = doc_table(doc, "rows");

	choose_columns(&of);
	doc_stream(table, add_rows, &of, sizeof(of));
	return table;
}

void report_put_total(struct doc *doc, const struct profile *profile,
		      const struct event_profile *event)
{
	struct event_table of = { profile, .event = event };

	choose_columns(&of);
	put_row(doc, &of, &event->total);
}

void report_add_template(struct doc *doc, const struct profile *profile)
{
	const struct event_profile *events = profile->events, *end = events + profile->event_count;
	struct doc *row = doc_row(doc_table(doc, "rows"), ROW_TEMPLATE);
	const struct query *query = profile->query;

	if (!doc_is_flat(doc))
		return;
	for (size_t i = 0; i < LEADING_METRICS; i++)
		doc_value(row, query->metrics[i].name, cell_null());
	for (size_t i = 0; i < query->keys.count; i++)
		doc_value(row, field_info(query->keys.fields[i])->name, cell_null());
	for (const struct event_profile *event = events; event < end; event++)
		for (size_t i = 0; i < event->plan.metric_count; i++)
			doc_value(row, event->plan.metrics[i].metric->name, cell_null());
	doc_value(row, "event", cell_null());
	for (const struct event_profile *event = events; event < end; event++)
		if (event->has_totals)
			put_totals(row, profile, event, &event->total);
}
