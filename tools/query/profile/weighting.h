/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gives each stack an integer weight for export, such that the weights have the report's shares and
 * add up to its totals.
 */
#ifndef ZIBS_QUERY_PROFILE_WEIGHTING_H
#define ZIBS_QUERY_PROFILE_WEIGHTING_H

#include "query/profile/profile.h"
#include "query/stacks/calltree.h"

struct weighting {
	enum weight weight;
	const char *name; /* such as "ops" or "miss_latency" */
	const char *unit; /* "count", "cycles" or "nanoseconds" */
	/* Of a period or time, where the report estimates no total: it adds up to the samples. */
	bool relative;
	double scale;
	double sum; /* of what was taken so far, before scaling */
};

/* @event must have report_metrics. Return: false if none of its samples has such a weight. */
bool weighting_init(struct weighting *weighting, const struct event_profile *event,
		    enum weight weight);
/* What rounding takes from one stack is given to the next, so that no total drifts. */
uint64_t weighting_take(struct weighting *weighting, const struct call_weight *stack);
uint64_t weighting_take_amount(struct weighting *weighting, double amount);

#endif
