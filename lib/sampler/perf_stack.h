/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* perf's call chain, user registers and stack copy, as a struct zibs_stack. */
#ifndef ZIBS_PERF_STACK_H
#define ZIBS_PERF_STACK_H

#include <linux/perf_event.h>

#include "lib/recording.h"

#define ZIBS_PERF_FRAMES_MAX 1024 /* a deeper chain is cut */

struct zibs_perf_stack {
	struct zibs_stack stack;
	uint64_t frames[ZIBS_PERF_FRAMES_MAX];
	uint64_t regs[ZIBS_STACK_USER_REGS];
};

/* Asks for what @event's flags want, if anything. */
void zibs_perf_stack_configure(struct perf_event_attr *attr, const struct zibs_event *event,
			       uint32_t copy_bytes);

/*
 * Starts afresh from PERF_SAMPLE_CALLCHAIN's @count entries, which need no alignment. The kernel
 * stopped at @max_frames.
 */
void zibs_perf_stack_set_chain(struct zibs_perf_stack *to, const void *entries, size_t count,
			       size_t max_frames);

/* PERF_SAMPLE_REGS_USER and PERF_SAMPLE_STACK_USER of one sample. */
struct zibs_perf_user {
	uint64_t abi;
	uint64_t reg_mask; /* the event's sample_regs_user */
	const void *regs;  /* one for each bit of that; they need no alignment */
	const void *copy;  /* must outlive the stack */
	size_t copy_bytes; /* those that were filled */
	size_t room_bytes;
	bool keep_chain; /* the user's frames stay beside the copy */
};

/* After the chain: puts the copy in the place of the user's frames, if it can be unwound. */
void zibs_perf_stack_set_user(struct zibs_perf_stack *to, const struct zibs_perf_user *user);
/*
 * The same from a live sample's @words: the registers' ABI and values, then the copy's room, its
 * bytes and their number.
 */
void zibs_perf_stack_take_user(struct zibs_perf_stack *to, const struct perf_event_attr *attr,
			       const uint64_t *words, bool keep_chain);

#endif
