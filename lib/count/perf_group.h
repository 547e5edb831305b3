/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Opens and reads a perf group: events of one PMU that get their counters together. */
#ifndef ZIBS_PERF_GROUP_H
#define ZIBS_PERF_GROUP_H

#include <zibs.h>

#include "lib/perf_abi.h"

#define ZIBS_GROUP_EVENTS_MAX 8

/* Bits of zibs_perf_code.exclude. */
#define ZIBS_EXCLUDE_USER (1U << 0)
#define ZIBS_EXCLUDE_KERNEL (1U << 1)
#define ZIBS_EXCLUDE_HOST (1U << 2)
#define ZIBS_EXCLUDE_GUEST (1U << 3)

/* An event as perf knows it. It has no padding, so memcmp() compares two. */
struct zibs_perf_code {
	uint32_t type;
	uint32_t exclude;
	uint64_t config[3];
};

struct zibs_perf_aim {
	int pid;	   /* -1 for every task; with @cgroup, a descriptor of its directory */
	int cpu;	   /* -1 for any */
	uint32_t box_type; /* for the caller: which of several like PMUs is meant, or 0 */
	bool cgroup;
	bool inherit;
	bool on_exec; /* it enables itself when the task runs a program */
	bool pinned;
};

struct zibs_perf_group {
	struct zibs_perf_aim aim;
	size_t count;
	struct zibs_perf_code codes[ZIBS_GROUP_EVENTS_MAX];

	int fds[ZIBS_GROUP_EVENTS_MAX];
	size_t opened;
};

/* Since the group was opened, laid out as perf gives it. */
struct zibs_perf_counts {
	uint64_t count;
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint64_t values[ZIBS_GROUP_EVENTS_MAX];
};

/* What a counting event of @code is opened with. */
struct perf_event_attr zibs_perf_code_attr(const struct zibs_perf_code *code);

/* Opens it, disabled. Close it after a failure too. Return, of both: 0 or -errno. */
int zibs_perf_group_open(struct zibs_perf_group *group);
int zibs_perf_group_enable(const struct zibs_perf_group *group);
void zibs_perf_group_close(struct zibs_perf_group *group);
/* Return: whether perf gave anything; if not, @counts is left alone. */
bool zibs_perf_group_read(const struct zibs_perf_group *group, struct zibs_perf_counts *counts);

#endif
