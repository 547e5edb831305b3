/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adding up totals, any of which may be ZIBS_UNKNOWN. */
#ifndef ZIBS_SUMS_H
#define ZIBS_SUMS_H

#include "lib/recording.h"

/* Unknown if either is. */
static inline uint64_t zibs_total_add(uint64_t a, uint64_t b)
{
	return a > ZIBS_UNKNOWN - b ? ZIBS_UNKNOWN : a + b;
}

void zibs_totals_add(struct zibs_unit_totals *sum, const struct zibs_unit_totals *more);
/* Of a running total: how much it has grown. Unknown if either is. */
static inline uint64_t zibs_total_since(uint64_t now, uint64_t before)
{
	return now == ZIBS_UNKNOWN || before > now ? ZIBS_UNKNOWN : now - before;
}

void zibs_totals_since(struct zibs_unit_totals *now, const struct zibs_unit_totals *before);
/* The sum of those of @by_cause that are known; unknown if none is. */
uint64_t zibs_totals_all_causes(const __u64 by_cause[ZIBS_CAUSE_SLOTS]);

#endif
