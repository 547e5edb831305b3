/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Opens the instances of a plan's event groups that a target needs, and assigns each to the socket,
 * core or thread that it counts for.
 */
#ifndef ZIBS_STAT_INSTANCES_H
#define ZIBS_STAT_INSTANCES_H

#include "counters/stat/instance.h"
#include "lib/sampler/target.h"

struct stat_instances {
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
int stat_instances_open(struct stat_instances *instances, const struct zibs_sampler_opts *aim,
			struct zibs_error *err);
void stat_instances_release(struct stat_instances *instances);
void stat_instances_start(struct stat_instances *instances);
void stat_instances_read(struct stat_instances *instances);
void stat_instances_mark(struct stat_instances *instances, enum stat_since since);
/* Split by thread: takes up the new threads, and lets go of those that ended. */
int stat_instances_follow(struct stat_instances *instances, struct zibs_error *err);
/* The share of the target's CPU time that the threads which were found account for; NAN if unknown.
 */
double stat_instances_coverage(const struct stat_instances *instances);
/* Unless they are split or bound to CPUs: the CPU time that they have seen; NAN if unknown. */
double stat_instances_task_ns(const struct stat_instances *instances);

#endif
