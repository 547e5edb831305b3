/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Works out which groups of events to count for the metrics and events that are wanted. */
#ifndef ZIBS_STAT_PLAN_H
#define ZIBS_STAT_PLAN_H

#include "counters/stat/catalog.h"

#define STAT_NO_GROUP (-1)
#define STAT_MAX_EVENTS 512

/* Events that count together. Only core events share one. Each count of a run has a slot. */
struct stat_group {
	size_t first_slot;
	size_t count;
	const struct stat_event *events[ZIBS_GROUP_EVENTS_MAX];
};

/* What a name in a formula, after -M or after -e stands for. */
struct stat_term {
	const char *name;
	const struct zibs_core_metric *metric; /* with its formula, or else */
	const char *formula;
	const struct stat_event *event; /* this */
	const char *absent;		/* why it cannot be measured, or NULL */
	bool machine_wide;		/* some of it counts more than the target */
	int group;			/* the one that has all its core events, or STAT_NO_GROUP */
	GPtrArray
		*inputs; /* of struct stat_term: the names in its formula, or its event's leader */
};

/* A line of the result. */
struct stat_item {
	const struct stat_term *term;
	const struct zibs_metric_group *group; /* or NULL */
	bool asked;			       /* if not, it is an event that a formula needs */
};

struct stat_plan {
	const struct stat_catalog *catalog;
	GArray *items;
	GArray *groups;
	size_t slot_count;
	size_t core_groups;
	bool lean;	/* for the caller to set: the summary leaves out the kernel's events */
	bool split;	/* some formula has more events than there are counters */
	int only_group; /* for the caller to set: the one core group to count, or STAT_NO_GROUP */

	GPtrArray *terms; /* inputs before the metrics that use them */
	GHashTable *names;
	GPtrArray *events;
	GPtrArray *braces; /* of GPtrArray: events that the user wants together */
};

/* @catalog must outlive it. */
void stat_plan_init(struct stat_plan *plan, const struct stat_catalog *catalog);
void stat_plan_release(struct stat_plan *plan);

/* These take the lists of -M and -e. Return: 0, or -errno as stat_catalog_select(). */
int stat_plan_add_metrics(struct stat_plan *plan, const char *list, struct zibs_error *err);
int stat_plan_add_events(struct stat_plan *plan, const char *list, struct zibs_error *err);
/* What a run without -M and -e shows. */
void stat_plan_add_summary(struct stat_plan *plan);
/* Makes the groups and slots. Nothing may be added afterwards. */
void stat_plan_finish(struct stat_plan *plan);

/* NULL unless it is planned. */
const struct stat_term *stat_plan_term(const struct stat_plan *plan, const char *name);
/* Whether a metric is evaluated from its own group, even as a part of another's formula. */
bool stat_term_stands_alone(const struct stat_term *term);

static inline const struct stat_group *stat_plan_group(const struct stat_plan *plan, size_t index)
{
	return &g_array_index(plan->groups, struct stat_group, index);
}

static inline bool stat_plan_counts_group(const struct stat_plan *plan, size_t index)
{
	return plan->only_group == STAT_NO_GROUP || index >= plan->core_groups ||
	       index == (size_t)plan->only_group;
}

/* Return: the place of @event in @group, or -1. */
static inline int stat_group_find(const struct stat_group *group, const struct stat_event *event)
{
	for (size_t i = 0; i < group->count; i++) {
		if (group->events[i] == event)
			return (int)i;
	}
	return -1;
}

static inline const struct stat_item *stat_plan_item(const struct stat_plan *plan, size_t index)
{
	return &g_array_index(plan->items, struct stat_item, index);
}

static inline const char *stat_term_unit(const struct stat_term *term)
{
	return term->metric ? term->metric->unit : term->event->unit;
}

/* For plan.c: puts the core events into as few groups as it can find, and tells each term its own.
 */
void stat_plan_schedule(struct stat_plan *plan);

#endif
