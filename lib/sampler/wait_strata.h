/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Every wait is timed, but a thread that switches often has a stack for only some of them. This is
 * stratified sampling for those: a wait without a stack adds its time to a later one that has a
 * stack, and is of the same thread and of about the same length. No time is dropped
 * or invented, so only its division among a thread's stacks is an estimate.
 */
#ifndef ZIBS_WAIT_STRATA_H
#define ZIBS_WAIT_STRATA_H

#include "lib/decode/wall.h"

/* One thread's. NULL is a valid one, for a thread whose waits have all had stacks. */
struct zibs_strata;

/* A time off the CPU: first blocked, and then runnable. It makes a sample for each. */
struct zibs_wait {
	struct zibs_sample sample; /* with its start, but no state, period or duration */
	uint64_t blocked_ns;
	uint64_t runnable_ns;
	bool preempted;
	bool polled; /* its stack is from /proc, where longer waits are likelier to be found */
};

/* These return 0, -ENOMEM, or what the sink does. */
int zibs_strata_add(struct zibs_strata **strata, const struct zibs_wait *wait,
		    const struct zibs_sink *sink);
/* Pours the time of the strata that have had no stack since @before_ns. */
int zibs_strata_flush(struct zibs_strata *strata, uint64_t before_ns, const struct zibs_sink *sink);
void zibs_strata_destroy(struct zibs_strata *strata);

#endif
