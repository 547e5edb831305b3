/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Makes noisy counts of a graph's arcs agree, so that what enters a node also leaves it. It finds
 * the counts under which the samples are most likely, by iteratively reweighted least squares.
 */
#ifndef ZIBS_COUNTS_FLOW_H
#define ZIBS_COUNTS_FLOW_H

#include <stddef.h>

/* The one node that need not balance. */
#define FLOW_OUTSIDE 0

struct arc {
	size_t from, to;
	double measured;
	double unit;  /* how much one more sample would have added to @measured; above 0 */
	double count; /* a first guess, and then the result */
};

void flow_balance(struct arc *arcs, size_t arc_count, size_t node_count);

#endif
