/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An instance of an event group: the group opened through perf for one task or one CPU. */
#ifndef ZIBS_STAT_INSTANCE_H
#define ZIBS_STAT_INSTANCE_H

#include "counters/stat/result.h"

/* Where a stretch of time begins. */
enum stat_since {
	STAT_SINCE_START,
	STAT_SINCE_INTERVAL,
	STAT_SINCES,
};

struct stat_instance {
	const struct stat_group *group; /* NULL for a clock, which counts only time */
	struct zibs_perf_group perf[2]; /* a hybrid CPU has a PMU for each kind of core */
	/* On one CPU, perf takes a task's time elsewhere for turns that it missed. This knows
	 * better. */
	const struct stat_instance *clock;
	struct stat_place *place; /* NULL if it belongs to the total alone */
	struct zibs_perf_counts now;
	struct zibs_perf_counts marks[STAT_SINCES];
	bool failed; /* to start */
	bool unread; /* perf gave nothing at the last read */
};

/* Opens it, disabled. Return: 0 or -errno. */
int stat_instance_open(const struct stat_caps *caps, const struct stat_group *group,
		       struct zibs_perf_aim aim, struct stat_instance **instance);
/* What it has counted stays. */
void stat_instance_close(struct stat_instance *instance);
void stat_instance_free(void *instance);
void stat_instance_enable(struct stat_instance *instance);
void stat_instance_read(struct stat_instance *instance);
/* These two go up to the last read. */
uint64_t stat_instance_running_ns(const struct stat_instance *instance, enum stat_since since);
void stat_instance_add(const struct stat_instance *instance, enum stat_since since,
		       struct stat_part *part);

#endif
