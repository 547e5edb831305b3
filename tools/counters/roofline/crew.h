/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cores that measure a roof, and the caches that they have. */
#ifndef ZIBS_CREW_H
#define ZIBS_CREW_H

#include "record/cpuset.h"

#define CACHE_LEVELS 3

struct crew {
	uint32_t count;
	uint32_t cpus[ZIBS_MAX_CPUS];
	/* What one of them has to itself while all work; 0 where sysfs does not tell. */
	size_t cache_bytes[CACHE_LEVELS];
};

/*
 * One CPU of each core in @allowed, dealt out over the L3 caches as a scheduler would, up to
 * @most (0 for all). @sysfs is /sys/devices/system/cpu.
 */
int crew_choose(struct crew *crew, const struct zibs_cpuset *allowed, uint32_t most,
		const char *sysfs);

#endif
