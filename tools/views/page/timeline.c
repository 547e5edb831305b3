// SPDX-License-Identifier: GPL-2.0-or-later
/* The timeline: the heaviest functions, the mean latency and the memory traffic, slice by slice. */
#include <math.h>

#include "lib/decode/event_kinds.h"
#include "base/words.h"
#include "counters/bandwidth/document.h"
#include "lib/util.h"
#include "views/page/parts.h"
#include "views/page/slices.h"

struct timeline {
	const struct page_event *event;
	const struct event_slices *slices;
	const struct time_grid *grid;
};

static void choose_functions(struct event_slices *slices, const struct page_event *event)
{
	const struct row *rows = event->by_turns;

	slices->function_count = MIN(event->functions->row_count, SLICED_FUNCTIONS);
	for (size_t i = 0; i < slices->function_count; i++)
		slices->functions[i] = (struct code_names){ field_text(rows[i].key[0]),
							    field_text(rows[i].key[1]) };
}

/* Return: the stack, with @scale from a slice's weight to its unit. */
static struct json_object *start_chart(const struct timeline *timeline, struct json_object *charts,
				       enum weight weight, double *scale)
{
	const struct event_profile *event = timeline->event->functions;
	g_autofree char *title = NULL, *unit = NULL;
	struct weighting weighting;

	weighting_init(&weighting, event, weight);
	*scale = weighting.scale * NSEC_PER_SEC / timeline->grid->step_ns;
	if (weight == WEIGHT_LATENCY) {
		*scale = 100 / page_row_weight(event, &event->total, weight);
		title = g_strdup_printf("Percent of all %s, in each slice", weighting.name);
		return page_stack(charts, NULL, g_strdelimit(title, "_", ' '), "%");
	}
	if (weighting.relative)
		return page_stack(charts, NULL, "Samples a second", "samples/s");
	if (weight == WEIGHT_TIME || zibs_event_counts_time(event->event)) {
		*scale /= NSEC_PER_SEC;
		return page_stack(charts, NULL, "Busy CPUs", "CPUs");
	}
	title = g_strdup_printf("Estimated %s a second", weighting.name);
	unit = g_strdup_printf("%s/s", weighting.name);
	return page_stack(charts, NULL, title, unit);
}

static void add_chart(const struct timeline *timeline, struct json_object *charts,
		      enum weight weight)
{
	const struct event_slices *slices = timeline->slices;
	bool others = timeline->event->functions->row_count > slices->function_count;
	double scale;
	struct json_object *stack = start_chart(timeline, charts, weight, &scale);

	for (size_t i = 0; i < slices->function_count + others; i++) {
		const char *name =
			i == slices->function_count ?
				"(others)" :
				routine_name(&(struct routine){ .names = slices->functions[i] });
		struct json_object *values = page_series(stack, name);

		for (size_t at = 0; at < timeline->grid->count; at++)
			page_add(values, NULL,
				 page_number(scale *
					     weight_in(&slices->slices[i][at].weight, weight)));
	}
}

static double mean_latency(const struct event_slices *slices, size_t at)
{
	double latency = 0, timed = 0;

	for (size_t i = 0; i <= slices->function_count; i++) {
		latency += slices->slices[i][at].weight.latency;
		timed += slices->slices[i][at].timed;
	}
	return latency / timed;
}

static struct json_object *gap_words(uint32_t causes)
{
	g_autoptr(GString) words = g_string_new(NULL);

	for (size_t cause = 0; cause < ZIBS_CAUSE_SLOTS; cause++)
		if (causes >> cause & 1)
			g_string_append_printf(words, "%s%s", words->len ? ", " : "",
					       zibs_gap_causes[cause].words ?: "other");
	return page_text(causes ? words->str : NULL);
}

static void add_timeline(const struct timeline *timeline, size_t input_count)
{
	const struct page_event *event = timeline->event;
	const struct time_grid *grid = timeline->grid;
	struct json_object *part = page_part(event->json, "timeline");
	struct json_object *charts = page_array(part, "charts");
	struct json_object *latency = page_array(part, "latency");
	struct json_object *gaps = page_array(part, "gaps");

	page_add(part, "start", json_object_new_double(grid->start_ns / NSEC_PER_SEC));
	page_add(part, "step",
		 json_object_new_double(grid->count ? grid->step_ns / NSEC_PER_SEC : 0));
	if (!grid->count) {
		page_note(part, "The samples have no times; `zibs record` keeps them.");
		return;
	}
	for (size_t i = 0; i < event->weight_count && event->functions->row_count; i++)
		add_chart(timeline, charts, event->weights[i]);
	for (size_t at = 0; at < grid->count; at++) {
		page_add(gaps, NULL, gap_words(timeline->slices->gaps[at]));
		if (event->weights[event->weight_count - 1] == WEIGHT_LATENCY)
			page_add(latency, NULL, page_number(mean_latency(timeline->slices, at)));
	}
	if (input_count > 1)
		page_note(part, "The recordings are added up, each from its own start.");
}

