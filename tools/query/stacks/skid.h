/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * IBS interrupts some way past the sampled op, when the thread may have called, returned or jumped.
 * This finds which of the interrupt's frames were the sampled function's callers.
 */
#ifndef ZIBS_SKID_H
#define ZIBS_SKID_H

#include "query/stacks/frames.h"

/* Whether some stack of the recording shows that call, @direct or through other functions. */
typedef bool (*call_seen_fn)(const struct routine *caller, const struct routine *callee,
			     bool direct, void *arg);

struct junction {
	size_t first;	     /* of the frames that stand above the sampled function */
	bool inferred;	     /* the sampled function was no longer on the stack */
	bool caller_unknown; /* and its own caller is not among those frames */
};

/* @stack has the interrupt's @count functions of the sampled one's mode, innermost first. */
struct junction skid_join(const struct routine *sampled, const struct routine *const *stack,
			  size_t count, call_seen_fn seen, void *arg);

#endif
