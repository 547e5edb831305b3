/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Estimates how often each basic block of a build ran, and where its branches and calls went.
 * Counts are executions, or for a timer a measure of time that stands in for them.
 */
#ifndef ZIBS_COUNTS_COUNTS_H
#define ZIBS_COUNTS_COUNTS_H

#include "query/counts/builds.h"
#include "symbols/types/code.h"

struct block {
	size_t first, end; /* indexes into the function's code */
	double count;
};

/* A way from an instruction: a jump, a call, or falling through to the next block. */
struct edge {
	size_t from; /* an index into the function's code */
	uint64_t to; /* an address; 0 if unknown */
	double count;
	double mispredicted; /* its share of @count */
};

struct counted_function {
	const struct function *symbol;
	uint64_t address;
	struct disassembly code;
	GArray *blocks; /* by address. The padding between them is in none */
	GArray *edges;
	double entry_count;
	double samples;
};

struct counts {
	const struct build *build;
	struct object *object;
	GArray *functions;    /* the struct counted_function with samples, by address */
	double counted_share; /* of the build's samples: those that lie in these functions */
	/* The share of those that chance is expected to have put in the wrong block. */
	double sampling_error;
};

/* @of_ops says that IBS took the samples, and counted ops. Release @counts after a failure too. */
int counts_estimate(struct counts *counts, const struct build *build, bool of_ops,
		    struct zibs_error *err);
void counts_release(struct counts *counts);

/* The function that has @address, sampled or not; or NULL. @into is how far from its start. */
const struct function *counts_symbol_at(const struct counts *counts, uint64_t address,
					uint64_t *into);

/* NOLINTBEGIN(bugprone-macro-parentheses): @item is declared */
#define for_each_in(type, item, array)           \
	for (type *item = (void *)(array)->data; \
	     item && item < &g_array_index(array, type, (array)->len); item++)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
