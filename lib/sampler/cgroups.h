/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A cgroup (v2) together with those below it. Functions that fill a set return 0 or -ENOMEM. */
#ifndef ZIBS_CGROUPS_H
#define ZIBS_CGROUPS_H

#include <limits.h>
#include <zibs.h>

#include "lib/sampler/tasks.h"

/* @name is a full path, or one below the mount. Return: a descriptor, or -errno. */
int zibs_cgroup_open(const char *name, struct zibs_error *err);
/* For when perf_event_open answers ENOENT to an event on this cgroup. */
int zibs_cgroup_fail_without_perf(int cgroup_fd, struct zibs_error *err);
/* Its path from the root of the hierarchy, with a slash at the end; "" if that is not mounted. */
void zibs_cgroup_kernel_path(int cgroup_fd, char path[PATH_MAX]);
int zibs_cgroup_add_processes(int cgroup_fd, struct zibs_tasks *processes);

/* The ids that PERF_SAMPLE_CGROUP gives. All zero is empty; free() the array. */
struct zibs_cgroup_ids {
	uint64_t *ids;
	size_t count;
	size_t capacity;
};

int zibs_cgroup_ids_add(struct zibs_cgroup_ids *set, uint64_t id);
void zibs_cgroup_ids_sort(struct zibs_cgroup_ids *set);
/* Adds those that exist now, and sorts the set, as the next function needs it. */
int zibs_cgroup_read_ids(int cgroup_fd, struct zibs_cgroup_ids *set);
bool zibs_cgroup_ids_has(const struct zibs_cgroup_ids *set, uint64_t id);

#endif
