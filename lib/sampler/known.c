// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>
#include <sys/param.h>

#include "lib/sampler/known.h"
#include "lib/util.h"

#define REPEAT_DISTANCE 16

void zibs_known_add(struct zibs_known *known, uint32_t pid)
{
	if (pid < ZIBS_PID_LIMIT)
		zibs_bit_assign(known->pids, pid, true);
}

static void start_over(struct zibs_known *known, uint64_t time_ns)
{
	known->since_ns = MAX(known->since_ns, time_ns + 1);
	known->change_count = 0;
}

/* An allocator or a JIT maps the same addresses over and over. */
static bool repeats(const struct zibs_known *known, const struct zibs_known_change *map)
{
	for (size_t age = 1; age <= MIN(known->change_count, REPEAT_DISTANCE); age++) {
		const struct zibs_known_change *old = &known->changes[known->change_count - age];

		if (old->pid == map->pid && old->start == map->start && old->end == map->end)
			return true;
	}
	return false;
}

static void keep(struct zibs_known *known, const struct zibs_known_change *change)
{
	if (change->time_ns < known->since_ns ||
	    (change->kind == ZIBS_SIDEBAND_MAP && repeats(known, change)))
		return;
	if (known->change_count == ARRAY_SIZE(known->changes))
		start_over(known, change->time_ns);
	else
		known->changes[known->change_count++] = *change;
}

void zibs_known_forget(struct zibs_known *known, uint32_t pid, uint64_t time_ns)
{
	zibs_bit_assign(known->pids, pid, false);
	keep(known, &(struct zibs_known_change){ ZIBS_SIDEBAND_FORK, pid, pid, time_ns, 0, 0 });
}

void zibs_known_note(struct zibs_known *known, const struct zibs_sideband *record)
{
	struct zibs_known_change change = { .kind = record->kind,
					    .pid = record->pid,
					    .tid = record->tid,
					    .time_ns = record->time_ns };

	if (record->kind == ZIBS_SIDEBAND_LOSS) {
		memset(known->pids, 0, sizeof(known->pids));
		start_over(known, record->loss.end_ns);
		return;
	}
	if (record->kind == ZIBS_SIDEBAND_EXEC && record->time_ns >= known->since_ns)
		zibs_known_add(known, record->pid);
	if (record->kind == ZIBS_SIDEBAND_FORK && record->pid != record->fork.parent_pid)
		zibs_bit_assign(known->pids, record->pid,
				zibs_known_has(known, record->fork.parent_pid));
	if (zibs_known_has(known, record->pid))
		return;
	if (record->kind == ZIBS_SIDEBAND_MAP) {
		change.start = record->map.start;
		change.end = record->map.start + record->map.size;
	}
	keep(known, &change);
}

bool zibs_known_date(const struct zibs_known *known, struct zibs_sideband *record)
{
	bool map = record->kind == ZIBS_SIDEBAND_MAP;

	record->time_ns = known->since_ns;
	for (size_t i = 0; i < known->change_count; i++) {
		const struct zibs_known_change *change = &known->changes[i];
		bool born = change->kind == ZIBS_SIDEBAND_FORK && change->tid == change->pid;

		if (change->pid != record->pid)
			continue;
		if (change->kind != ZIBS_SIDEBAND_MAP) {
			if (born || (!map && change->tid == record->tid))
				record->time_ns = MAX(record->time_ns, change->time_ns + 1);
		} else if (map && change->start < record->map.start + record->map.size &&
			   change->end > record->map.start) {
			return false;
		}
	}
	return true;
}
