/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * An allocator maps and unmaps the same block, and a JIT makes the same page writable and then
 * executable again, up to a million times a second. The recorder could not keep up with that, and
 * none of it changes a name, so this drops it as it comes from perf.
 */
#ifndef ZIBS_REPEATS_H
#define ZIBS_REPEATS_H

#include "lib/recording.h"

/* A mapping of private memory that has no file. */
struct zibs_anonymous_map {
	uint64_t time_ns;
	uint64_t start, size;
	uint32_t pid, tid;
	uint32_t protection;
};

/* All zero, with the first two set, is a fresh one. */
struct zibs_repeats {
	int (*pour)(const struct zibs_anonymous_map *map, void *arg);
	void *arg;
	bool used; /* since the last flush */
	struct zibs_repeats_slot {
		/* Of one process, with no other record between. One without a pid is none. */
		struct zibs_anonymous_map before_last, last;
		struct zibs_anonymous_map held; /* it repeats one of those, and is not yet poured */
	} slots[251];
};

/* Records must come in order of time. Each function returns what @pour did. */
int zibs_repeats_take(struct zibs_repeats *repeats, const struct zibs_anonymous_map *map);
/* Before any other record of that process. */
int zibs_repeats_interrupt(struct zibs_repeats *repeats, uint32_t pid);
/* The same for every process: before a loss, and before samples. */
int zibs_repeats_flush(struct zibs_repeats *repeats);

#endif
