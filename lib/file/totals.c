// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/file/format.h"
#include "lib/file/totals.h"
#include "lib/util.h"

int zibs_totals_set_put(struct zibs_totals_set *set, const struct zibs_cpu_totals *totals)
{
	uint64_t key = (uint64_t)totals->event << 32 | totals->cpu;
	uint32_t at = zibs_table_get(&set->index, key);

	if (at == ZIBS_NONE) {
		if (set->count == ZIBS_MAX_CPU_TOTALS)
			return -E2BIG;
		if (zibs_array_reserve(&set->items, &set->capacity, set->count + 1,
				       sizeof(*totals)) ||
		    zibs_table_set(&set->index, key, set->count))
			return -ENOMEM;
		at = set->count++;
	}
	set->items[at] = *totals;
	return 0;
}

void zibs_totals_set_release(struct zibs_totals_set *set)
{
	free(set->items);
	zibs_table_release(&set->index);
	*set = (struct zibs_totals_set){};
}
