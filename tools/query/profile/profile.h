/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The aggregation engine: selected samples, grouped by some fields, a table for each event. */
#ifndef ZIBS_PROFILE_H
#define ZIBS_PROFILE_H

#include "query/coverage.h"
#include "query/scan.h"
#include "query/stacks/calltree.h"
#include "query/tally.h"

#define PROFILE_MAX_KEYS 16

struct query {
	struct field_list keys;
	const struct metric *metrics;
	const char *rank_by; /* a metric, or NULL; ties, and events without it, go by time, then
				share */
	size_t thread_count; /* 0 for the default; the result does not depend on it */
	void (*progress)(uint64_t done, uint64_t total); /* may be NULL */
};

struct row {
	const uint64_t *key; /* a value for each key, then a bit for each that has one */
	const struct tally *tallies;
	double rank;
	struct call_weight with_callees; /* if its event has totals */
};

struct event_profile {
	const struct zibs_event *event;
	struct coverage coverage;
	const struct zibs_event *timer; /* beside it, if that gives these rows their time */
	struct coverage timer_coverage;
	struct tally_plan plan;
	struct tally totals[TALLY_MAX];
	struct row total;
	struct row *rows; /* from the top down */
	size_t row_count;
	struct map groups;
	/* profile_build() leaves these empty: see totals.h. */
	const struct call_tree *calls;
	bool has_totals;
	bool ranked_by_totals;
	uint64_t *caller_keys; /* of the rows without samples of their own */
};

struct profile {
	const struct selection *selection;
	const struct query *query;
	struct event_profile *events; /* the wanted ones */
	size_t event_count;
	size_t sum_count; /* of a bin, while it is collected */
};

/*
 * The profile is ready once @scan has run. The selection and @query, which has at most
 * PROFILE_MAX_KEYS keys, must outlive it. Release it after a failure too.
 */
void profile_collect(struct profile *profile, struct scan *scan, const struct query *query);
/* The same in a pass of its own. */
int profile_build(struct profile *profile, const struct selection *selection,
		  const struct query *query, struct zibs_error *err);
void profile_release(struct profile *profile);
/* Again, after their ranks were changed. */
void profile_sort_rows(const struct profile *profile, struct event_profile *event);

/* Whether a timer beside the event has samples in its rows. */
static inline bool event_is_timed(const struct event_profile *event)
{
	return event->timer && event->totals[event->plan.time].plain;
}

/* The weight that comes nearest to ranking by the metric @rank_by, which may be NULL. */
enum weight profile_weight(const struct event_profile *event, const char *rank_by);
/* The name of the metric that is a row's share of @weight. */
const char *weight_share_name(enum weight weight);

bool profile_has_samples(const struct profile *profile);
/* Return: whether the row's samples have a value for key number @index. */
bool profile_key(const struct profile *profile, const struct row *row, size_t index,
		 uint64_t *value);
/* Return: NAN if @planned is NULL, if it has no value, or if this recording would spoil it. */
double profile_metric(const struct event_profile *event, const struct row *row,
		      const struct planned_metric *planned);

#endif
