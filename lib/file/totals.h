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
void zibs_totals_set_release(struct zibs_totals_set *set);

#endif
