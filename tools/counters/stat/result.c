// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "counters/stat/result.h"
#include "lib/count/formula.h"
#include "lib/util.h"

#define NO_TURN "its events had no turn on the counters: count for longer, or ask for less"
#define NOT_HERE "it is not counted for so small a part of the machine"
#define NO_DIVISOR "what it is divided by was zero"

void stat_count_add(struct stat_count *sum, double count, uint64_t enabled_ns, uint64_t running_ns)
{
	running_ns = MIN(running_ns, enabled_ns);
	sum->present = true;
	sum->enabled_ns += (double)enabled_ns;
	sum->running_ns += (double)running_ns;
	if (running_ns == enabled_ns)
		sum->value += count;
	else if (running_ns)
		sum->value += count * (double)enabled_ns / (double)running_ns;
	else
		sum->missed_ns += (double)enabled_ns;
}

struct stat_part *stat_part_new(const struct stat_plan *plan, struct stat_place place)
{
	struct stat_part *part =
		g_malloc0(sizeof(*part) + plan->slot_count * sizeof(*part->counts));

	part->place = place;
	return part;
}

struct evaluation {
	const struct stat_plan *plan;
	const struct stat_count *counts;
	int group;
	struct stat_figure *figure;
};

/* A task that never ran counted a true zero. Those that missed their turn are taken as the rest. */
static double estimate(const struct stat_count *count, double *share, const char **reason)
{
	*share = count->enabled_ns ? count->running_ns / count->enabled_ns : 1;
	*reason = count->reason ?: !count->present ? NOT_HERE : *share > 0 ? NULL : NO_TURN;
	if (*reason)
		return NAN;
	return count->missed_ns ?
		       count->value * count->enabled_ns / (count->enabled_ns - count->missed_ns) :
		       count->value;
}

/* From the one group in force, or else from all that hold it, by how long each counted. */
static double event_value(const struct evaluation *at, const struct stat_event *event)
{
	bool bound = at->group != STAT_NO_GROUP && event->source == STAT_SOURCE_CORE;
	const char *reason = NULL;
	double sum = 0, weight = 0, counted = 0;

	for (guint i = 0; i < at->plan->groups->len; i++) {
		const struct stat_group *group = stat_plan_group(at->plan, i);
		int place = stat_group_find(group, event);
		double share, value;

		if (place < 0 || (bound && (int)i != at->group))
			continue;
		value = estimate(&at->counts[group->first_slot + place], &share, &reason);
		if (reason)
			continue;
		sum += value * share;
		weight += share;
		counted = MAX(counted, share);
	}
	at->figure->counted = MIN(at->figure->counted, counted);
	if (weight)
		return sum / weight * event->scale;
	at->figure->reason = at->figure->reason ?: reason;
	return NAN;
}

static double term_value(struct evaluation at, const struct stat_term *term);

static bool look_up(const char *name, double *value, void *arg)
{
	struct evaluation at = *(const struct evaluation *)arg;
	const struct stat_term *term = stat_plan_term(at.plan, name);

	if (!term)
		return stat_catalog_constant(at.plan->catalog, name, value);
	if (stat_term_stands_alone(term))
		at.group = term->group;
	*value = term_value(at, term);
	return true;
}

static double term_value(struct evaluation at, const struct stat_term *term)
{
	double value;

	if (term->event)
		return event_value(&at, term->event);
	zibs_formula_evaluate(term->formula, look_up, &at, &value, NULL);
	return value;
}

static struct stat_figure evaluate(const struct stat_plan *plan, const struct stat_part *part,
				   const struct stat_term *term)
{
	struct stat_figure figure = { .value = NAN,
				      .reason = term->absent,
				      .counted = !term->absent };

	if (!term->absent)
		figure.value = term_value(
			(struct evaluation){ plan, part->counts, term->group, &figure }, term);
	figure.least = figure.most = figure.value;
	figure.runs = !isnan(figure.value);
	if (!figure.runs)
		figure.reason = figure.reason ?: NO_DIVISOR;
	return figure;
}

/* By Chan's formula, which keeps a small spread of large counts. */
void stat_figure_pool(struct stat_figure *sum, const struct stat_figure *more)
{
	double distance = more->value - sum->value;
	double share;

	if (!sum->runs || !more->runs) {
		*sum = sum->runs ? *sum : *more;
		return;
	}
	share = more->runs / ((double)sum->runs + more->runs);
	sum->value += distance * share;
	sum->squares += more->squares + distance * distance * sum->runs * share;
	sum->runs += more->runs;
	sum->least = MIN(sum->least, more->least);
	sum->most = MAX(sum->most, more->most);
	sum->counted = MIN(sum->counted, more->counted);
}

const char *stat_scope_name(enum stat_scope scope)
{
	static const char *const names[] = { "total", "socket", "core", "thread", "region" };

	return names[scope];
}

int stat_place_compare(const struct stat_place *a, const struct stat_place *b)
{
	int order = ZIBS_COMPARE(a->scope, b->scope) ?: ZIBS_COMPARE(a->socket, b->socket);

	order = order ?: ZIBS_COMPARE(a->core, b->core);
	order = order ?: ZIBS_COMPARE(a->tid, b->tid);
	return order ?: g_strcmp0(a->name, b->name);
}

/* Of two pointers to rows or places: a row starts with its place. */
static int compare_places(const void *left, const void *right)
{
	return stat_place_compare(*(void *const *)left, *(void *const *)right);
}

