// SPDX-License-Identifier: LGPL-2.1-or-later
/* Where each CPU sits, from sysfs. Cores and CCXs are numbered in order, as lscpu numbers them. */
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/cpu/cpu.h"
#include "lib/util.h"

#define UNKNOWN (-1)

static int32_t parse_id(const char *text)
{
	unsigned long id = strtoul(text, NULL, 10);

	return isdigit((unsigned char)*text) && id <= INT32_MAX ? (int32_t)id : UNKNOWN;
}

static int32_t id_after(const char *prefix, const char *name)
{
	size_t length = strlen(prefix);

	return strncmp(name, prefix, length) != 0 ? UNKNOWN : parse_id(name + length);
}

/* The number in a file, or the first of a list. */
static int32_t read_id(int dir, const char *path)
{
	int fd = openat(dir, path, O_RDONLY | O_CLOEXEC);
	char text[16] = "";
	ssize_t length;

	if (fd < 0)
		return UNKNOWN;
	length = read(fd, text, sizeof(text) - 1);
	close(fd);
	return length > 0 ? parse_id(text) : UNKNOWN;
}

/* The highest n for which @path holds an entry @prefix<n>. */
static int32_t highest_entry(const char *path, const char *prefix)
{
	DIR *dir = opendir(path);
	int32_t highest = UNKNOWN;
	const struct dirent *entry;

	if (!dir)
		return UNKNOWN;
	while ((entry = readdir(dir))) {
		int32_t id = id_after(prefix, entry->d_name);

		if (id > highest)
			highest = id;
	}
	closedir(dir);
	return highest;
}

/* For now, core and ccx hold the first CPU that shares them. */
static struct zibs_cpu_place read_place(const char *cpus_dir, uint32_t cpu)
{
	struct zibs_cpu_place place = { UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN };
	char path[PATH_MAX];
	int dir;

	snprintf(path, sizeof(path), "%s/cpu%u", cpus_dir, cpu);
	dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (dir < 0)
		return place;
	place.core = read_id(dir, "topology/thread_siblings_list");
	place.socket = read_id(dir, "topology/physical_package_id");
	if (read_id(dir, "cache/index3/level") == 3)
		place.ccx = read_id(dir, "cache/index3/shared_cpu_list");
	place.node = highest_entry(path, "node");
	close(dir);
	return place;
}

static void number_in_order(struct zibs_topology *topology)
{
	struct zibs_cpu_place *places = topology->places;
	int32_t cores = 0;
	int32_t ccxs = 0;

	for (int32_t cpu = 0; cpu < (int32_t)topology->count; cpu++) {
		struct zibs_cpu_place *place = &places[cpu];

		if (place->core != UNKNOWN)
			place->core = place->core < cpu ? places[place->core].core : cores++;
		if (place->ccx != UNKNOWN)
			place->ccx = place->ccx < cpu ? places[place->ccx].ccx : ccxs++;
	}
}

int zibs_topology_read_at(struct zibs_topology *topology, const char *dir)
{
	int32_t highest = highest_entry(dir, "cpu");

	/* Without sysfs, as in some containers, every place is unknown. */
	*topology = (struct zibs_topology){ 0 };
	if (highest == UNKNOWN)
		return 0;
	if (highest >= ZIBS_MAX_CPUS)
		return -E2BIG;
	topology->places = calloc((size_t)highest + 1, sizeof(*topology->places));
	if (!topology->places)
		return -ENOMEM;
	topology->count = (uint32_t)highest + 1;
	for (uint32_t cpu = 0; cpu < topology->count; cpu++)
		topology->places[cpu] = read_place(dir, cpu);
	number_in_order(topology);
	return 0;
}

int zibs_topology_read(struct zibs_topology *topology)
{
	return zibs_topology_read_at(topology, "/sys/devices/system/cpu");
}

void zibs_topology_release(struct zibs_topology *topology)
{
	free(topology->places);
	*topology = (struct zibs_topology){ 0 };
}
