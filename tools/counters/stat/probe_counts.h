/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts the calls of probed functions in one run, each function as a region of its name. */
#ifndef ZIBS_STAT_PROBE_COUNTS_H
#define ZIBS_STAT_PROBE_COUNTS_H

#include "counters/stat/result.h"
#include "lib/sampler/target.h"

/* The events that only a probe's region has. */
#define PROBE_EVENTS "timed_calls,call_mean_ns,call_p50_ns,call_p99_ns,call_max_ns"

struct probe_counts_options {
	const struct stat_plan *plan;
	const GPtrArray *probes;
	const struct zibs_target *target; /* these three must outlive the counts */
	bool is_command;
	bool per_thread; /* each thread's calls get a region of their own too */
};

struct probe_counts;

/* Return: 0 or -errno. Free them after a failure too. */
int probe_counts_new(const struct probe_counts_options *options, struct probe_counts **ret,
		     struct zibs_error *err);
void probe_counts_free(struct probe_counts *counts);

void probe_counts_start(struct probe_counts *counts);
/* Poll when this is readable. */
int probe_counts_fd(const struct probe_counts *counts);
void probe_counts_poll(struct probe_counts *counts);
void probe_counts_stop(struct probe_counts *counts);
/* As region_counts_deliver(). It also adds to @result's durations. */
void probe_counts_deliver(struct probe_counts *counts, GPtrArray *parts,
			  struct stat_result *result);

#endif
