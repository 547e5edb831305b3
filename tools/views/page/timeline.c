// SPDX-License-Identifier: GPL-2.0-or-later
/* An event's timeline: its heaviest functions in each slice and thread, and its gaps. */
#include "base/words.h"
#include "lib/decode/event_kinds.h"
#include "lib/util.h"
#include "views/page/parts.h"

#define MOST_FUNCTIONS 8
#define TIMELINE_CLAIM 3

enum {
	KEY_ROW,
	KEY_HAS_LATENCY,
	KEY_WORDS
};

struct timeline {
	const struct page_event *event;
	const struct time_grid *grid;
	struct code_names functions[MOST_FUNCTIONS]; /* the cube's rows, from 1 on */
	size_t function_count;
	struct cube *cube;
};

static size_t row_of(const struct timeline *timeline, const struct code_names *names)
{
	size_t row = 0;

	for (size_t i = 0; i < timeline->function_count; i++)
		if ((timeline->functions[i].symbol == names->symbol) &
		    (timeline->functions[i].dso == names->dso))
			row = i + 1;
	return row;
}

static void add_tile(const struct tile *tile, struct histogram *histogram, void *arg)
{
	const struct timeline *timeline = arg;
	const struct selection *selection = timeline->grid->selection;
	struct resolver *resolver = tile->resolver;

	for_each_sample(resolver, tile->selected) {
		uint64_t key[KEY_WORDS];
		double sums[WEIGHT_SUMS];

		if (selection_event_of(selection, resolver->sample) !=
		    timeline->event->functions->event->index)
			continue;
		weigh_selected(selection, resolver->sample, sums);
		key[KEY_ROW] = row_of(timeline, &resolver_place(resolver)->names);
		key[KEY_HAS_LATENCY] = sums[SUM_LATENCY] > 0;
		grid_add(timeline->grid, tile, histogram, (struct bin){ key, sums });
	}
}

static void fill_cube(const struct histogram *histogram, void *arg)
{
	g_autofree struct timeline *timeline = arg;
	const struct page_event *event = timeline->event;

	for_each_bin(bin, histogram) {
		uint32_t cell = grid_take_cell(&bin.key[KEY_HAS_LATENCY]);
		struct call_weight weight = { 0 };
		double sums[WEIGHTS + 1];

		call_weight_add_sums(&weight, bin.sums);
		for (size_t i = 0; i < event->weight_count; i++)
			sums[i] = weight_in(&weight, event->weights[i]);
		sums[event->weight_count] = bin.key[KEY_HAS_LATENCY] ? weight.ops : 0;
		cube_add(timeline->cube, bin.key[KEY_ROW], cell, sums);
	}
}

static void put_scale(struct json_object *charts, const char *title, const char *unit,
		      double factor, bool per_second)
{
	struct json_object *chart = page_object(charts, NULL);

	page_add(chart, "title", page_text(title));
	page_add(chart, "unit", page_text(unit));
	page_add(chart, "factor", page_number(factor));
	page_add(chart, "perSecond", json_object_new_boolean(per_second));
}

static void add_scale(struct json_object *charts, const struct event_profile *event,
		      enum weight weight)
{
	g_autofree char *title = NULL, *unit = NULL;
	struct weighting weighting;

	weighting_init(&weighting, event, weight);
	if (weight == WEIGHT_LATENCY) {
		title = g_strdup_printf("Percent of all %s, in each slice", weighting.name);
		put_scale(charts, g_strdelimit(title, "_", ' '), "%",
			  100 / page_row_weight(event, &event->total, weight), false);
	} else if (weighting.relative) {
		put_scale(charts, "Samples a second", "samples/s", weighting.scale, true);
	} else if (event->event->kind == ZIBS_EVENT_WALL) {
		put_scale(charts, "Threads", "threads", weighting.scale / NSEC_PER_SEC, true);
	} else if (weight == WEIGHT_TIME || zibs_event_counts_time(event->event)) {
		put_scale(charts, "Busy CPUs", "CPUs", weighting.scale / NSEC_PER_SEC, true);
	} else {
		title = g_strdup_printf("Estimated %s a second", weighting.name);
		unit = g_strdup_printf("%s/s", weighting.name);
		put_scale(charts, title, unit, weighting.scale, true);
	}
}

