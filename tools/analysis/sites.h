/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What one thread knows of the code in one recording's stacks, for frames.c. */
#ifndef ZIBS_SITES_H
#define ZIBS_SITES_H

#include "analysis/frames.h"

/* The interrupt's stack, or the sample's, before inlined calls are put in. */
struct physical_stack {
	size_t count;
	size_t kernel_count; /* these come first */
	enum stack_cut cut;
	const struct routine *routines[CHAIN_MAX + 1];
	const struct link *links[CHAIN_MAX + 1];
	const struct routine *const *inlined[CHAIN_MAX + 1]; /* innermost first; NULL ends it */
};

struct sites;

struct sites *sites_of(struct resolver *resolver, bool inlines);
/* Of a sample that has a stack. */
void sites_read_stack(struct sites *sites, const struct zibs_sample *sample,
		      struct physical_stack *stack);
/* Of the resolver's sample's ip, for which it fills in @link and @inlined. */
const struct routine *sites_sampled(struct sites *sites, struct link *link,
				    const struct routine *const **inlined);
/* A call_seen_fn. Its first use reads a part of the recording. */
bool sites_call_seen(const struct routine *caller, const struct routine *callee, void *sites);

#endif
