/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The time and the ops of each function. Findings are ranked by the time of their code. */
#ifndef ZIBS_FINDINGS_TIMES_H
#define ZIBS_FINDINGS_TIMES_H

#include "query/scan.h"

struct code_time {
	double ns;
	double ops;
	uint64_t op_samples;
};

struct code_times {
	const struct selection *run;
	struct map functions; /* symbol, dso -> struct code_time */
	double ns;	      /* of the whole run */
	uint64_t timer_samples;
};

/* Of the samples of @run, which may be more than @scan selects. It does nothing without a timer. */
void code_times_collect(struct code_times *times, struct scan *scan, const struct selection *run);
void code_times_release(struct code_times *times);

struct code_time code_time_of(const struct code_times *times, const struct code_names *code);
/* Return: its part of the run's time, from 0 to 1; NAN without a timer, or with few samples of it.
 */
double code_time_share(const struct code_times *times, const struct code_names *code);
/* Whether some function has @share of the time, but under @samples of IBS Op to explain that. */
bool code_times_any_unexplained(const struct code_times *times, double share, uint64_t samples);

#endif
