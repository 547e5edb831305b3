// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "lib/decode/decode.h"
#include "lib/decode/event_kinds.h"
#include "lib/sums.h"
#include "query/coverage.h"
#include "query/metric.h"
#include "run/usage.h"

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

uint64_t selection_sideband_lost(const struct selection *selection)
{
	uint64_t lost = 0;

	for (size_t i = 0; i < selection->input_count; i++)
		add_total(&lost, selection->inputs[i].summary->run.sideband_lost);
	return lost;
}

/* A CPU that is offline or suspended runs nothing, so those gaps hide nothing. */
static double blind_ns(const struct zibs_unit_totals *totals)
{
	double sum = 0;

	for (size_t cause = 0; cause < ZIBS_CAUSE_SLOTS; cause++)
		if (cause != ZIBS_GAP_OFFLINE && cause != ZIBS_GAP_SUSPEND)
			sum += (double)known(totals->gap_ns[cause]);
	return sum;
}

/* What @gap_ns hid, as a share of what the rest of @whole_ns showed. */
static double hidden_share(double gap_ns, double whole_ns)
{
	return gap_ns / MAX(whole_ns - gap_ns, MAX(gap_ns / TOLERANCE, 1));
}

double coverage_hidden_share(const struct zibs_summary *summary, uint32_t event, uint64_t cpu_ns)
{
	const struct zibs_cpu_totals *end = summary->cpu_totals + summary->cpu_totals_count;
	double length_ns = (double)run_length_ns(&summary->run);
	double samples = 0, cpus = 0, of_cpus = 0, where_it_ran_ns = 0;

	for (const struct zibs_cpu_totals *at = summary->cpu_totals; at < end; at++) {
		if (at->event == event && known(at->totals.delivered)) {
			samples += (double)at->totals.delivered;
			cpus++;
		}
	}
	for (const struct zibs_cpu_totals *at = summary->cpu_totals; at < end; at++) {
		double gap_ns = at->event == event ? blind_ns(&at->totals) : 0;
		double delivered = (double)known(at->totals.delivered);

		/* A CPU without samples may owe that to its gaps, so it counts as average. */
		of_cpus += hidden_share(gap_ns, length_ns) *
			   (delivered ? delivered / samples : 1 / MAX(cpus, 1));
		if (delivered || at->cpu == ZIBS_ANY_CPU)
			where_it_ran_ns += gap_ns;
	}
	/* A target that mostly sleeps has its gaps while it runs. */
	return cpu_ns == ZIBS_UNKNOWN ? of_cpus :
					MAX(of_cpus, hidden_share(where_it_ran_ns, (double)cpu_ns));
}

/* @worst_share is that of the recording whose gaps hid most. */
static const char *find_holes(const struct coverage *coverage, double worst_share,
			      const struct selection *selection)
{
	bool throttled = known(coverage->gaps[ZIBS_GAP_THROTTLE]);
	bool blind = worst_share > 1.0 / TOLERANCE;

	/* A perf.data may tell of throttling, but not of its length. */
	if (throttled && (blind || !known(coverage->gap_ns[ZIBS_GAP_THROTTLE])))
		return "sampling was throttled";
	if (known(coverage->lost) > coverage->samples / TOLERANCE)
		return "samples were lost";
	if (blind)
		return "sampling had gaps";
	return selection_complete(selection) ? NULL : "the recording is incomplete";
}

/* Return: the share that its gaps hid. */
static double add_input(struct coverage *coverage, const struct input *input, uint32_t event)
{
	const struct zibs_unit_totals *totals = &input->summary->totals[event];
	double hidden =
		coverage_hidden_share(input->summary, event, usage_read(input->reader).cpu_ns);

	coverage->hidden += hidden * (double)input->summary->samples[event];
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
	return hidden;
}

double coverage_missing_samples(const struct coverage *coverage)
{
	return (double)known(coverage->lost) + coverage->hidden;
}

void coverage_measure(struct coverage *coverage, const struct selection *selection, uint32_t event)
{
	const struct zibs_event *settings = &selection->events[event];
	double worst_share = 0;

	*coverage = (struct coverage){ .period = settings->period };
	for (size_t i = 0; i < selection->input_count; i++)
		worst_share = fmax(worst_share, add_input(coverage, &selection->inputs[i], event));
	if (zibs_event_is_filtered(settings))
		coverage->lacks |= NEEDS_NO_FILTER;
	if (!(settings->recording->cpu.ibs_caps & ZIBS_CAP_ZEN4))
		coverage->lacks |= NEEDS_ZEN4;
	if (zibs_field_applies(ZIBS_FIELD_LOAD, settings->kind) && !zibs_event_uses_ibs(settings))
		coverage->lacks |= NEEDS_IBS;
	if (settings->flags & (ZIBS_EVENT_PROBE | ZIBS_EVENT_PAYLOADS) && settings->period == 1)
		coverage->lacks |= NEEDS_CHANCE;
	coverage->holes = find_holes(coverage, worst_share, selection);
	coverage->too_fast = known(coverage->gaps[ZIBS_GAP_THROTTLE]) ||
			     known(coverage->lost_by[ZIBS_LOSS_RING_FULL]);
	/* The wall clock keeps the time of lost records, without a state. */
	if (coverage->holes && settings->kind != ZIBS_EVENT_WALL)
		coverage->lacks |= NEEDS_NO_HOLES;
}
