/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What one thread gathers for a memory profile; memory_sum.c makes the profile of it. */
#ifndef ZIBS_MEMORY_PART_H
#define ZIBS_MEMORY_PART_H

#include "views/mem/memory.h"

#define NODE_UNKNOWN 2 /* beside local and remote */

/* Interned. */
struct memory_code {
	const char *line, *symbol, *dso, *no_types;
};

/* The words of the keys. Each value is a struct memory_tally. */
enum {
	SITE_CODE,
	SITE_DATA,
	SITE_LEVEL,
	SITE_WORDS
};
enum {
	WAIT_CYCLES,
	WAIT_LEVEL,
	WAIT_NODE,
	WAIT_WORDS
};
enum {
	PAGE_BYTES,
	PAGE_TLB,
	PAGE_WORDS
};

struct memory_part {
	struct map sites;
	struct map waits; /* IBS has 65,536 latencies, which bounds it */
	struct map pages;
	struct tally *by_event;
	uint64_t prefetches;
};

void memory_profile_sum(struct memory_profile *profile, const struct memory_part *part);

#endif
