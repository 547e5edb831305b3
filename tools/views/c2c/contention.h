/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cache lines that cores contend for. */
#ifndef ZIBS_CONTENTION_H
#define ZIBS_CONTENTION_H

#include "query/scan.h"
#include "views/c2c/sharing.h"

struct contention_query {
	size_t limit;					 /* of lines to keep, or 0 for all */
	uint64_t most_samples;				 /* as in struct scan */
	void (*progress)(uint64_t done, uint64_t total); /* may be NULL */
};

struct contention {
	const struct selection *selection;
	uint64_t accesses;  /* selected loads and stores */
	uint64_t addressed; /* those that have the kind of address that is used */
	uint64_t transfers; /* those that look like one, on whatever line */
	bool physical;
	bool filtered;		   /* by the hardware */
	uint64_t line_count;	   /* contended ones, kept or not */
	struct touch_counts total; /* of those */
	GArray *lines;		   /* of struct contended_line, from the top down */
};

/* @selection has one recording, and must outlive the result. Release it after a failure too. */
int contention_find(struct contention *contention, const struct selection *selection,
		    const struct contention_query *query, struct zibs_error *err);
/* Fills in the names of the lines' uses, which opens their debug info. */
int contention_name(const struct contention *contention, struct zibs_error *err);
void contention_release(struct contention *contention);

static inline struct contended_line *contention_line(const struct contention *contention,
						     size_t index)
{
	return &g_array_index(contention->lines, struct contended_line, index);
}

#endif
