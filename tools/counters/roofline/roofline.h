/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Places a target, or each of its regions, under the measured roofs. */
#ifndef ZIBS_ROOFLINE_H
#define ZIBS_ROOFLINE_H

#include "counters/roofline/roofs.h"
#include "counters/stat/result.h"

/* A figure that is not known is NAN. Texts are never freed. */
struct roofline_point {
	const char *name;
	bool is_region;
	double gflops;
	double gb_s;
	bool reads_only; /* the bytes are its cores' fills, not the memory controllers' traffic */
	bool estimated;	 /* its counters took turns */
	const char *reason; /* why it cannot be placed, or NULL */

	/* From roofline_place(). */
	double flop_per_byte; /* INFINITY without traffic */
	double ceiling;	      /* in GFLOP/s, at that intensity */
	bool memory_bound;
};

struct roofline {
	enum roof peak; /* the compute roof that the points are held against */
	/* The points are regions. They have only their threads' time, so all is for one core. */
	bool per_core;
	bool counted;
	double cpus_utilized; /* by the target; NAN if unknown */
	struct roofs roofs;
	GArray *points;
	GArray *notes;	     /* of struct note */
	const char *refusal; /* why the plan lacks a metric that it needs, or NULL */
};

void roofline_init(struct roofline *roofline, enum roof peak, bool per_core);
void roofline_release(struct roofline *roofline);
/* Adds what must be counted. */
void roofline_plan(struct roofline *roofline, struct stat_plan *plan);
/* For a stat_session's `show`. */
int roofline_take_counts(const struct stat_result *result, void *roofline);
/* Once the roofs are measured. */
void roofline_place(struct roofline *roofline);

/* In GFLOP/s or GB/s, for all the cores or for one. */
static inline double roofline_roof(const struct roofline *roofline, enum roof roof)
{
	return roofline->roofs.giga[roof] / (roofline->per_core ? roofline->roofs.cores : 1);
}

static inline const struct roofline_point *roofline_point(const struct roofline *roofline,
							  size_t index)
{
	return &g_array_index(roofline->points, struct roofline_point, index);
}

#endif
