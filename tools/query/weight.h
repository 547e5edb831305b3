/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What some samples stand for: their number, their periods and their latency. */
#ifndef ZIBS_WEIGHT_H
#define ZIBS_WEIGHT_H

#include "lib/decode/event_kinds.h"
#include "query/field.h"

struct call_weight {
	uint64_t samples;
	double ops;	/* the sum of their periods (1 if unknown): ops, fetches or nanoseconds */
	double latency; /* the sum of each one's period times its latency */
};

/* The same as the sums of a histogram's bin. */
enum {
	SUM_SAMPLES,
	SUM_PERIODS,
	SUM_LATENCY,
	WEIGHT_SUMS
};

/* Return: whether the sample has a latency. */
static inline bool weigh_sample(const struct zibs_sample *sample, double *sums)
{
	uint64_t latency = 0;
	bool timed = zibs_sample_latency(sample, &latency);

	sums[SUM_SAMPLES] = 1;
	sums[SUM_PERIODS] = sample_weight(sample);
	sums[SUM_LATENCY] = sample_weight(sample) * (double)latency;
	return timed;
}

static inline void call_weight_add_sums(struct call_weight *into, const double *sums)
{
	into->samples += (uint64_t)sums[SUM_SAMPLES];
	into->ops += sums[SUM_PERIODS];
	into->latency += sums[SUM_LATENCY];
}

static inline void call_weight_add(struct call_weight *into, const struct call_weight *from)
{
	into->samples += from->samples;
	into->ops += from->ops;
	into->latency += from->latency;
}

static inline double call_weight_by(const struct call_weight *weight, bool latency)
{
	return latency ? weight->latency : weight->ops;
}

#endif
