// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/sums.h"

void zibs_totals_add(struct zibs_unit_totals *sum, const struct zibs_unit_totals *more)
{
	sum->delivered = zibs_total_add(sum->delivered, more->delivered);
	sum->filtered = zibs_total_add(sum->filtered, more->filtered);
	sum->nmi_ns = zibs_total_add(sum->nmi_ns, more->nmi_ns);
	sum->nmi_ns_others = zibs_total_add(sum->nmi_ns_others, more->nmi_ns_others);
	sum->empty_nmis = zibs_total_add(sum->empty_nmis, more->empty_nmis);
	for (size_t cause = 0; cause < ZIBS_CAUSE_SLOTS; cause++) {
		sum->lost[cause] = zibs_total_add(sum->lost[cause], more->lost[cause]);
		sum->gaps[cause] = zibs_total_add(sum->gaps[cause], more->gaps[cause]);
		sum->gap_ns[cause] = zibs_total_add(sum->gap_ns[cause], more->gap_ns[cause]);
	}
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
