/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the cache lines that cores contend for. sharing.h then tells true from false sharing. */
#ifndef ZIBS_C2C_H
#define ZIBS_C2C_H

#include "query/scan.h"
#include "views/c2c/sharing.h"

struct c2c_query {
	size_t limit;					 /* of lines to keep, or 0 for all */
	uint64_t most_samples;				 /* as in struct scan */
	void (*progress)(uint64_t done, uint64_t total); /* may be NULL */
};

struct c2c_profile {
	const struct selection *selection;
	uint64_t accesses;  /* selected loads and stores */
	uint64_t addressed; /* those that have the kind of address that is used */
	uint64_t transfers; /* those that look like one, on whatever line */
	bool physical;
	bool filtered;		    /* by the hardware */
	uint64_t line_count;	    /* contended ones, kept or not */
	struct access_counts total; /* of those */
	GArray *lines;		    /* of struct contended_line, from the top down */
};

/* @selection has one recording, and must outlive the result. Release it after a failure too. */
int c2c_find(struct c2c_profile *c2c, const struct selection *selection,
	     const struct c2c_query *query, struct zibs_error *err);
/* Fills in the names of the lines' uses, which opens their debug info. */
int c2c_name(const struct c2c_profile *c2c, struct zibs_error *err);
void c2c_profile_release(struct c2c_profile *c2c);

static inline struct contended_line *c2c_line(const struct c2c_profile *c2c, size_t index)
{
	return &g_array_index(c2c->lines, struct contended_line, index);
}

#endif