static int describe_traffic(const struct bandwidth_result *result, void *part)
{
	const struct bandwidth_row *machine = bandwidth_total(result);
	double mean_gb_s = machine->figures[BANDWIDTH_TOTAL].value;
	g_autofree char *of_peak = g_strdup_printf(", %.1f%% of the peak", machine->peak_percent);
	g_autoptr(GArray) notes = bandwidth_notes(result);

	if (!isnan(mean_gb_s))
		page_note(
			part,
			"The mean traffic is %.3f GB/s%s. `zibs bandwidth -i FILE` judges each socket and channel.",
			mean_gb_s, isfinite(machine->peak_percent) ? of_peak : "");
	for (size_t i = 0; i < notes->len; i++)
		page_note(part, "%s", note_at(notes, i)->text);
	return 0;
}

static bool any_measured(const double *values, size_t count)
{
	for (size_t at = 0; at < count; at++)
		if (!isnan(values[at]))
			return true;
	return false;
}

/* The data fabric of Zen 1 to 3 does not tell reads from writes. */
static void add_traffic_chart(struct json_object *part, const struct traffic_slices *traffic,
			      size_t count)
{
	static const char *const names[] = { "read", "write", "read and write" };
	bool apart = any_measured(traffic->gb_s[BANDWIDTH_READ], count);
	struct json_object *stack;

	if (!any_measured(traffic->gb_s[BANDWIDTH_TOTAL], count)) {
		page_note(part, "Memory traffic was not measured in this time.");
		return;
	}
	page_add(part, "peak", page_number(traffic->peak_gb_s));
	stack = page_stack(part, "chart", "Memory traffic of the whole machine, in GB/s", "GB/s");
	for (int metric = 0; metric <= BANDWIDTH_TOTAL; metric++) {
		struct json_object *values;

		if (apart == (metric == BANDWIDTH_TOTAL))
			continue;
		values = page_series(stack, names[metric]);
		for (size_t at = 0; at < count; at++)
			page_add(values, NULL, page_number(traffic->gb_s[metric][at]));
	}
}

static int add_bandwidth(const struct page_parts *parts, const struct time_grid *grid,
			 struct zibs_error *err)
{
	struct json_object *part = page_part(parts->json, "bandwidth");
	const struct input *input = parts->selection->inputs;
	struct traffic_slices traffic;
	int status;

	if (!input->summary->readings || !grid->count) {
		page_note(part,
			  "Memory traffic was not recorded; `zibs record --bandwidth` adds it.");
		return 0;
	}
	if (parts->selection->input_count > 1) {
		page_note(part, "Memory traffic is a machine's; report one recording to see it.");
		return 0;
	}
	status = slices_fill_traffic(&traffic, grid, input, describe_traffic, part, err);
	if (!status)
		add_traffic_chart(part, &traffic, grid->count);
	return status;
}

void page_collect_timelines(struct page_parts *parts, struct scan *scan)
{
	struct slices *slices = g_malloc0(sizeof(*slices) +
					  parts->selection->event_count * sizeof(*slices->events));
	uint64_t samples = 0;

	for (size_t i = 0; i < parts->event_count; i++) {
		const struct event_profile *event = parts->events[i].functions;

		choose_functions(&slices->events[event->event->index], &parts->events[i]);
		samples = MAX(samples, event->totals[0].plain);
	}
	slices->grid = time_grid_for(parts->selection, samples);
	slices_collect(slices, scan);
	parts->slices = slices;
}

int page_add_timelines(const struct page_parts *parts, struct zibs_error *err)
{
	const struct slices *slices = parts->slices;

	for (size_t i = 0; i < parts->event_count; i++) {
		const struct page_event *event = &parts->events[i];

		add_timeline(&(struct timeline){ event,
						 &slices->events[event->functions->event->index],
						 &slices->grid },
			     parts->selection->input_count);
	}
	return add_bandwidth(parts, &slices->grid, err);
}
