/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts a plan's L3 and memory events, with the counters of `zibs bandwidth`. */
#ifndef ZIBS_STAT_TRAFFIC_H
#define ZIBS_STAT_TRAFFIC_H

#include "counters/stat/instance.h"
#include "lib/count/counters.h"

/* What cannot be had becomes a reason in the counts, so nothing here fails. */
struct stat_traffic {
	const struct stat_plan *plan;
	struct zibs_counters *counters; /* NULL if they are not needed, or not to be had */
	const char *no_l3;
	const char *no_memory;
	uint64_t tick_ns;
	struct zibs_reading sums[STAT_SINCES];
};

/* @interval_ns is 0 without intervals. */
void stat_traffic_open(struct stat_traffic *traffic, const struct stat_plan *plan,
		       uint64_t interval_ns);
void stat_traffic_release(struct stat_traffic *traffic);
void stat_traffic_start(struct stat_traffic *traffic);
/* Polls readable when stat_traffic_drain() has work; -1 if it never will. */
int stat_traffic_fd(const struct stat_traffic *traffic);
void stat_traffic_drain(struct stat_traffic *traffic);
/* Takes in the readings up to now, which is the end of an interval or, with @last, of the run. */
void stat_traffic_read(struct stat_traffic *traffic, bool last);
void stat_traffic_mark(struct stat_traffic *traffic);
void stat_traffic_add(const struct stat_traffic *traffic, enum stat_since since,
		      struct stat_part *part);
bool stat_traffic_is_approximate(const struct stat_traffic *traffic);

#endif
