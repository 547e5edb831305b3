// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <glib.h>

#include "counters/roofline/crew.h"
#include "record/sysfile.h"

#define CACHE_FILE "%s/cpu%u/cache/index%d/"

static struct zibs_cpu_place place_of(const struct zibs_topology *topology, uint32_t cpu)
{
	return cpu < topology->count ? topology->places[cpu] :
				       (struct zibs_cpu_place){ -1, -1, -1, -1 };
}

/* Return: how many of the crew share the L3 of @cpu, or UINT32_MAX if one has its core. */
static uint32_t neighbours(const struct crew *crew, const struct zibs_topology *topology,
			   uint32_t cpu)
{
	struct zibs_cpu_place place = place_of(topology, cpu);
	uint32_t count = 0;

	for (uint32_t i = 0; i < crew->count; i++) {
		struct zibs_cpu_place other = place_of(topology, crew->cpus[i]);

		if (other.socket != place.socket || other.ccx != place.ccx)
			continue;
		if (crew->cpus[i] == cpu || (other.core == place.core && place.core >= 0))
			return UINT32_MAX;
		count++;
	}
	return count;
}

static void deal(struct crew *crew, const struct zibs_topology *topology,
		 const struct zibs_cpuset *allowed, uint32_t most)
{
	for (uint32_t round = 0; round <= crew->count; round++) {
		for_each_cpu(cpu, allowed) {
			if (crew->count < most && neighbours(crew, topology, cpu) == round)
				crew->cpus[crew->count++] = cpu;
		}
	}
}

static void note_cache(struct crew *crew, const char *sysfs, int index)
{
	uint32_t first = crew->cpus[0], sharers = 0;
	long level = zibs_sysfile_number(0, CACHE_FILE "level", sysfs, first, index);
	struct zibs_cpuset shared = { 0 };
	char text[1024];

	zibs_sysfile_read(text, sizeof(text), CACHE_FILE "type", sysfs, first, index);
	if (level < 1 || level > CACHE_LEVELS || g_str_has_prefix(text, "Instruction"))
		return;
	zibs_sysfile_read(text, sizeof(text), CACHE_FILE "shared_cpu_list", sysfs, first, index);
	zibs_cpuset_parse(&shared, g_strchomp(text));
	for (uint32_t i = 0; i < crew->count; i++)
		sharers += zibs_bit_test(shared.bits, crew->cpus[i]);
	/* Always in KiB, as in "32K". */
	zibs_sysfile_read(text, sizeof(text), CACHE_FILE "size", sysfs, first, index);
	crew->cache_bytes[level - 1] = (g_ascii_strtoull(text, NULL, 10) << 10) / MAX(sharers, 1);
}

int crew_choose(struct crew *crew, const struct zibs_cpuset *allowed, uint32_t most,
		const char *sysfs)
{
	struct zibs_topology topology;

	*crew = (struct crew){ 0 };
	if (zibs_topology_read_at(&topology, sysfs))
		return -ENOMEM;
	deal(crew, &topology, allowed, most ?: UINT32_MAX);
	zibs_topology_release(&topology);
	for (int index = 0; crew->count && index <= CACHE_LEVELS; index++)
		note_cache(crew, sysfs, index);
	return crew->count ? 0 : -ENODEV;
}
