// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/coverage.h"
#include "analysis/metric.h"
#include "sums.h"

/* Holes of less than one part in this many are too small to spoil a total. */
#define TOLERANCE 100

static void add_total(uint64_t *sum, uint64_t total)
{
	*sum = zibs_total_add(*sum, total);
}

static uint64_t known(uint64_t total)
{
	return total == ZIBS_UNKNOWN ? 0 : total;
}

uint64_t selection_duration_ns(const struct selection *selection)
{
	uint64_t duration_ns = 0;

	for (size_t i = 0; i < selection->input_count; i++) {
		const struct zibs_run_totals *run = &selection->inputs[i].summary->run;

		if (!run->end_ns)
			return ZIBS_UNKNOWN;
		duration_ns += run_length_ns(run);
	}
	return duration_ns;
}

bool selection_complete(const struct selection *selection)
{
	for (size_t i = 0; i < selection->input_count; i++)
		if (!selection->inputs[i].summary->complete)
			return false;
	return true;
}

/* A CPU that is offline or suspended runs nothing, so those gaps hide nothing. */
static uint64_t blind_ns(const struct coverage *coverage)
{
	return known(coverage->gap_ns[ZIBS_GAP_STALL]) + known(coverage->gap_ns[ZIBS_GAP_FOREIGN]) +
	       known(coverage->gap_ns[ZIBS_GAP_FOLLOW]);
}

double coverage_missing_samples(const struct coverage *coverage, const struct selection *selection)
{
	double blind =
		(double)blind_ns(coverage) / (double)MAX(selection_duration_ns(selection), 1);

	return (double)known(coverage->lost) + blind * (double)coverage->samples;
}

static const char *find_holes(const struct coverage *coverage, const struct selection *selection)
{
	if (known(coverage->gaps[ZIBS_GAP_THROTTLE]))
		return "sampling was throttled";
	if (known(coverage->lost) > coverage->samples / TOLERANCE)
		return "samples were lost";
	if (blind_ns(coverage) > selection_duration_ns(selection) / TOLERANCE)
		return "sampling had gaps";
	return selection_complete(selection) ? NULL : "the recording is incomplete";
}

static void add_input(struct coverage *coverage, const struct input *input, uint32_t event)
{
	const struct zibs_unit_totals *totals = &input->summary->totals[event];

	coverage->samples += input->summary->samples[event];
	add_total(&coverage->lost, zibs_reader_event_total(input->reader, event, ZIBS_TOTAL_LOST));
	add_total(&coverage->filtered, totals->filtered);
	for (size_t cause = 0; cause < ZIBS_CAUSE_SLOTS; cause++) {
		add_total(&coverage->lost_by[cause], totals->lost[cause]);
		add_total(&coverage->gaps[cause], totals->gaps[cause]);
		add_total(&coverage->gap_ns[cause], totals->gap_ns[cause]);
	}
	if (input->recording->events[event].period != coverage->period)
		coverage->period = 0;
}

void coverage_measure(struct coverage *coverage, const struct selection *selection, uint32_t event)
{
	const struct zibs_event *settings = &selection->events[event];

	*coverage = (struct coverage){ .period = settings->period };
	for (size_t i = 0; i < selection->input_count; i++)
		add_input(coverage, &selection->inputs[i], event);
	if (zibs_event_is_filtered(settings))
		coverage->lacks |= NEEDS_NO_FILTER;
	if (!(settings->recording->cpu.ibs_caps & ZIBS_CAP_ZEN4))
		coverage->lacks |= NEEDS_ZEN4;
	if (settings->kind == ZIBS_EVENT_OTHER && !(settings->flags & ZIBS_EVENT_THROUGH_IBS))
		coverage->lacks |= NEEDS_IBS;
	coverage->holes = find_holes(coverage, selection);
	coverage->too_fast = known(coverage->gaps[ZIBS_GAP_THROTTLE]) ||
			     known(coverage->lost_by[ZIBS_LOSS_RING_FULL]);
	if (coverage->holes)
		coverage->lacks |= NEEDS_NO_HOLES;
}
