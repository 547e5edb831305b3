/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Which processes have all their mappings in the recording. The others are read from /proc: after
 * records were lost, or when one is moved into the target's cgroup.
 *
 * /proc shows the present, but the samples that need it are older. What it shows has held ever
 * since perf's records were last complete, unless one of those records changed it. So the changes
 * of unknown processes are kept, to date what is read.
 */
#ifndef ZIBS_KNOWN_H
#define ZIBS_KNOWN_H

#include "lib/recording.h"
#include "lib/sampler/bitmap.h"
#include "lib/sampler/tasks.h"

/* All zero knows none. */
struct zibs_known {
	uint64_t since_ns; /* from then on, no change of an unknown process is missing below */
	size_t change_count;
	struct zibs_known_change {
		enum zibs_sideband_kind kind;
		uint32_t pid;
		uint32_t tid;
		uint64_t time_ns;
		uint64_t start, end; /* of a mapping */
	} changes[1024];
	uint8_t pids[ZIBS_PID_LIMIT / 8];
};

static inline bool zibs_known_has(const struct zibs_known *known, uint32_t pid)
{
	return !pid || pid >= ZIBS_PID_LIMIT || zibs_bit_test(known->pids, pid);
}

void zibs_known_add(struct zibs_known *known, uint32_t pid);
/* What perf says of that pid after @time_ns is all that there is to go by. */
void zibs_known_forget(struct zibs_known *known, uint32_t pid, uint64_t time_ns);
/* Takes each of perf's records and losses, in order of time. */
void zibs_known_note(struct zibs_known *known, const struct zibs_sideband *record);
/*
 * Gives @record, which came from /proc, the time since which it has held. perf's records up to that
 * reading must have been noted. Return: false if they tell better.
 */
bool zibs_known_date(const struct zibs_known *known, struct zibs_sideband *record);

#endif
