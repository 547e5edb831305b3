/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs `zibs stat` from names to figures on a described machine, with the counts that a test gives.
 */
#ifndef ZIBS_TEST_STAT_BENCH_H
#define ZIBS_TEST_STAT_BENCH_H

#include "counters/stat/result.h"

/* Generation 0 is any other CPU. */
#define ZEN_PMU(generation) zibs_pmu_of(&(struct zibs_cpu){ .zen = (generation) })
#define ZEN(generation, free) ((struct stat_caps){ ZEN_PMU(generation), (free) })

struct bench {
	struct stat_caps caps;
	struct stat_catalog catalog;
	struct stat_plan plan;
	struct stat_result result;
};

/* What @event would count in the whole run. */
typedef double (*bench_count_fn)(const struct stat_plan *plan, const struct stat_event *event,
				 const void *arg);

/* Leaves the plan empty, and open. */
void bench_begin(struct bench *bench, struct stat_caps caps);
/* Begins, and plans @metrics, or the plain run if that is NULL. */
void bench_plan(struct bench *bench, struct stat_caps caps, const char *metrics);
void bench_end(struct bench *bench);
/*
 * The core groups share the time evenly. In the n-th one's turn, everything goes 1 + n * @drift
 * times as fast.
 */
void bench_run(struct bench *bench, bench_count_fn count, const void *arg, double drift);
const struct stat_figure *bench_figure(const struct bench *bench, const char *name);

#endif
