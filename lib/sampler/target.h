/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which tasks to sample, and on which CPUs. */
#ifndef ZIBS_TARGET_H
#define ZIBS_TARGET_H

#include "lib/sampler/cpuset.h"
#include "lib/sampler/tasks.h"

struct zibs_target {
	struct zibs_tasks pids; /* each with its threads and descendants */
	struct zibs_tasks tids;
	int cgroup_fd;		 /* or -1 */
	struct zibs_cpuset cpus; /* some may be offline */
	bool cpus_named;
	bool bound; /* its tasks are bound to @cpus, so no others need be watched */
	struct zibs_cpuset isolated; /* those that are not in @cpus for that reason */
};

/* Reads the pids, tids, cgroup and cpus of @opts. Release it after a failure too. */
int zibs_target_init(struct zibs_target *target, const struct zibs_sampler_opts *opts,
		     struct zibs_error *err);
void zibs_target_release(struct zibs_target *target);

static inline bool zibs_target_has_tasks(const struct zibs_target *target)
{
	return target->pids.count || target->tids.count;
}

/* The pids and their descendants, as of now. */
int zibs_target_trees(const struct zibs_target *target, struct zibs_tasks *processes);
/* Every process that has a thread in the target, as of now. */
int zibs_target_processes(const struct zibs_target *target, struct zibs_tasks *processes);
/* The online CPUs of the target, less the isolated ones where its tasks may not run now. */
int zibs_target_online_cpus(const struct zibs_target *target, struct zibs_cpuset *cpus);
/* Where its tasks may map what they run on the target's CPUs. */
void zibs_target_sideband_cpus(const struct zibs_target *target, struct zibs_cpuset *cpus);
void zibs_target_describe(const struct zibs_sampler_opts *opts, char *text, size_t size);

#endif
