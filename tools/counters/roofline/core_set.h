/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chooses the cores that measure a roof, and finds the sizes of their caches. */
#ifndef ZIBS_ROOFLINE_CORE_SET_H
#define ZIBS_ROOFLINE_CORE_SET_H

#include "lib/sampler/cpuset.h"

#define CACHE_LEVELS 3

struct core_set {
	uint32_t count;
	uint32_t cpus[ZIBS_MAX_CPUS];
	/* What one of them has to itself while all work; 0 where sysfs does not tell. */
	size_t cache_bytes[CACHE_LEVELS];
};

/*
 * One CPU of each core in @allowed, dealt out over the L3 caches as a scheduler would, up to
 * @most (0 for all). @sysfs is /sys/devices/system/cpu.
 */
int core_set_choose(struct core_set *core_set, const struct zibs_cpuset *allowed, uint32_t most,
		    const char *sysfs);

#endif
