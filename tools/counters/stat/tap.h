/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One group of a plan, counting through perf on one task or CPU. */
#ifndef ZIBS_STAT_TAP_H
#define ZIBS_STAT_TAP_H

#include "counters/stat/result.h"

/* Where a stretch of time begins. */
enum stat_since {
	STAT_SINCE_START,
	STAT_SINCE_INTERVAL,
	STAT_SINCES,
};

struct stat_tap {
	const struct stat_group *group; /* NULL for a clock, which counts only time */
	struct zibs_perf_group perf[2]; /* a hybrid CPU has a PMU for each kind of core */
	/* On one CPU, perf takes a task's time elsewhere for turns that it missed. This knows
	 * better. */
	const struct stat_tap *clock;
	struct stat_place *place; /* NULL if it belongs to the total alone */
	struct zibs_perf_counts now;
	struct zibs_perf_counts marks[STAT_SINCES];
	bool failed; /* to start */
	bool unread; /* perf gave nothing at the last read */
};

/* Opens it, disabled. Return: 0 or -errno. */
int stat_tap_open(const struct stat_machine *machine, const struct stat_group *group,
		  struct zibs_perf_aim aim, struct stat_tap **tap);
/* What it has counted stays. */
void stat_tap_close(struct stat_tap *tap);
void stat_tap_free(void *tap);
void stat_tap_enable(struct stat_tap *tap);
void stat_tap_read(struct stat_tap *tap);
/* These two go up to the last read. */
uint64_t stat_tap_running_ns(const struct stat_tap *tap, enum stat_since since);
void stat_tap_add(const struct stat_tap *tap, enum stat_since since, struct stat_part *part);

#endif
