/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells what share of the events an event's samples represent, and so which metrics are reliable.
 */
#ifndef ZIBS_COVERAGE_H
#define ZIBS_COVERAGE_H

#include "query/selection.h"

/* Over all of a selection's recordings, whole. Any total but @samples may be ZIBS_UNKNOWN. */
struct coverage {
	uint64_t samples;
	uint64_t filtered;
	uint64_t lost;
	uint64_t lost_by[ZIBS_CAUSE_SLOTS];
	uint64_t gaps[ZIBS_CAUSE_SLOTS];
	uint64_t gap_ns[ZIBS_CAUSE_SLOTS];
	double hidden;	    /* about so many samples fell into the gaps */
	uint64_t period;    /* 0 unless it is fixed, and the same in all */
	unsigned int lacks; /* NEEDS_* */
	const char *holes;  /* if it lacks NEEDS_NO_HOLES: why */
	bool too_fast;	    /* and whether a longer period would have helped */
};

void coverage_measure(struct coverage *coverage, const struct selection *selection, uint32_t event);
/* Those that were lost, and about as many as the gaps hid. */
double coverage_missing_samples(const struct coverage *coverage);
/*
 * What one recording's gaps hid, as a share of its samples. A gap weighs by the CPU time that it
 * covers, on a CPU as busy as the samples show. @cpu_ns is the target's time, or ZIBS_UNKNOWN.
 */
double coverage_hidden_share(const struct zibs_summary *summary, uint32_t event, uint64_t cpu_ns);
/* The sum of the recordings' lengths; ZIBS_UNKNOWN if one holds no timestamps. */
uint64_t selection_duration_ns(const struct selection *selection);
bool selection_complete(const struct selection *selection);
/* Lost records of mappings and tasks, or ZIBS_UNKNOWN. */
uint64_t selection_sideband_lost(const struct selection *selection);

#endif
