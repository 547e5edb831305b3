// SPDX-License-Identifier: LGPL-2.1-or-later
#include <sys/param.h>

#include "lib/sampler/wait_strata.h"
#include "lib/stack.h"
#include "lib/util.h"

/* Each class of lengths reaches four times as far as the last. Past 67 ms, a wait stands alone. */
#define FIRST_CLASS_NS 16384
#define LENGTH_CLASSES 7

struct stratum {
	/* The last wait that had a stack, which it owns; or else any wait, without one. */
	struct zibs_sample example;
	uint64_t owed_ns;     /* the time that is in no sample yet */
	uint64_t skipped;     /* the waits without a stack since the last with one */
	uint64_t since_ns;    /* when the first of those began */
	uint64_t last_ns;     /* when the latest wait began */
	uint64_t duration_ns; /* and how long it was */
};

struct zibs_strata {
	struct stratum all[2 * LENGTH_CLASSES]; /* the runnable, then the blocked */
};

static size_t length_class(uint64_t duration_ns)
{
	size_t class = 0;

	for (uint64_t end_ns = FIRST_CLASS_NS; class < LENGTH_CLASSES && duration_ns >= end_ns;
	     end_ns *= 4)
		class ++;
	return class;
}

static void forget_example(struct stratum *stratum)
{
	free((void *)stratum->example.stack);
	stratum->example = (struct zibs_sample){ 0 };
}

static void skip(struct stratum *stratum, const struct zibs_sample *wait)
{
	if (!stratum->example.event)
		stratum->example = *wait;
	if (!stratum->skipped++)
		stratum->since_ns = wait->time_ns;
	stratum->owed_ns += wait->period;
}

/*
 * A wait that was drawn by count stands for the skipped ones at its own length, so that the longer
 * of two call sites gets more. What that leaves over goes to later waits.
 */
static int pour_drawn(struct stratum *stratum, struct zibs_sample wait, enum zibs_draw draw,
		      const struct zibs_sink *sink)
{
	uint64_t share_ns = stratum->owed_ns;

	forget_example(stratum);
	stratum->example = wait;
	stratum->example.stack = zibs_stack_duplicate(wait.stack);
	if (!stratum->example.stack)
		return -ENOMEM;
	if (draw == ZIBS_DRAWN_BY_COUNT)
		share_ns = MIN(share_ns, wait.period * stratum->skipped);
	wait.period += share_ns;
	wait.regs[ZIBS_WALL_WAITS] += stratum->skipped;
	stratum->owed_ns -= share_ns;
	stratum->skipped = 0;
	stratum->since_ns = wait.time_ns;
	return sink->sample(&wait, sink->arg);
}

int zibs_strata_add(struct zibs_strata **strata, const struct zibs_sample *wait,
		    enum zibs_draw draw, const struct zibs_sink *sink)
{
	size_t class = length_class(wait->period);
	struct stratum *stratum;

	if (class == LENGTH_CLASSES || (wait->stack && !*strata))
		return sink->sample(wait, sink->arg);
	if (!*strata)
		*strata = calloc(1, sizeof(**strata));
	if (!*strata)
		return -ENOMEM;
	if (zibs_sample_state(wait) == ZIBS_STATE_BLOCKED)
		class += LENGTH_CLASSES;
	stratum = &(*strata)->all[class];
	stratum->last_ns = wait->time_ns;
	stratum->duration_ns = wait->period;
	if (!wait->stack) {
		skip(stratum, wait);
		return 0;
	}
	if (!stratum->example.event)
		return sink->sample(wait, sink->arg);
	return pour_drawn(stratum, *wait, draw, sink);
}

/* An example stays for one more round if it is of use, since a rare kind of wait is seldom drawn.
 */
static int flush_stratum(struct stratum *stratum, const struct zibs_sink *sink)
{
	struct zibs_sample rest = stratum->example;

	if (!stratum->owed_ns) {
		forget_example(stratum);
		return 0;
	}
	rest.time_ns = stratum->last_ns;
	rest.period = stratum->owed_ns;
	rest.regs[ZIBS_WALL_DURATION] = MIN(stratum->duration_ns, stratum->owed_ns);
	rest.regs[ZIBS_WALL_WAITS] = stratum->skipped;
	stratum->owed_ns = stratum->skipped = 0;
	stratum->since_ns = stratum->last_ns;
	return sink->sample(&rest, sink->arg);
}

int zibs_strata_flush(struct zibs_strata *strata, uint64_t before_ns, const struct zibs_sink *sink)
{
	int ret = 0;

	for (size_t i = 0; strata && !ret && i < ARRAY_SIZE(strata->all); i++) {
		if (strata->all[i].since_ns < before_ns)
			ret = flush_stratum(&strata->all[i], sink);
	}
	return ret;
}

void zibs_strata_destroy(struct zibs_strata *strata)
{
	for (size_t i = 0; strata && i < ARRAY_SIZE(strata->all); i++)
		forget_example(&strata->all[i]);
	free(strata);
}
