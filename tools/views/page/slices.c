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

struct slicer {
	const struct selection *selection;
	const struct time_grid *grid;
	struct event_slices *events;
};

static size_t function_index(const struct event_slices *event, struct resolver *resolver)
{
	uint64_t symbol, dso;
	size_t index = 0;

	resolver_get(resolver, FIELD_SYMBOL, &symbol);
	resolver_get(resolver, FIELD_DSO, &dso);
	while (index < event->function_count &&
	       (event->functions[index].symbol != field_text(symbol) ||
		event->functions[index].dso != field_text(dso)))
		index++;
	return index;
}

static void add_sample(const struct scan_block *block, size_t thread G_GNUC_UNUSED, void *arg)
{
	const struct slicer *slicer = arg;
	const struct zibs_sample *sample = block->resolver->sample;
	struct event_slices *event = &slicer->events[sample->event->index];
	size_t at = slice_at(slicer->grid, position(slicer->grid, block->input, sample->time_ns));
	struct slice *slice = &event->slices[function_index(event, block->resolver)][at];
	struct call_weight weight = call_weight_of(sample);

	if (sample->flags & ZIBS_SAMPLE_NO_TIME)
		return;
	call_weight_add(&slice->weight, &weight);
	if (weight.latency > 0)
		slice->timed += weight.ops;
}

static void mark_gaps(const struct slicer *slicer, const struct input *input)
{
	const struct time_grid *grid = slicer->grid;

	for (size_t i = 0; i < input->summary->gap_count; i++) {
		const struct zibs_gap *gap = &input->summary->gaps[i];
		double from = position(grid, input, gap->start_ns);
		double to = position(grid, input, gap->end_ns);

		if (to < 0 || from >= (double)grid->count || gap->cause >= ZIBS_CAUSE_SLOTS ||
		    gap->event >= slicer->selection->event_count)
			continue;
		for (size_t at = slice_at(grid, from); at <= slice_at(grid, to); at++)
			slicer->events[gap->event].gaps[at] |= 1U << gap->cause;
	}
}

int slices_fill(struct event_slices *events, const struct time_grid *grid,
		const struct selection *selection, void (*progress)(uint64_t done, uint64_t total),
		struct zibs_error *err)
{
	struct slicer slicer = { selection, grid, events };
	const struct scan scan = {
		.selection = selection,
		.regs = selection_regs(selection, &(struct field_list){}),
		.thread_count = 1,
		.visit = add_sample,
		.by_sample = true,
		.arg = &slicer,
		.progress = progress,
	};

	if (!grid->count)
		return 0;
	for (size_t i = 0; i < selection->input_count; i++)
		mark_gaps(&slicer, &selection->inputs[i]);
	return scan_run(&scan, err);
}

struct replay {
	struct bandwidth bandwidth;
	struct traffic_slices *traffic;
	const struct time_grid *grid;
	const struct input *input;
	bandwidth_view_fn whole;
	void *arg;
	double covered[SLICES_MAX];
};

/* An interval goes to each slice as far as the two overlap. */
static int spread(const struct bandwidth_view *view, void *arg)
{
	struct replay *replay = arg;
	const struct time_grid *grid = replay->grid;
	double to = position(grid, replay->input, view->end_ns);
	double from = to - view->seconds * NSEC_PER_SEC / grid->step_ns;

	if (view->whole_run)
		return replay->whole(view, replay->arg);
	if (bandwidth_machine(view)->peak_gb_s > 0)
		replay->traffic->peak_gb_s =
			fmax(replay->traffic->peak_gb_s, bandwidth_machine(view)->peak_gb_s);
	for (size_t at = slice_at(grid, from); at <= slice_at(grid, to); at++) {
		double overlap = fmin(to, (double)at + 1) - fmax(from, (double)at);

		if (overlap <= 0)
			continue;
		replay->covered[at] += overlap;
		for (int metric = 0; metric <= BANDWIDTH_TOTAL; metric++)
			replay->traffic->gb_s[metric][at] +=
				overlap * bandwidth_machine(view)->figures[metric].value;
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
			const struct input *input, bandwidth_view_fn whole, void *arg,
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
