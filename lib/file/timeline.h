/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The history of processes and threads, replayed from side-band that arrives in any order. */
#ifndef ZIBS_TIMELINE_H
#define ZIBS_TIMELINE_H

#include "lib/file/losses.h"
#include "lib/file/maps.h"
#include "lib/file/table.h"
#include "lib/recording.h"

/* What each id (a pid or a tid) stood for from a time on. */
struct zibs_history {
	struct zibs_era *eras;
	size_t count;
	size_t capacity;
	struct zibs_table latest; /* during the replay */
};

struct zibs_timeline {
	struct zibs_change *changes; /* by time, after the replay */
	size_t change_count;
	size_t change_capacity;
	size_t change_limit; /* those beyond it count as lost */
	uint64_t first_refused_ns;
	uint64_t refused_count;
	struct zibs_binary *binaries;
	size_t binary_count;
	size_t binary_capacity;
	struct zibs_table binary_index;
	char (*comms)[16];
	size_t comm_count;
	size_t comm_capacity;
	struct zibs_table comm_index;
	struct zibs_space *spaces;
	size_t space_count;
	size_t space_capacity;
	struct zibs_history space_of_pid;
	struct zibs_history comm_of_tid;
	struct zibs_maps maps;
	struct zibs_losses losses; /* of every process */
};

/* Return: 0 or -ENOMEM. */
int zibs_timeline_add(struct zibs_timeline *timeline, const struct zibs_sideband *sideband);
/* Once, after the last addition. */
int zibs_timeline_replay(struct zibs_timeline *timeline);
/* The side-band again, by time. Return: false past the last one up to @until_ns. */
bool zibs_timeline_get(const struct zibs_timeline *timeline, size_t index, uint64_t until_ns,
		       struct zibs_sideband *sideband);
void zibs_timeline_release(struct zibs_timeline *timeline);

/* Each returns NULL for what it does not know, and narrows the ranges to where its answer holds. */
const struct zibs_map *zibs_timeline_map(const struct zibs_timeline *timeline, uint32_t pid,
					 uint64_t address, uint64_t time_ns,
					 struct zibs_range *addresses, struct zibs_range *times);
const char *zibs_timeline_comm(const struct zibs_timeline *timeline, uint32_t tid, uint64_t time_ns,
			       struct zibs_range *times);

#endif