/* The first @sorted rows are in order. */
static struct stat_row *row_for(struct stat_result *result, size_t sorted,
				const struct stat_place *place)
{
	void **found = sorted ? bsearch(&place, result->rows->pdata, sorted, sizeof(void *),
					compare_places) :
				NULL;
	struct stat_row *row;

	if (found)
		return *found;
	row = g_malloc0(sizeof(*row) + result->plan->items->len * sizeof(*row->figures));
	row->place = *place;
	g_ptr_array_add(result->rows, row);
	return row;
}

void stat_result_add(struct stat_result *result, const GPtrArray *parts)
{
	const struct stat_plan *plan = result->plan;
	size_t sorted = result->rows->len;

	for (guint i = 0; i < parts->len; i++) {
		const struct stat_part *part = parts->pdata[i];
		struct stat_row *row = row_for(result, sorted, &part->place);

		for (guint item = 0; item < plan->items->len; item++) {
			struct stat_figure run =
				evaluate(plan, part, stat_plan_item(plan, item)->term);

			stat_figure_pool(&row->figures[item], &run);
		}
	}
	g_ptr_array_sort(result->rows, compare_places);
	result->runs++;
}

/* A place that the first run lacked, such as a region that it did not enter, is left out. */
static void copy_group(const struct stat_group *group, GPtrArray *to, const GPtrArray *from)
{
	for (guint i = 0; i < from->len; i++) {
		const struct stat_part *part = from->pdata[i];
		struct stat_part **found =
			bsearch(&part, to->pdata, to->len, sizeof(void *), compare_places);

		if (found)
			memcpy(&(*found)->counts[group->first_slot],
			       &part->counts[group->first_slot],
			       group->count * sizeof(*part->counts));
	}
}

void stat_result_add_group(struct stat_result *result, GPtrArray *parts)
{
	const struct stat_plan *plan = result->plan;

	if (result->gathered) {
		copy_group(stat_plan_group(plan, plan->only_group), result->gathered, parts);
	} else {
		result->gathered = g_ptr_array_ref(parts);
		g_ptr_array_sort(parts, compare_places);
	}
	if ((size_t)plan->only_group + 1 < plan->core_groups)
		return;
	stat_result_add(result, result->gathered);
	g_clear_pointer(&result->gathered, g_ptr_array_unref);
}

void stat_result_init(struct stat_result *result, const struct stat_plan *plan)
{
	*result = (struct stat_result){
		.plan = plan,
		.exit_status = -1,
		.rows = g_ptr_array_new_with_free_func(g_free),
		.durations = g_ptr_array_new_with_free_func(g_free),
		.notes = note_list_new(),
	};
}

void stat_result_release(struct stat_result *result)
{
	g_ptr_array_unref(result->rows);
	g_ptr_array_unref(result->durations);
	g_clear_pointer(&result->gathered, g_ptr_array_unref);
	g_array_unref(result->notes);
}

void stat_result_clear(struct stat_result *result)
{
	g_ptr_array_set_size(result->rows, 0);
	result->runs = 0;
}

double stat_result_value(const struct stat_result *result, const char *name)
{
	for (guint i = 0; i < result->plan->items->len; i++) {
		if (!strcmp(stat_plan_item(result->plan, i)->term->name, name))
			return stat_result_row(result, 0)->figures[i].value;
	}
	return NAN;
}

double stat_figure_stddev(const struct stat_figure *figure)
{
	return figure->runs > 1 ? sqrt(figure->squares / (figure->runs - 1)) : NAN;
}

bool stat_figure_flagged(const struct stat_figure *figure, const struct stat_term *term)
{
	const struct zibs_core_metric *metric = term->metric;

	if (!metric || !metric->limited)
		return false;
	return metric->worse == ZIBS_WORSE_HIGHER ? figure->value > metric->limit :
						    figure->value < metric->limit;
}

/* A hypervisor may let only some events through, and the others then run and stay at zero. */
static void note_silent_events(const struct stat_result *result, GArray *notes)
{
	g_autoptr(GString) silent = g_string_new(NULL);
	bool others_counted = false;

	for (guint i = 0; result->rows->len && i < result->plan->items->len; i++) {
		const struct stat_term *term = stat_plan_item(result->plan, i)->term;
		double value = stat_result_row(result, 0)->figures[i].value;

		if (!term->event || term->event->source != STAT_SOURCE_CORE)
			continue;
		others_counted |= value > 0;
		if (value == 0)
			g_string_append_printf(silent, "%s%s", silent->len ? ", " : "", term->name);
	}
	if (others_counted && silent->len)
		note_list_add(
			notes, "silent_events",
			"In a virtual machine, an event that the hypervisor filters reads 0 and spoils its metrics. These read 0: %s.",
			silent->str);
}

GArray *stat_result_notes(const struct stat_result *result)
{
	const struct stat_plan *plan = result->plan;
	GArray *notes = note_list_new();

	if (plan->catalog->caps->user_only)
		note_list_add(
			notes, "user_only",
			"Only user mode was counted; the kernel takes root, or perf_event_paranoid=1.");
	if (plan->split)
		note_list_add(
			notes, "split_group",
			"A formula or {group} has more events than the %u free counters, so they were counted at different times.",
			plan->catalog->caps->counters);
	if (plan->catalog->caps->id.hypervisor && !result->is_interval)
		note_silent_events(result, notes);
	note_list_add_all(notes, result->notes);
	return notes;
}
