/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts a target from start to end: its delay, its intervals and its repeats. */
#ifndef ZIBS_STAT_SESSION_H
#define ZIBS_STAT_SESSION_H

#include "counters/stat/result.h"
#include "run/targets.h"

struct stat_session {
	struct stat_plan *plan;
	enum stat_scope split;
	uint64_t interval_ns; /* or 0 */
	unsigned int repeats; /* at least 1 */
	bool exact;	      /* each group of core events gets a run of its own */
	bool regions;	      /* it rules out a split, intervals and a delay */
	GPtrArray *probes;    /* of struct probe, or NULL; they rule out the same, and regions */
	bool regions_per_thread;
	bool takes_stdout; /* the command's own output goes to standard error */

	/*
	 * The first, which may be NULL, comes before anything is counted. The second gets each
	 * interval, and then the whole. Return: 0, or an exit status after saying why.
	 */
	int (*open)(void *arg);
	int (*show)(const struct stat_result *result, void *arg);
	void *arg;
};

/* Tells @caps what kind of target it is to count. */
void stat_session_describe(const struct stat_session *session, const struct targets *targets,
			   struct stat_caps *caps);
/* Return: the command's first failing status, or zibs's own after saying why. */
int stat_session_run(const struct stat_session *session, const struct targets *targets);

#endif
