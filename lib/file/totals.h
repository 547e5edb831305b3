/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The latest totals of each event on each CPU. */
#ifndef ZIBS_TOTALS_H
#define ZIBS_TOTALS_H

#include "lib/file/table.h"
#include "lib/sums.h"

struct zibs_totals_set {
	struct zibs_cpu_totals *items;
	size_t count;
	size_t capacity;
	struct zibs_table index;
};

/* Return: 0, -ENOMEM or -E2BIG. */
int zibs_totals_set_put(struct zibs_totals_set *set, const struct zibs_cpu_totals *totals);
int zibs_totals_set_put_all(struct zibs_totals_set *set, const struct zibs_totals_set *more);
void zibs_totals_set_release(struct zibs_totals_set *set);

/* Where all of a run's totals stood at one time. All zero is its start. */
struct zibs_checkpoint {
	struct zibs_totals_set cpus;
	struct zibs_run_totals run;
};

/* Return: 0 or -ENOMEM. */
int zibs_checkpoint_copy(struct zibs_checkpoint *to, const struct zibs_checkpoint *from);
/* These two leave only what was counted since @origin. */
void zibs_cpu_totals_since(struct zibs_cpu_totals *totals, const struct zibs_checkpoint *origin);
void zibs_run_totals_since(struct zibs_run_totals *totals, const struct zibs_checkpoint *origin);

#endif
