// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "lib/errors.h"
#include "lib/file/readings.h"
#include "lib/util.h"
#include "query/scan.h"
#include "views/page/slices.h"

#define SLICES_MIN 10
#define SAMPLES_PER_SLICE 40

static double since_start(const struct input *input, uint64_t time_ns)
{
	return (double)(int64_t)(time_ns - input->summary->run.start_ns);
}

struct time_grid time_grid_for(const struct selection *selection, uint64_t samples)
{
	size_t count = CLAMP(samples / SAMPLES_PER_SLICE, SLICES_MIN, SLICES_MAX);
	double first = INFINITY, last = 0;

	for (size_t i = 0; i < selection->input_count; i++) {
		const struct input *input = &selection->inputs[i];
		const struct zibs_run_totals *run = &input->summary->run;

		if (!run->end_ns)
			return (struct time_grid){ 0 };
		first = fmin(first, since_start(input, MAX(run->start_ns, input->span.first_ns)));
		last = fmax(last, since_start(input, MIN(run->end_ns, input->span.last_ns)));
	}
	return (struct time_grid){ first, (last - first) / (double)count,
				   last > first ? count : 0 };
}

/* In slices from the grid's start. */
static double position(const struct time_grid *grid, const struct input *input, uint64_t time_ns)
{
	return (since_start(input, time_ns) - grid->start_ns) / grid->step_ns;
}

/* Return: the nearest slice. */
static size_t slice_at(const struct time_grid *grid, double at)
{
	return (size_t)CLAMP(at, 0, (double)grid->count - 1);
}

enum {
	KEY_EVENT,
	KEY_FUNCTION,
	KEY_SLICE, /* twice its index, and 1 more for samples that have a latency */
	KEY_WORDS
};

static size_t function_index(const struct event_slices *event, const struct code_names *names)
{
	size_t index = event->function_count;

	for (size_t i = 0; i < event->function_count; i++)
		if ((event->functions[i].symbol == names->symbol) &
		    (event->functions[i].dso == names->dso))
			index = i;
	return index;
}

static void add_tile(const struct tile *tile, struct histogram *histogram, void *arg)
{
	const struct slices *slices = arg;
	const struct input *input = &slices->selection->inputs[tile->input];
	struct resolver *resolver = tile->resolver;

	for_each_sample(resolver, tile->selected) {
		const struct zibs_sample *sample = resolver->sample;
		size_t at =
			slice_at(&slices->grid, position(&slices->grid, input, sample->time_ns));
		uint32_t event = selection_event_of(slices->selection, sample);
		struct bin bin;

		if (sample->flags & ZIBS_SAMPLE_NO_TIME)
			continue;
		bin = histogram_add(histogram);
		weigh_selected(slices->selection, sample, bin.sums);
		bin.key[KEY_EVENT] = event;
		bin.key[KEY_FUNCTION] =
			function_index(&slices->events[event], &resolver_place(resolver)->names);
		bin.key[KEY_SLICE] = 2 * at + (bin.sums[SUM_LATENCY] > 0);
	}
}

static void fill_slices(const struct histogram *histogram, void *arg)
{
	struct slices *slices = arg;

	for_each_bin(bin, histogram) {
		struct event_slices *event = &slices->events[bin.key[KEY_EVENT]];
		struct slice *slice = &event->slices[bin.key[KEY_FUNCTION]][bin.key[KEY_SLICE] / 2];

		call_weight_add_sums(&slice->weight, bin.sums);
		if (bin.key[KEY_SLICE] % 2)
			slice->timed += bin.sums[SUM_PERIODS];
	}
}

static void mark_gaps(struct slices *slices, const struct input *input)
{
	const struct time_grid *grid = &slices->grid;

	for (size_t i = 0; i < input->summary->gap_count; i++) {
		const struct zibs_gap *gap = &input->summary->gaps[i];
		double from = position(grid, input, gap->start_ns);
		double to = position(grid, input, gap->end_ns);

		if (to < 0 || from >= (double)grid->count || gap->cause >= ZIBS_CAUSE_SLOTS ||
		    gap->event >= slices->selection->event_count)
			continue;
		for (size_t at = slice_at(grid, from); at <= slice_at(grid, to); at++)
			slices->events[gap->event].gaps[at] |= 1U << gap->cause;
	}
}

void slices_collect(struct slices *slices, struct scan *scan)
{
	slices->selection = scan->selection;
	if (!slices->grid.count)
		return;
	for (size_t i = 0; i < scan->selection->input_count; i++)
		mark_gaps(slices, &scan->selection->inputs[i]);
	scan_add(scan, &(struct collector){ .shapes = { { KEY_WORDS, WEIGHT_SUMS } },
					    .add = add_tile,
					    .finish = fill_slices,
					    .arg = slices,
					    .timed = selection_timer(scan->selection, NULL) });
}

struct replay {
	struct bandwidth bandwidth;
	struct traffic_slices *traffic;
	const struct time_grid *grid;
	const struct input *input;
	bandwidth_result_fn whole;
	void *arg;
	double covered[SLICES_MAX];
};

/* An interval goes to each slice as far as the two overlap. */
static int spread(const struct bandwidth_result *result, void *arg)
{
	struct replay *replay = arg;
	const struct time_grid *grid = replay->grid;
	double to = position(grid, replay->input, result->end_ns);
	double from = to - result->seconds * NSEC_PER_SEC / grid->step_ns;

	if (result->whole_run)
		return replay->whole(result, replay->arg);
	if (bandwidth_total(result)->peak_gb_s > 0)
		replay->traffic->peak_gb_s =
			fmax(replay->traffic->peak_gb_s, bandwidth_total(result)->peak_gb_s);
	for (size_t at = slice_at(grid, from); at <= slice_at(grid, to); at++) {
		double overlap = fmin(to, (double)at + 1) - fmax(from, (double)at);

		if (overlap <= 0)
			continue;
		replay->covered[at] += overlap;
		for (int metric = 0; metric <= BANDWIDTH_TOTAL; metric++)
			replay->traffic->gb_s[metric][at] +=
				overlap * bandwidth_total(result)->figures[metric].value;
	}
	return 0;
}

static int take_if_in_grid(const struct zibs_reading *reading, void *arg)
{
	struct replay *replay = arg;
	const struct time_span *span = &replay->input->span;

	if (reading->end_ns <= span->first_ns || reading->start_ns > span->last_ns)
		return 0;
	return bandwidth_take(reading, &replay->bandwidth);
}

int slices_fill_traffic(struct traffic_slices *traffic, const struct time_grid *grid,
			const struct input *input, bandwidth_result_fn whole, void *arg,
			struct zibs_error *err)
{
	struct replay replay = {
		{ .interval_ns = (uint64_t)grid->step_ns + 1, .show = spread, .arg = &replay },
		traffic,
		grid,
		input,
		whole,
		.arg = arg,
	};
	struct zibs_stored_readings stored = { 0 };
	int status;

	*traffic = (struct traffic_slices){ .peak_gb_s = NAN };
	status = zibs_reader_read_readings(input->reader, &stored, take_if_in_grid, &replay, err);
	if (!status && replay.bandwidth.run.end_ns)
		status = bandwidth_finish(&replay.bandwidth, false);
	for (int metric = 0; metric <= BANDWIDTH_TOTAL; metric++)
		for (size_t at = 0; at < grid->count; at++)
			traffic->gb_s[metric][at] /= replay.covered[at];
	bandwidth_release(&replay.bandwidth);
	zibs_stored_readings_release(&stored);
	return status > 0 ? zibs_fail_memory(err) : status;
}
