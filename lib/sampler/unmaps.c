// SPDX-License-Identifier: LGPL-2.1-or-later
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/sampler/unmaps.h"
#include "lib/util.h"

#define INTERVAL_NS (100 * NSEC_PER_MSEC)
#define INTERVAL_PER_COST 20	 /* so that looking takes 5% of a CPU at most */
#define LEAST_BYTES (128U << 10) /* glibc moves no smaller block with mremap() */

static bool is_file(const char *name)
{
	return name[0] == '/' && name[1] != '/';
}

static bool overlaps(const struct zibs_watched_file *file, const struct zibs_sideband *map)
{
	return map->map.start < file->end && map->map.start + map->map.size > file->start;
}

static void drop(struct zibs_unmaps *unmaps, size_t index)
{
	memmove(&unmaps->files[index], &unmaps->files[index + 1],
		(--unmaps->count - index) * sizeof(*unmaps->files));
}

/* A later mapping takes over its part. Of two parts that remain, the larger is watched. */
static void trim(struct zibs_watched_file *file, const struct zibs_sideband *map)
{
	uint64_t end = map->map.start + map->map.size;
	uint64_t below = map->map.start > file->start ? map->map.start - file->start : 0;
	uint64_t above = end < file->end ? file->end - end : 0;

	if (below > above)
		file->end = file->start + below;
	else
		file->start = file->end - above;
}

void zibs_unmaps_note(struct zibs_unmaps *unmaps, const struct zibs_sideband *map)
{
	const char *name = map->map.binary.name;

	for (size_t i = unmaps->count; i--;) {
		struct zibs_watched_file *file = &unmaps->files[i];

		if (file->pid != map->pid || !overlaps(file, map))
			continue;
		trim(file, map);
		if (file->start == file->end)
			drop(unmaps, i);
	}
	/* The parts of libraries, which seldom go, would crowd the others out. */
	if (map->map.executable || map->map.size < LEAST_BYTES || !is_file(name) ||
	    strstr(name, ".so"))
		return;
	if (unmaps->count == ARRAY_SIZE(unmaps->files))
		drop(unmaps, 0);
	unmaps->files[unmaps->count++] =
		(struct zibs_watched_file){ map->pid, false, map->map.start,
					    map->map.start + map->map.size, map->time_ns };
}

/* This costs the same however many mappings there are. The link's name can outlive its file. */
static bool is_unchanged(const struct zibs_watched_file *file)
{
	char path[80], first;

	snprintf(path, sizeof(path), "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, file->pid,
		 file->start, file->end);
	return readlink(path, &first, 1) == 1;
}

/*
 * Finds which of the changed files of @pid have gone, from one reading. @changed has a bit for each
 * file. Return: the bits of that process.
 */
static uint64_t inspect(struct zibs_unmaps *unmaps, uint32_t pid, uint64_t changed,
			struct zibs_proc *proc, uint64_t now_ns)
{
	struct zibs_proc_reading reading = { 0 };
	bool alive = !kill((pid_t)pid, 0) || errno != ESRCH;
	bool readable = alive && !zibs_proc_read(proc, pid, &reading) && reading.maps;
	uint64_t own = 0, covered = 0;
	struct zibs_sideband map;
	char *rest, *line;

	for (size_t i = 0; i < unmaps->count; i++) {
		if (changed >> i & 1 && unmaps->files[i].pid == pid) {
			own |= 1ULL << i;
			unmaps->files[i].gone = readable;
		}
	}
	for (rest = reading.maps; (line = strsep(&rest, "\n"));) {
		if (!zibs_mapping_parse(line, &map))
			continue;
		for (size_t i = 0; i < unmaps->count; i++) {
			if (own >> i & 1 && overlaps(&unmaps->files[i], &map)) {
				covered |= 1ULL << i;
				unmaps->files[i].gone &= !is_file(map.map.binary.name);
			}
		}
	}
	zibs_proc_reading_release(&reading);
	for (size_t i = 0; i < unmaps->count; i++) {
		if ((own & ~covered) >> i & 1)
			unmaps->files[i].sure_ns = now_ns;
	}
	return own;
}

static bool look(struct zibs_unmaps *unmaps, struct zibs_proc *proc, uint64_t now_ns)
{
	uint64_t changed = 0;
	bool gone = false;

	for (size_t i = 0; i < unmaps->count; i++) {
		if (is_unchanged(&unmaps->files[i]))
			unmaps->files[i].sure_ns = now_ns;
		else
			changed |= 1ULL << i;
	}
	for (uint64_t left = changed; left;)
		left &= ~inspect(unmaps, unmaps->files[__builtin_ctzll(left)].pid, left, proc,
				 now_ns);
	/* One that has changed but not gone, as when a part of it is left, cannot be watched. */
	for (size_t i = unmaps->count; i--;) {
		if (unmaps->files[i].gone)
			gone = true;
		else if (changed >> i & 1)
			drop(unmaps, i);
	}
	return gone;
}

bool zibs_unmaps_look(struct zibs_unmaps *unmaps, struct zibs_proc *proc, bool now)
{
	uint64_t now_ns = zibs_now_ns(), before_ns, cost_ns;
	bool gone;

	if (!unmaps->count || (!now && now_ns < unmaps->next_look_ns))
		return false;
	before_ns = zibs_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	gone = look(unmaps, proc, now_ns);
	cost_ns = zibs_clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
	unmaps->next_look_ns = now_ns + MAX(INTERVAL_NS, cost_ns * INTERVAL_PER_COST);
	return gone;
}

int zibs_unmaps_pour(struct zibs_unmaps *unmaps, const struct zibs_sink *sink)
{
	int ret = 0;

	for (size_t i = unmaps->count; !ret && i--;) {
		const struct zibs_watched_file *file = &unmaps->files[i];
		struct zibs_sideband hole = { .kind = ZIBS_SIDEBAND_MAP,
					      .time_ns = file->sure_ns + 1,
					      .pid = file->pid,
					      .tid = file->pid,
					      .map = { .start = file->start,
						       .size = file->end - file->start,
						       .binary.name = ZIBS_HOLE_NAME } };

		if (!file->gone)
			continue;
		drop(unmaps, i);
		ret = sink->sideband(&hole, sink->arg);
	}
	return ret;
}
