/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gathers what a command's threads count in their regions, for the events of a plan. */
#ifndef ZIBS_STAT_REGION_COUNTS_H
#define ZIBS_STAT_REGION_COUNTS_H

#include "counters/stat/result.h"

#define REGION_POLL_MS 10

#define REGION_SHARED_NOTE \
	"A region's seconds are summed over its threads, so its rates per second are those of one thread."

struct region_counts;

/*
 * Before the command is forked. @plan is finished, and must outlive it. With @per_thread, each
 * thread's regions get tallies of their own too. Return: NULL after a failure.
 */
struct region_counts *region_counts_new(const struct stat_plan *plan, bool per_thread,
					struct zibs_error *err);
void region_counts_free(struct region_counts *counts);
/* Every REGION_POLL_MS while the command runs, so that threads can come and go. */
void region_counts_poll(struct region_counts *counts);
/*
 * After a run: appends each region's part to @parts, whose first is the total, and adds
 * to @result's remarks what went wrong.
 */
void region_counts_deliver(struct region_counts *counts, GPtrArray *parts,
			   struct stat_result *result);

/* The rest is shared with the regions of probes. */

struct region_clocks {
	double values[STAT_CLOCKS]; /* NAN where the region has none */
	const char *why_not;	    /* for its elapsed time and those of its calls */
};

struct region_clocks region_clocks_of(uint64_t calls, uint64_t threads, uint64_t elapsed_ns);
/* Fills in the slots of @part that are not a thread's own counters. */
void region_fill_other_slots(const struct stat_plan *plan, const struct region_clocks *clocks,
			     struct stat_part *part);
/* Says why the total lacks the core's events. */
void region_explain_total(const struct stat_plan *plan, struct stat_part *total);

#endif
