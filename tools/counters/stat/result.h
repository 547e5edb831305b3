/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns counts into metrics. It does not depend on where the counts came from. */
#ifndef ZIBS_STAT_RESULT_H
#define ZIBS_STAT_RESULT_H

#include "counters/stat/durations.h"
#include "counters/stat/plan.h"
#include "output/note_list.h"

/* What one slot counted, summed over tasks or CPUs. All zero is "not counted here". */
struct stat_count {
	bool present;
	double value; /* each term was scaled to the time that it was enabled */
	double enabled_ns;
	double running_ns;
	double missed_ns;   /* of enabled_ns, in the terms that never had a turn */
	const char *reason; /* why it is not measured, or NULL */
};

void stat_count_add(struct stat_count *sum, double count, uint64_t enabled_ns, uint64_t running_ns);

enum stat_scope {
	STAT_SCOPE_TOTAL,
	STAT_SCOPE_SOCKET,
	STAT_SCOPE_CORE,
	STAT_SCOPE_THREAD,
	STAT_SCOPE_REGION,
};

const char *stat_scope_name(enum stat_scope scope);

/* What does not apply is -1 or NULL. */
struct stat_place {
	enum stat_scope scope;
	int socket;
	int core;
	int tid;
	const char *name; /* of a thread or region; never freed */
};

#define STAT_PLACE(kind) ((struct stat_place){ kind, -1, -1, -1, NULL })

int stat_place_compare(const struct stat_place *a, const struct stat_place *b);

/* The counts of one place in one stretch of time. */
struct stat_part {
	struct stat_place place;
	struct stat_count counts[]; /* by slot */
};

/* With no counts yet; for g_free(). */
struct stat_part *stat_part_new(const struct stat_plan *plan, struct stat_place place);

/* A figure whose events counted for less of the time is an estimate. */
#define STAT_COUNTED_THROUGHOUT 0.9995

struct stat_figure {
	double value;	    /* the mean of the runs that measured it; NAN if none did */
	const char *reason; /* why none did */
	double counted; /* the least share of the time, 0 to 1, that one of its events counted */
	unsigned int runs;
	double least;
	double most;
	double squares; /* of the runs' distances from the mean */
};

struct stat_row {
	struct stat_place place;
	struct stat_figure figures[]; /* by item */
};

struct stat_result {
	const struct stat_plan *plan;
	GPtrArray *rows; /* the total first, then the places in order */
	unsigned int runs;
	GPtrArray *durations; /* of each probed function's calls, in all runs */

	/* For the caller to set. */
	const char *target;	 /* in words */
	const char *target_args; /* as another zibs command would take it */
	enum stat_scope split;	 /* of the rows after the total */
	bool is_interval;
	bool is_command;
	bool has_regions; /* the total then lacks the core's events */
	int exit_status;  /* the command's first that was not 0; -1 without one, or until it ends */
	uint64_t end_ns;
	double elapsed;	     /* from the start to end_ns */
	double seconds;	     /* how long it was counted */
	GPtrArray *gathered; /* the parts of the groups so far, or NULL */
	GArray *notes;	     /* of struct note: what came up while counting */
};

void stat_result_init(struct stat_result *result, const struct stat_plan *plan);
void stat_result_release(struct stat_result *result);
/* Drops the rows. */
void stat_result_clear(struct stat_result *result);
/* Takes in one run or interval: struct stat_part, each place once. */
void stat_result_add(struct stat_result *result, const GPtrArray *parts);
/*
 * The same for a run that counted only one core group. The runs of all groups, in order, make one
 * result, whose other counts are those of the first.
 */
void stat_result_add_group(struct stat_result *result, GPtrArray *parts);

/* The total of the item @name; NAN if there is none. */
double stat_result_value(const struct stat_result *result, const char *name);
/* Adds the runs of @more. */
void stat_figure_pool(struct stat_figure *sum, const struct stat_figure *more);
/* The standard deviation of the runs; NAN for fewer than two. */
double stat_figure_stddev(const struct stat_figure *figure);
bool stat_figure_flagged(const struct stat_figure *figure, const struct stat_term *term);
/* What a reader must know of these figures, as a list of struct note. */
GArray *stat_result_notes(const struct stat_result *result);

static inline bool stat_figure_is_estimate(const struct stat_figure *figure)
{
	return figure->runs && figure->counted < STAT_COUNTED_THROUGHOUT;
}

static inline const struct stat_row *stat_result_row(const struct stat_result *result, size_t index)
{
	return result->rows->pdata[index];
}

#endif
