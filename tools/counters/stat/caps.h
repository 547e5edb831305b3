/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds out how much of the PMU `zibs stat` can use on this machine, for this user and this kind of
 * target.
 */
#ifndef ZIBS_STAT_CAPS_H
#define ZIBS_STAT_CAPS_H

#include "base/intern.h"
#include "lib/count/perf_group.h"
#include "lib/count/pmu.h"

struct stat_event;

/* A description needs only `pmu` and `counters`; stat_caps_probe() fills one in from life. */
struct stat_caps {
	const struct zibs_pmu *pmu;
	unsigned int counters; /* of the core, that a group may take */
	bool no_smt;
	bool user_only; /* this user may not count the kernel */
	struct zibs_cpuid id;
	uint32_t hybrid_pmus[2]; /* the types of cpu_core and cpu_atom, or zeros */
	const char *no_perf;	 /* why nothing can be counted, or NULL */
	const char *no_core;	 /* why core events cannot, or NULL */
	bool live;		 /* events can be tried out */

	/* For the caller to set. */
	bool whole_cpus; /* the target is no set of tasks */
	bool no_usage;	 /* it is not one command from its start to its end */
};

void stat_caps_probe(struct stat_caps *caps);
/* Fits @event to what is allowed, and sets event->absent if it cannot be counted. */
void stat_caps_admit(const struct stat_caps *caps, struct stat_event *event);

/* The cause and the remedy, in a string that is never freed. */
const char *stat_error_words(const struct zibs_error *err);

#endif
