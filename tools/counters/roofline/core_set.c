// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <glib.h>

#include "counters/roofline/core_set.h"
#include "lib/sampler/sysfile.h"

#define CACHE_FILE "%s/cpu%u/cache/index%d/"

static struct zibs_cpu_place place_of(const struct zibs_topology *topology, uint32_t cpu)
{
	return cpu < topology->count ? topology->places[cpu] :
				       (struct zibs_cpu_place){ -1, -1, -1, -1 };
}

/* Return: how many of the chosen cores share the L3 of @cpu, or UINT32_MAX if one has its core. */
static uint32_t neighbours(const struct core_set *core_set, const struct zibs_topology *topology,
			   uint32_t cpu)
{
	struct zibs_cpu_place place = place_of(topology, cpu);
	uint32_t count = 0;

	for (uint32_t i = 0; i < core_set->count; i++) {
		struct zibs_cpu_place other = place_of(topology, core_set->cpus[i]);

		if (other.socket != place.socket || other.ccx != place.ccx)
			continue;
		if (core_set->cpus[i] == cpu || (other.core == place.core && place.core >= 0))
			return UINT32_MAX;
		count++;
	}
	return count;
}

static void deal(struct core_set *core_set, const struct zibs_topology *topology,
		 const struct zibs_cpuset *allowed, uint32_t most)
{
	for (uint32_t round = 0; round <= core_set->count; round++) {
		for_each_cpu(cpu, allowed) {
			if (core_set->count < most && neighbours(core_set, topology, cpu) == round)
				core_set->cpus[core_set->count++] = cpu;
		}
	}
}

static void note_cache(struct core_set *core_set, const char *sysfs, int index)
{
	uint32_t first = core_set->cpus[0], sharers = 0;
	long level = zibs_sysfile_number(0, CACHE_FILE "level", sysfs, first, index);
	struct zibs_cpuset shared = { 0 };
	char text[1024];

	zibs_sysfile_read(text, sizeof(text), CACHE_FILE "type", sysfs, first, index);
	if (level < 1 || level > CACHE_LEVELS || g_str_has_prefix(text, "Instruction"))
		return;
	zibs_sysfile_read(text, sizeof(text), CACHE_FILE "shared_cpu_list", sysfs, first, index);
	zibs_cpuset_parse(&shared, g_strchomp(text));
	for (uint32_t i = 0; i < core_set->count; i++)
		sharers += zibs_bit_test(shared.bits, core_set->cpus[i]);
	/* Always in KiB, as in "32K". */
	zibs_sysfile_read(text, sizeof(text), CACHE_FILE "size", sysfs, first, index);
	core_set->cache_bytes[level - 1] =
		(g_ascii_strtoull(text, NULL, 10) << 10) / MAX(sharers, 1);
}

int core_set_choose(struct core_set *core_set, const struct zibs_cpuset *allowed, uint32_t most,
		    const char *sysfs)
{
	struct zibs_topology topology;

	*core_set = (struct core_set){ 0 };
	if (zibs_topology_read_at(&topology, sysfs))
		return -ENOMEM;
	deal(core_set, &topology, allowed, most ?: UINT32_MAX);
	zibs_topology_release(&topology);
	for (int index = 0; core_set->count && index <= CACHE_LEVELS; index++)
		note_cache(core_set, sysfs, index);
	return core_set->count ? 0 : -ENODEV;
}
