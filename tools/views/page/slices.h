/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The selected stretch of time in equal slices: what ran in each, and the memory traffic. */
#ifndef ZIBS_SLICES_H
#define ZIBS_SLICES_H

#include "counters/bandwidth/bandwidth.h"
#include "query/stacks/calltree.h"

#define SLICES_MAX 200
#define SLICED_FUNCTIONS 8

/* Each of several recordings counts from its own start. */
struct time_grid {
	double start_ns;
	double step_ns;
	size_t count; /* 0 if the recordings have no times */
};

/* Fewer @samples get fewer slices, so that chance does not look like phases. */
struct time_grid time_grid_for(const struct selection *selection, uint64_t samples);

struct slice {
	struct call_weight weight;
	double timed; /* the periods of the samples that have a latency */
};

struct event_slices {
	/* The caller names the functions to keep apart; all others are added up after them. */
	struct code_names functions[SLICED_FUNCTIONS];
	size_t function_count;
	struct slice slices[SLICED_FUNCTIONS + 1][SLICES_MAX];
	uint32_t gaps[SLICES_MAX]; /* a bit for each enum zibs_gap_cause, on any CPU */
};

struct slices {
	struct time_grid grid;
	const struct selection *selection;
	struct event_slices events[]; /* by the event's index */
};

/* But for the grid and the functions, @slices starts as zeros. It is ready once @scan has run. */
void slices_collect(struct slices *slices, struct scan *scan);

/* Of the whole machine, by enum bandwidth_metric. What was not measured is NAN. */
struct traffic_slices {
	double gb_s[BANDWIDTH_TOTAL + 1][SLICES_MAX];
	double peak_gb_s;
};

/* @whole is shown the view of all slices together, unless no reading lies in them. */
int slices_fill_traffic(struct traffic_slices *traffic, const struct time_grid *grid,
			const struct input *input, bandwidth_result_fn whole, void *arg,
			struct zibs_error *err);

#endif
