/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turns a sample's frames back into addresses, for exports whose readers look up the symbols
 * themselves.
 */
#ifndef ZIBS_ADDRESSES_H
#define ZIBS_ADDRESSES_H

#include "query/stacks/frames.h"

struct address_stack {
	struct zibs_stack stack;
	uint64_t frames[CHAIN_MAX + 1];
};

/* Return: @to's stack, which starts at the sampled ip and has no copy. */
const struct zibs_stack *address_stack_set(struct address_stack *to, const struct frames *frames);

#endif
