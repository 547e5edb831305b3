// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/file/format.h"
#include "lib/file/totals.h"
#include "lib/util.h"

static uint64_t key_of(const struct zibs_cpu_totals *totals)
{
	return (uint64_t)totals->event << 32 | totals->cpu;
}

int zibs_totals_set_put(struct zibs_totals_set *set, const struct zibs_cpu_totals *totals)
{
	uint64_t key = key_of(totals);
	uint32_t at = zibs_table_get(&set->index, key);

	if (at >= set->count) {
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

int zibs_totals_set_put_all(struct zibs_totals_set *set, const struct zibs_totals_set *more)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < more->count; i++)
		ret = zibs_totals_set_put(set, &more->items[i]);
	return ret;
}

void zibs_totals_set_release(struct zibs_totals_set *set)
{
	free(set->items);
	zibs_table_release(&set->index);
	*set = (struct zibs_totals_set){};
}

int zibs_checkpoint_copy(struct zibs_checkpoint *to, const struct zibs_checkpoint *from)
{
	zibs_totals_set_release(&to->cpus);
	to->run = from->run;
	return zibs_totals_set_put_all(&to->cpus, &from->cpus);
}

void zibs_cpu_totals_since(struct zibs_cpu_totals *totals, const struct zibs_checkpoint *origin)
{
	uint32_t at = zibs_table_get(&origin->cpus.index, key_of(totals));

	if (at != ZIBS_NONE)
		zibs_totals_since(&totals->totals, &origin->cpus.items[at].totals);
}

void zibs_run_totals_since(struct zibs_run_totals *totals, const struct zibs_checkpoint *origin)
{
	totals->start_ns = origin->run.end_ns ?: totals->start_ns;
	totals->sideband_lost = zibs_total_since(totals->sideband_lost, origin->run.sideband_lost);
}
