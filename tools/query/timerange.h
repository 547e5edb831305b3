/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Parses the range of `--time A,B`, and turns it into timestamps of a recording. */
#ifndef ZIBS_TIMERANGE_H
#define ZIBS_TIMERANGE_H

#include "lib/recording.h"

struct time_bound {
	enum {
		TIME_OPEN,
		TIME_NS,
		TIME_PERCENT,
	} unit;
	long double value;
};

/* As typed. Zeros mean the whole recording. */
struct time_range {
	struct time_bound from;
	struct time_bound to;
};

/* On a recording's clock: from @first_ns to @last_ns, both included. */
struct time_span {
	uint64_t first_ns;
	uint64_t last_ns;
};

bool time_range_parse(const char *text, struct time_range *range);
/* Return: false if the range lies outside the run. */
bool time_range_resolve(const struct time_range *range, const struct zibs_run_totals *run,
			struct time_span *span);

static inline uint64_t run_length_ns(const struct zibs_run_totals *run)
{
	return run->end_ns > run->start_ns ? run->end_ns - run->start_ns : 0;
}

static inline bool time_span_is_all(const struct time_span *span)
{
	return !span->first_ns && span->last_ns == UINT64_MAX;
}

static inline bool time_span_holds(const struct time_span *span, const struct zibs_sample *sample)
{
	return sample->time_ns >= span->first_ns && sample->time_ns <= span->last_ns;
}

#endif
