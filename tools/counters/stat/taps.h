/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Every tap of a run: where the groups are opened for a target, and which place each counts for. */
#ifndef ZIBS_STAT_TAPS_H
#define ZIBS_STAT_TAPS_H

#include "counters/stat/tap.h"
#include "record/target.h"

struct stat_taps {
	/* For the caller to set. */
	const struct stat_plan *plan;
	enum stat_scope split;
	bool no_core; /* the regions have those counters */
	bool on_exec; /* the target is a command that counts from its exec */

	struct zibs_target target;
	struct zibs_cpuset cpus;
	struct zibs_topology topology;
	GPtrArray *all;
	GHashTable *places;	 /* by the number of the socket, core or thread */
	GPtrArray *totals;	 /* split by thread: clocks that see every thread, found or not */
	struct zibs_tasks found; /* those threads */
	bool started;
};

/* Release it after a failure too. */
int stat_taps_open(struct stat_taps *taps, const struct zibs_sampler_opts *aim,
		   struct zibs_error *err);
void stat_taps_release(struct stat_taps *taps);
void stat_taps_start(struct stat_taps *taps);
void stat_taps_read(struct stat_taps *taps);
void stat_taps_mark(struct stat_taps *taps, enum stat_since since);
/* Split by thread: takes up the new threads, and lets go of those that ended. */
int stat_taps_follow(struct stat_taps *taps, struct zibs_error *err);
/* The share of the target's CPU time that the threads which were found account for; NAN if unknown.
 */
double stat_taps_coverage(const struct stat_taps *taps);
/* Unless they are split or bound to CPUs: the CPU time that they have seen; NAN if unknown. */
double stat_taps_task_ns(const struct stat_taps *taps);

#endif
