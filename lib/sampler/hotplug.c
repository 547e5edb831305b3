// SPDX-License-Identifier: LGPL-2.1-or-later
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "lib/sampler/hotplug.h"
#include "lib/util.h"

#define LEAST_INTERVAL_NS (50 * NSEC_PER_MSEC)
#define INTERVAL_NS_PER_CPU NSEC_PER_MSEC /* a look at one takes some microseconds */

struct zibs_hotplug {
	uint64_t looked_ns;
	uint32_t count;
	struct watched_cpu {
		uint32_t number;
		ino_t stay;
		uint64_t seen_ns;
	} cpus[];
};

/*
 * The list of online CPUs would not show one that left and returned between two looks. This folder
 * is made anew, with another inode, each time that the CPU comes up. Return: 0 if it is offline.
 */
static ino_t stay_of(uint32_t cpu)
{
	struct stat folder;
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%u/topology", cpu);
	return stat(path, &folder) ? 0 : folder.st_ino;
}

/* The folder comes first, and opening an event would wait for the rest of the CPU's start. */
static bool is_up(uint32_t cpu)
{
	struct zibs_cpuset online;

	zibs_cpuset_read(&online, "online");
	return zibs_bit_test(online.bits, cpu);
}

struct zibs_hotplug *zibs_hotplug_create(void)
{
	struct zibs_hotplug *hotplug;
	struct zibs_cpuset present;

	zibs_cpuset_read(&present, "present");
	hotplug =
		calloc(1, sizeof(*hotplug) + zibs_cpuset_count(&present) * sizeof(*hotplug->cpus));
	if (!hotplug)
		return NULL;
	hotplug->looked_ns = zibs_now_ns();
	for_each_cpu(cpu, &present)
		hotplug->cpus[hotplug->count++] =
			(struct watched_cpu){ cpu, stay_of(cpu), hotplug->looked_ns };
	return hotplug;
}

int zibs_hotplug_look(struct zibs_hotplug *hotplug, bool now, zibs_hotplug_fn fn, void *arg)
{
	uint64_t now_ns = zibs_now_ns();

	if (!now && now_ns - hotplug->looked_ns <
			    MAX(LEAST_INTERVAL_NS, hotplug->count * INTERVAL_NS_PER_CPU))
		return 0;
	hotplug->looked_ns = now_ns;
	for (struct watched_cpu *cpu = hotplug->cpus; cpu < hotplug->cpus + hotplug->count; cpu++) {
		ino_t stay = stay_of(cpu->number);
		struct zibs_cpu_change change = { cpu->number, stay, cpu->seen_ns };
		int ret = 0;

		if (stay != cpu->stay)
			ret = stay && !is_up(cpu->number) ? -EAGAIN : fn(&change, arg);
		if (ret && ret != -EAGAIN)
			return ret;
		if (!ret)
			*cpu = (struct watched_cpu){ cpu->number, stay, now_ns };
	}
	return 0;
}
