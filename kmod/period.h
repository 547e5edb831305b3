/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Steering a period towards a rate, without biasing the samples. Tests include this file too.
 *
 * A sample stands for the period in force when it is taken. That is fair only if every op has a
 * chance of one in that period. Changing the period at each sample breaks this: where fast code
 * gives way to slow, the slow code gets a whole long period for the part of one that it ran. So the
 * period changes seldom, and after a change the count starts from a random point. It is shortened
 * only by the clock. A burst of samples lengthens it at once, which errs by at most the old, short
 * period.
 *
 * Times here stand still while the unit does not count.
 */
#ifndef ZIBS_PERIOD_H
#define ZIBS_PERIOD_H

#include <linux/zibs.h>

/* What a record's 32 bits hold. */
#define ZIBS_STEERED_PERIOD_MAX 0xfffffff0ULL
/* The clock judges the rate once so many samples were due. */
#define ZIBS_WINDOW_SAMPLES 4
#define ZIBS_BURST_SAMPLES 8
#define ZIBS_BURST_GROWTH_MAX 64

struct zibs_period {
	/* A period that the hardware's counter cannot hold is run as several equal laps. */
	__u32 lap;
	__u32 laps;
	__u32 least; /* that steering may choose */
	__u32 longest_lap;
	__u64 interval_ns; /* the goal; 0 keeps the period fixed */

	__u32 window_samples;
	__u32 burst_samples;
	__u64 window_ns; /* when each of those counts began */
	__u64 burst_ns;
};

static inline __u32 zibs_period_length(const struct zibs_period *period)
{
	return period->lap * period->laps;
}

static inline __u32 zibs_period_clamp(const struct zibs_period *period, __u64 length)
{
	if (length > ZIBS_STEERED_PERIOD_MAX)
		return ZIBS_STEERED_PERIOD_MAX;
	return length < period->least ? period->least : length;
}

static inline void zibs_period_set(struct zibs_period *period, __u32 length, __u64 now_ns)
{
	period->laps = (length - 1) / period->longest_lap + 1;
	period->lap = length / period->laps / ZIBS_PERIOD_STEP * ZIBS_PERIOD_STEP;
	period->window_samples = 0;
	period->burst_samples = 0;
	period->window_ns = now_ns;
	period->burst_ns = now_ns;
}

/* After each sample. Return: a longer period if they come twice too fast, or else 0. */
static inline __u32 zibs_period_after_sample(struct zibs_period *period, __u64 now_ns)
{
	__u64 due_ns = ZIBS_BURST_SAMPLES * period->interval_ns, took_ns;

	period->window_samples++;
	if (++period->burst_samples < ZIBS_BURST_SAMPLES)
		return 0;
	took_ns = now_ns - period->burst_ns;
	period->burst_samples = 0;
	period->burst_ns = now_ns;
	if (took_ns >= due_ns / 2)
		return 0;
	if (took_ns < due_ns / ZIBS_BURST_GROWTH_MAX)
		took_ns = due_ns / ZIBS_BURST_GROWTH_MAX;
	return zibs_period_clamp(period, zibs_period_length(period) * (16 * due_ns / took_ns) / 16);
}

/* From a timer. Return: a period that suits the recent samples better, or else 0. */
static inline __u32 zibs_period_review(struct zibs_period *period, __u64 now_ns)
{
	__s64 took_ns = now_ns - period->window_ns;
	__u64 seen_x16 = 16ULL * period->window_samples, due_x16, length;

	if (took_ns < (__s64)(ZIBS_WINDOW_SAMPLES * period->interval_ns))
		return 0;
	due_x16 = 16 * (__u64)took_ns / period->interval_ns;
	period->window_samples = 0;
	period->window_ns = now_ns;
	/* Where the window's ends fall makes a difference of one sample. */
	if (seen_x16 + 16 >= due_x16 * 15 / 16 && seen_x16 <= due_x16 * 17 / 16 + 16)
		return 0;
	length = zibs_period_clamp(period, zibs_period_length(period) * (seen_x16 ?: 8) / due_x16);
	return length == zibs_period_length(period) ? 0 : length;
}

#endif
