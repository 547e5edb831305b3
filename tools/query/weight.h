/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What some samples stand for: their number, their periods, their latency and their time. */
#ifndef ZIBS_WEIGHT_H
#define ZIBS_WEIGHT_H

#include "lib/decode/event_kinds.h"
#include "query/selection.h"

enum weight {
	WEIGHT_SAMPLES,
	WEIGHT_PERIOD, /* ops, cycles, fetches or time */
	WEIGHT_LATENCY,
	WEIGHT_TIME, /* by the timer beside the event */
	WEIGHTS,
};

struct call_weight {
	uint64_t samples;
	double ops;	/* the sum of their periods (1 if unknown): ops, fetches or nanoseconds */
	double latency; /* the sum of each one's period times its latency */
	double time;	/* in nanoseconds, by the timer beside them, which adds to nothing else */
};

/* The same as the sums of a histogram's bin. */
enum {
	SUM_SAMPLES,
	SUM_PERIODS,
	SUM_LATENCY,
	SUM_TIME,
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
	sums[SUM_TIME] = 0;
	return timed;
}

/* The same for a collector that gets the timer's samples too. */
static inline void weigh_selected(const struct selection *selection,
				  const struct zibs_sample *sample, double *sums)
{
	if (!selection_is_timer(selection, sample)) {
		weigh_sample(sample, sums);
		return;
	}
	memset(sums, 0, WEIGHT_SUMS * sizeof(*sums));
	sums[SUM_TIME] = sample_weight(sample);
}

static inline void call_weight_add_sums(struct call_weight *into, const double *sums)
{
	into->samples += (uint64_t)sums[SUM_SAMPLES];
	into->ops += sums[SUM_PERIODS];
	into->latency += sums[SUM_LATENCY];
	into->time += sums[SUM_TIME];
}

static inline void call_weight_add(struct call_weight *into, const struct call_weight *from)
{
	into->samples += from->samples;
	into->ops += from->ops;
	into->latency += from->latency;
	into->time += from->time;
}

/* A timer that is an event of its own has its time in its periods. */
static inline enum weight time_weight(const struct zibs_event *event)
{
	return event->kind == ZIBS_EVENT_TIMER ? WEIGHT_PERIOD : WEIGHT_TIME;
}

static inline bool call_weight_is_some(const struct call_weight *weight)
{
	return weight->samples || weight->time > 0;
}

static inline double weight_in(const struct call_weight *stack, enum weight weight)
{
	switch (weight) {
	case WEIGHT_SAMPLES:
		return (double)stack->samples;
	case WEIGHT_LATENCY:
		return stack->latency;
	case WEIGHT_TIME:
		return stack->time;
	default:
		return stack->ops;
	}
}

#endif
