// SPDX-License-Identifier: LGPL-2.1-or-later
#include <sys/param.h>

#include "lib/sampler/wait_strata.h"
#include "lib/sampler/wakers.h"
#include "lib/stack.h"
#include "lib/util.h"

/* Each class of lengths reaches four times as far as the last. Past 67 ms, a wait stands alone. */
#define FIRST_CLASS_NS 16384
#define LENGTH_CLASSES 7
#define POLLED_FAIRLY_CLASS 4 /* from 1 ms on, a wait outlasts a reading of /proc */

/* What some waits add up to. */
struct wait_sum {
	uint64_t blocked_ns;
	uint64_t runnable_ns;
	uint64_t count;
};

struct stratum {
	/* The last wait that had a stack, which it owns; or else any wait, without one. */
	struct zibs_wait example;
	struct wait_sum owed; /* is in no sample yet; it counts the waits since the example */
	uint64_t since_ns;    /* when the first of those began */
	uint64_t last_ns;     /* and the latest */
};

struct zibs_strata {
	struct stratum all[2][LENGTH_CLASSES]; /* by whether the thread was preempted */
};

static struct wait_sum sum_of(const struct zibs_wait *wait)
{
	return (struct wait_sum){ wait->blocked_ns, wait->runnable_ns,
				  wait->sample.regs[ZIBS_WALL_WAITS] };
}

static size_t length_class(uint64_t duration_ns)
{
	size_t index = 0;

	for (uint64_t end_ns = FIRST_CLASS_NS; index < LENGTH_CLASSES && duration_ns >= end_ns;
	     end_ns *= 4)
		index++;
	return index;
}

static int pour_part(struct zibs_sample sample, enum zibs_thread_state state, uint64_t duration_ns,
		     uint64_t period_ns, const struct zibs_sink *sink)
{
	sample.period = period_ns;
	zibs_wall_set(&sample, ZIBS_WALL_STATE, state);
	zibs_wall_set(&sample, ZIBS_WALL_DURATION, MIN(duration_ns, period_ns));
	return period_ns ? sink->sample(&sample, sink->arg) : 0;
}

/* Pours @wait as standing for @sum. */
static int pour(const struct zibs_wait *wait, struct wait_sum sum, const struct zibs_sink *sink)
{
	struct zibs_sample blocked = wait->sample, runnable;

	zibs_wall_set(&blocked, ZIBS_WALL_WAITS, sum.count);
	runnable = blocked;
	runnable.time_ns += wait->blocked_ns;
	zibs_wakeup_clear(&runnable);
	return pour_part(blocked, ZIBS_STATE_BLOCKED, wait->blocked_ns, sum.blocked_ns, sink) ?:
		       pour_part(runnable, ZIBS_STATE_RUNNABLE, wait->runnable_ns, sum.runnable_ns,
				 sink);
}

static void forget_example(struct stratum *stratum)
{
	free((void *)stratum->example.sample.stack);
	stratum->example = (struct zibs_wait){ 0 };
}

static void skip(struct stratum *stratum, const struct zibs_wait *wait)
{
	if (!stratum->example.sample.event)
		stratum->example = *wait;
	if (!stratum->owed.count)
		stratum->since_ns = wait->sample.time_ns;
	stratum->owed.blocked_ns += wait->blocked_ns;
	stratum->owed.runnable_ns += wait->runnable_ns;
	stratum->owed.count++;
}

/*
 * One switch in so many is drawn, whatever its length. So the wait stands for the skipped ones at
 * its own length, and the longer of two call sites gets more. What is left over goes to later
 * waits.
 */
static struct wait_sum take_share(struct wait_sum *owed, const struct zibs_wait *wait)
{
	double due_ns = (double)(wait->blocked_ns + wait->runnable_ns) * (double)owed->count;
	double owed_ns = (double)(owed->blocked_ns + owed->runnable_ns);
	struct wait_sum share = *owed;

	if (!wait->polled && due_ns < owed_ns) {
		share.blocked_ns = (uint64_t)((double)owed->blocked_ns * due_ns / owed_ns);
		share.runnable_ns = (uint64_t)((double)owed->runnable_ns * due_ns / owed_ns);
	}
	*owed = (struct wait_sum){ owed->blocked_ns - share.blocked_ns,
				   owed->runnable_ns - share.runnable_ns, 0 };
	return share;
}

static int pour_drawn(struct stratum *stratum, const struct zibs_wait *wait,
		      const struct zibs_sink *sink)
{
	struct wait_sum share = take_share(&stratum->owed, wait), own = sum_of(wait);

	forget_example(stratum);
	stratum->example = *wait;
	stratum->example.sample.stack = zibs_stack_duplicate(wait->sample.stack);
	if (!stratum->example.sample.stack)
		return -ENOMEM;
	stratum->since_ns = wait->sample.time_ns;
	return pour(wait,
		    (struct wait_sum){ own.blocked_ns + share.blocked_ns,
				       own.runnable_ns + share.runnable_ns,
				       own.count + share.count },
		    sink);
}

int zibs_strata_add(struct zibs_strata **strata, const struct zibs_wait *wait,
		    const struct zibs_sink *sink)
{
	size_t length = length_class(wait->blocked_ns + wait->runnable_ns);
	struct stratum *stratum;

	if (length == LENGTH_CLASSES || (wait->sample.stack && !*strata))
		return pour(wait, sum_of(wait), sink);
	if (!*strata)
		*strata = calloc(1, sizeof(**strata));
	if (!*strata)
		return -ENOMEM;
	stratum = &(*strata)->all[wait->preempted][length];
	stratum->last_ns = wait->sample.time_ns;
	if (!wait->sample.stack) {
		skip(stratum, wait);
		return 0;
	}
	/* Of short waits /proc finds only the longest, which thus cannot stand for the others. */
	if (!stratum->example.sample.event || (wait->polled && length < POLLED_FAIRLY_CLASS))
		return pour(wait, sum_of(wait), sink);
	return pour_drawn(stratum, wait, sink);
}

/* An example stays for as long as it is of use, since a rare kind of wait is seldom drawn. */
static int flush_stratum(struct stratum *stratum, uint64_t before_ns, const struct zibs_sink *sink)
{
	struct wait_sum owed = stratum->owed;

	if (!stratum->example.sample.event || stratum->since_ns >= before_ns)
		return 0;
	if (!owed.blocked_ns && !owed.runnable_ns) {
		forget_example(stratum);
		return 0;
	}
	stratum->owed = (struct wait_sum){ 0 };
	stratum->example.sample.time_ns = stratum->since_ns = stratum->last_ns;
	return pour(&stratum->example, owed, sink);
}

int zibs_strata_flush(struct zibs_strata *strata, uint64_t before_ns, const struct zibs_sink *sink)
{
	int ret = 0;

	for (size_t i = 0; strata && !ret && i < LENGTH_CLASSES; i++)
		ret = flush_stratum(&strata->all[false][i], before_ns, sink) ?:
			      flush_stratum(&strata->all[true][i], before_ns, sink);
	return ret;
}

void zibs_strata_destroy(struct zibs_strata *strata)
{
	for (size_t i = 0; strata && i < LENGTH_CLASSES; i++) {
		forget_example(&strata->all[false][i]);
		forget_example(&strata->all[true][i]);
	}
	free(strata);
}
