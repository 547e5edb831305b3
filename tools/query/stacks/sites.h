/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A thread's cache of the functions and inlined calls at each address in a recording's stacks. It
 * is private to frames.c.
 */
#ifndef ZIBS_SITES_H
#define ZIBS_SITES_H

#include "query/stacks/frames.h"

/* The interrupt's stack, or the sample's, before inlined calls are put in. */
struct physical_stack {
	size_t count;
	size_t kernel_count; /* these come first */
	const struct routine *routines[CHAIN_MAX + 1];
	const struct link *links[CHAIN_MAX + 1];
	const struct routine *const *inlined[CHAIN_MAX + 1]; /* innermost first; NULL ends it */
};

#define DESCRIPTION_WORDS (2 * CHAIN_MAX + 1)

struct sites;

struct sites *sites_of(struct resolver *resolver, bool inlines);
/* Of the resolver's sample, which has a stack. It lives until the next call. */
const struct chain *sites_walk(struct sites *sites);
void sites_name(struct sites *sites, const struct chain *chain, struct physical_stack *stack);
/* Puts into @words all that sites_name() would make its functions from. Return: how many. */
size_t sites_describe(struct sites *sites, const struct chain *chain, uint64_t *words);
/* Of the resolver's sample's ip, for which it fills in @link and @inlined. */
const struct routine *sites_sampled(struct sites *sites, struct link *link,
				    const struct routine *const **inlined);
/* A call_seen_fn. Its first use reads a part of the recording. */
bool sites_call_seen(const struct routine *caller, const struct routine *callee, bool direct,
		     void *sites);

#endif
