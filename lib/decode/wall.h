/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A sample of ZIBS_EVENT_WALL is an interval that a thread spent in one state. Its time is the
 * interval's start, and its period the nanoseconds that it stands for. Those exceed its own
 * duration where it also stands for like waits whose stacks were not sampled. The periods of a
 * thread add up to its life.
 *
 * Its ip is where the thread left user code. Recordings store the values of these enumerations.
 */
#ifndef ZIBS_DECODE_WALL_H
#define ZIBS_DECODE_WALL_H

#include "lib/recording.h"

/* Among the event's flags: what the recorder had to do without. */
#define ZIBS_WALL_POLLED (1U << 20)   /* a stack at each switch, so it read them from /proc */
#define ZIBS_WALL_UNTRACED (1U << 21) /* sched_waking, so wakers and queue delays are estimates */

/* What regs[] holds. Any but the duration may be absent. */
enum zibs_wall_reg {
	ZIBS_WALL_STATE, /* absent where the records of switches were lost */
	ZIBS_WALL_KIND,	 /* only of a stack without kernel frames, which would tell */
	ZIBS_WALL_FUTEX, /* the address that it waited on, if this is a futex call */
	ZIBS_WALL_WAITS, /* how many waits ended in the time that it stands for */
	ZIBS_WALL_DURATION,
	ZIBS_WALL_WAKER_PID,
	ZIBS_WALL_WAKER_TID,
	ZIBS_WALL_WAKER_SOURCE,
};

enum zibs_thread_state {
	ZIBS_STATE_RUNNING,
	ZIBS_STATE_RUNNABLE,
	ZIBS_STATE_BLOCKED,
	ZIBS_STATE_UNKNOWN, /* never stored */
};

enum zibs_wait_kind {
	ZIBS_WAIT_OTHER,
	ZIBS_WAIT_FUTEX,
	ZIBS_WAIT_LOCK,
	ZIBS_WAIT_CONDITION,
	ZIBS_WAIT_JOIN,
	ZIBS_WAIT_DISK,
	ZIBS_WAIT_NETWORK,
	ZIBS_WAIT_PIPE,
	ZIBS_WAIT_SLEEP,
	ZIBS_WAIT_PAGE_FAULT,
	ZIBS_WAIT_POLL,
	ZIBS_WAIT_KINDS,
};

enum zibs_waker_source {
	ZIBS_WAKER_NONE,
	ZIBS_WAKER_TRACED,    /* the kernel said which thread it was */
	ZIBS_WAKER_INTERRUPT, /* the kernel said that it was no thread */
	ZIBS_WAKER_INFERRED,  /* from which thread ran just before the wait ended */
};

/* Return: whether @sample is of the wall clock and has that register. */
static inline bool zibs_wall_get(const struct zibs_sample *sample, enum zibs_wall_reg reg,
				 uint64_t *value)
{
	if (sample->event->kind != ZIBS_EVENT_WALL || !(sample->reg_mask >> reg & 1))
		return false;
	*value = sample->regs[reg];
	return true;
}

static inline void zibs_wall_set(struct zibs_sample *sample, enum zibs_wall_reg reg, uint64_t value)
{
	sample->reg_mask |= 1U << reg;
	sample->regs[reg] = value;
}

/* Other events sample only threads that run. */
static inline enum zibs_thread_state zibs_sample_state(const struct zibs_sample *sample)
{
	uint64_t state = ZIBS_STATE_UNKNOWN;

	if (sample->event->kind != ZIBS_EVENT_WALL)
		return ZIBS_STATE_RUNNING;
	zibs_wall_get(sample, ZIBS_WALL_STATE, &state);
	return state < ZIBS_STATE_UNKNOWN ? state : ZIBS_STATE_UNKNOWN;
}

#endif
