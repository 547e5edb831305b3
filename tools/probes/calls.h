/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Pairs the entries of a probed function with its returns, by their stack pointers. A call that
 * never returns, as after longjmp() or an exception, is dropped when its part of the stack is used
 * again.
 */
#ifndef ZIBS_PROBE_CALLS_H
#define ZIBS_PROBE_CALLS_H

#include "base/map.h"
#include "probes/hit.h"

#define CALLS_WHY_NO_RETURN \
	"they were still running, or left by an exception, by longjmp(), or by a tail call through a pointer or into a library"

/* What a call took. */
struct call_cost {
	uint64_t ns;
	uint64_t counted_ns; /* the same, or 0 if its counters were not read at both ends */
	struct hit_counter counters[HIT_COUNTERS_MAX];
};

struct finished_call {
	uint64_t entry_ip;
	uint64_t duration_ns;
	/* Less what recursive calls within it took, so that the sum counts no moment twice. */
	struct call_cost own;
};

/* Of one probe. */
struct calls {
	const struct probe *probe;
	size_t counter_count;
	bool pairs_hits;
	struct map stacks;   /* by process, and thread or goroutine: a GArray of its open calls */
	size_t stacks_limit; /* with more, the empty ones go */
};

void calls_init(struct calls *calls, const struct probe *probe, size_t counter_count);
void calls_release(struct calls *calls);

/* For a hit of an entry or a point. Return: false if it is only the next turn of a loop. */
bool calls_enter(struct calls *calls, const struct hit *hit);
/* For a hit of a return. Return: whether it ends a call, whose entry was seen if it is probed. */
bool calls_leave(struct calls *calls, const struct hit *hit, struct finished_call *call);

#endif
