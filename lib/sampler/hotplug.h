/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Notices CPUs that go offline or return. perf drops a CPU's own events for good when it leaves,
 * also for a suspend, and says nothing.
 */
#ifndef ZIBS_HOTPLUG_H
#define ZIBS_HOTPLUG_H

#include "lib/sampler/cpuset.h"

struct zibs_hotplug;

struct zibs_cpu_change {
	uint32_t cpu;
	uint64_t stay;	   /* differs each time that it comes online; 0 if it is offline */
	uint64_t after_ns; /* the last look at which it was as before */
};

/* Return: 0; -EAGAIN to be told of it again at the next look; or a failure, which is passed on. */
typedef int (*zibs_hotplug_fn)(const struct zibs_cpu_change *change, void *arg);

/* Before the events are opened. Return: NULL without memory; free() it. */
struct zibs_hotplug *zibs_hotplug_create(void);
/* Unless @now, it looks only if the last look is long enough ago. */
int zibs_hotplug_look(struct zibs_hotplug *hotplug, bool now, zibs_hotplug_fn fn, void *arg);

#endif