/* Return: by slice, a bit for each enum zibs_gap_cause that paused the event; for g_free(). */
static uint32_t *find_gaps(const struct time_grid *grid, const struct zibs_event *event)
{
	uint32_t *causes = g_new0(uint32_t, GRID_SLICES_MAX);

	for (size_t input = 0; input < grid->selection->input_count; input++) {
		const struct input *of = &grid->selection->inputs[input];

		for (size_t i = 0; i < of->summary->gap_count; i++) {
			const struct zibs_gap *gap = &of->summary->gaps[i];

			if (gap->event != event->index || gap->cause >= ZIBS_CAUSE_SLOTS ||
			    gap->end_ns < of->span.first_ns || gap->start_ns > of->span.last_ns)
				continue;
			for (size_t at = grid_slice_at(grid, input, gap->start_ns);
			     at <= grid_slice_at(grid, input, gap->end_ns); at++)
				causes[at] |= 1U << gap->cause;
		}
	}
	return causes;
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

static void choose_functions(struct timeline *timeline, struct json_object *list)
{
	const struct event_profile *event = timeline->event->functions;
	const struct row *rows = timeline->event->by_turns;
	const char *names[MOST_FUNCTIONS];
	struct json_object *labels;
	size_t count = 0;

	for (; count < MIN(event->row_count, MOST_FUNCTIONS); count++) {
		timeline->functions[count] = (struct code_names){ field_text(rows[count].key[0]),
								  field_text(rows[count].key[1]) };
		names[count] =
			routine_name(&(struct routine){ .names = timeline->functions[count] });
	}
	timeline->function_count = count;
	labels = page_labels(names, count);
	for (size_t i = 0; i < count; i++)
		page_add(list, NULL,
			 json_object_get(json_object_array_get_idx(labels, i)) ?:
										 page_name(names[i]));
	json_object_put(labels);
}

static void add_timeline(struct page_parts *parts, const struct page_event *event,
			 struct scan *scan)
{
	const struct time_grid *grid = parts->cubes.grid;
	struct json_object *part = page_part(event->json, "timeline");
	struct json_object *charts = page_array(part, "charts"), *gaps = page_array(part, "gaps");
	g_autofree uint32_t *causes = find_gaps(grid, event->functions->event);
	struct timeline *timeline = g_new(struct timeline, 1);

	*timeline = (struct timeline){ event, .grid = grid };
	choose_functions(timeline, page_array(part, "functions"));
	timeline->cube = cube_new(&parts->cubes, timeline->function_count + 1,
				  event->weight_count + 1, TIMELINE_CLAIM);
	timeline->cube->every_cell = true;
	page_add(part, "cube", page_index(timeline->cube->index));
	for (size_t i = 0; i < event->weight_count; i++) {
		add_scale(charts, event->functions, event->weights[i]);
		if (event->weights[i] == WEIGHT_LATENCY)
			page_add(part, "latency", page_index(i));
	}
	for (size_t at = 0; at < grid->count; at++)
		page_add(gaps, NULL, gap_words(causes[at]));
	scan_add(scan, &(struct collector){ .shapes = { { KEY_WORDS, WEIGHT_SUMS } },
					    .add = add_tile,
					    .finish = fill_cube,
					    .arg = timeline,
					    .timed = event->functions->timer });
}

void page_add_timelines(struct page_parts *parts, struct scan *scan)
{
	for (size_t i = 0; i < parts->event_count; i++)
		add_timeline(parts, &parts->events[i], scan);
}
