/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes a sample's stack of what a hit carries. Each result lasts until the next call. */
#ifndef ZIBS_PROBE_STACKS_H
#define ZIBS_PROBE_STACKS_H

#include "probes/hit.h"

struct hit_stacks {
	GHashTable *copies; /* by tid: the pages that have come before its next hit */
	struct stack_copy *in_use;
	uint64_t losses;
	struct zibs_stack stack;
	uint64_t frames[2 * ZIBS_STACK_FRAMES_MAX];
};

void hit_stacks_init(struct hit_stacks *stacks);
void hit_stacks_release(struct hit_stacks *stacks);

void hit_stacks_add_page(struct hit_stacks *stacks, const struct hit_page *page);
/* A copy gets at most @copy_bytes of those pages. */
const struct zibs_stack *hit_stacks_make(struct hit_stacks *stacks, const struct hit *hit,
					 const struct hit_stack *stack, size_t copy_bytes);

#endif
