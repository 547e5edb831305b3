// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/sums.h"

static inline void combine(struct zibs_unit_totals *a, const struct zibs_unit_totals *b,
			   uint64_t (*with)(uint64_t, uint64_t))
{
	a->delivered = with(a->delivered, b->delivered);
	a->filtered = with(a->filtered, b->filtered);
	a->nmi_ns = with(a->nmi_ns, b->nmi_ns);
	a->nmi_ns_others = with(a->nmi_ns_others, b->nmi_ns_others);
	a->empty_nmis = with(a->empty_nmis, b->empty_nmis);
	for (size_t cause = 0; cause < ZIBS_CAUSE_SLOTS; cause++) {
		a->lost[cause] = with(a->lost[cause], b->lost[cause]);
		a->gaps[cause] = with(a->gaps[cause], b->gaps[cause]);
		a->gap_ns[cause] = with(a->gap_ns[cause], b->gap_ns[cause]);
	}
}

void zibs_totals_add(struct zibs_unit_totals *sum, const struct zibs_unit_totals *more)
{
	combine(sum, more, zibs_total_add);
}

void zibs_totals_since(struct zibs_unit_totals *now, const struct zibs_unit_totals *before)
{
	combine(now, before, zibs_total_since);
}

uint64_t zibs_totals_all_causes(const __u64 by_cause[ZIBS_CAUSE_SLOTS])
{
	bool known = false;
	uint64_t sum = 0;

	for (size_t cause = 0; cause < ZIBS_CAUSE_SLOTS; cause++) {
		if (by_cause[cause] != ZIBS_UNKNOWN) {
			sum = zibs_total_add(sum, by_cause[cause]);
			known = true;
		}
	}
	return known ? sum : ZIBS_UNKNOWN;
}
