/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts the blocks and edges of one function, for counts.c. */
#ifndef ZIBS_COUNTS_BLOCKS_H
#define ZIBS_COUNTS_BLOCKS_H

#include "query/counts/counts.h"

struct function_samples {
	const struct site *sites, *end; /* those of the function, by offset */
	double period;			/* the mean of all */
	GHashTable *entered; /* offsets that a sampled branch from another function led to */
	bool of_ops;
};

/*
 * Fills in a @function that has its symbol, address and code.
 * Return: how many of its samples chance is expected to have put in the wrong block.
 */
double blocks_estimate(struct counted_function *function, const struct function_samples *samples);

#endif
