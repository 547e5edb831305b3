// SPDX-License-Identifier: LGPL-2.1-or-later
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/sampler/build_id.h"
#include "lib/sampler/mapping.h"
#include "lib/util.h"

#define DELETED " (deleted)"
#define MEMFD "/memfd:"
/*
 * Where x86-64 Linux puts position-independent programs and libraries at random. The first starts
 * 4 GiB above, and the second ends 64 GiB below, where they lie without randomisation.
 */
#define RANDOM_PROGRAMS_START 0x555655554000ULL
#define RANDOM_PROGRAMS_END 0x655555554000ULL
#define RANDOM_LIBRARIES_START 0x700000000000ULL
#define RANDOM_LIBRARIES_END 0x7ff000000000ULL

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static bool is_anonymous(const char *name)
{
	return !*name || starts_with(name, "//") || starts_with(name, "[anon") ||
	       starts_with(name, "/dev/zero") || starts_with(name, "/anon_hugepage") ||
	       starts_with(name, "/SYSV");
}

/* Inode numbers are reused at once, so a file written since it was mapped may be another. */
static bool written_since(const struct stat *file, uint64_t mapped_ns)
{
	uint64_t age_ns = zibs_clock_ns(CLOCK_REALTIME) - zibs_timespec_ns(&file->st_mtim);

	return mapped_ns && age_ns < zibs_now_ns() - mapped_ns;
}

static bool identify_at(struct zibs_binary_cache *cache, struct zibs_sideband *map,
			const char *path)
{
	struct zibs_binary *binary = &map->map.binary;
	struct zibs_binary_cache_entry *entry;
	struct zibs_binary found;
	struct stat file;
	int fd;

	/* Only a regular file may be opened: a device would notice. */
	if (stat(path, &file) || !S_ISREG(file.st_mode) || file.st_ino != binary->inode ||
	    written_since(&file, map->time_ns))
		return false;
	found = (struct zibs_binary){ .inode = file.st_ino,
				      .file_size = file.st_size,
				      .mtime_ns = zibs_timespec_ns(&file.st_mtim) };
	entry = &cache->entries[file.st_ino % ARRAY_SIZE(cache->entries)];
	if (entry->device != file.st_dev || entry->binary.inode != found.inode ||
	    entry->binary.file_size != found.file_size ||
	    entry->binary.mtime_ns != found.mtime_ns) {
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
		if (fd < 0)
			return false;
		zibs_build_id_from_file(&found, fd);
		close(fd);
		*entry = (struct zibs_binary_cache_entry){ file.st_dev, found };
	}
	found = entry->binary;
	found.name = binary->name;
	/* As when the kernel gives the build id, so that both are one binary. */
	if (found.build_id_size)
		found.inode = found.file_size = found.mtime_ns = 0;
	*binary = found;
	return true;
}

/* Through the task's own root; for a deleted file, through the mapping. */
static bool identify_through_proc(struct zibs_binary_cache *cache, struct zibs_sideband *map)
{
	char path[PATH_MAX + 64];

	/* Many a process has ended by now. Asking costs far less than two failed look-ups. */
	if (kill((pid_t)map->pid, 0) && errno == ESRCH)
		return false;
	snprintf(path, sizeof(path), "/proc/%u/root%s", map->pid, map->map.binary.name);
	if (identify_at(cache, map, path))
		return true;
	snprintf(path, sizeof(path), "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, map->pid,
		 map->map.start, map->map.start + map->map.size);
	return identify_at(cache, map, path);
}

static void identify(struct zibs_binary_cache *cache, struct zibs_sideband *map)
{
	if (!identify_through_proc(cache, map))
		identify_at(cache, map, map->map.binary.name);
}

static void copy_without_deleted(char name[PATH_MAX], const char *given)
{
	size_t length = strnlen(given, PATH_MAX - 1);

	if (length > strlen(DELETED) && starts_with(given + length - strlen(DELETED), DELETED))
		length -= strlen(DELETED);
	memcpy(name, given, length);
	name[length] = '\0';
}

void zibs_mapping_name(struct zibs_sideband *map, char name[PATH_MAX])
{
	struct zibs_binary *binary = &map->map.binary;

	copy_without_deleted(name, binary->name);
	binary->name = name;
	binary->shared &= !map->map.executable;
	if (binary->shared && is_anonymous(name)) {
		/* The inode, which for System V is the segment's id, tells them apart. */
		binary->name = starts_with(name, "/SYSV") ? "[sysv]" : "[shared]";
	} else if (map->map.executable &&
		   (is_anonymous(name) || (starts_with(name, MEMFD) && !binary->build_id_size))) {
		/* A JIT's map file lists addresses, so they serve as offsets. */
		snprintf(name, PATH_MAX, "[jit:%u]", map->pid);
		*binary = (struct zibs_binary){ .name = name };
		map->map.offset = map->map.start;
	} else if (is_anonymous(name) || name[0] != '/') {
		*binary = (struct zibs_binary){ .name = is_anonymous(name) ? "[anon]" : name };
		map->map.offset = 0;
	}
}

int zibs_mapping_pour(struct zibs_binary_cache *cache, struct zibs_sideband *map,
		      const struct zibs_sink *sink)
{
	struct zibs_binary *binary = &map->map.binary;
	const char *given = binary->name;
	char name[PATH_MAX];
	int ret;

	/* The vsyscall page: its address would be the one kernel address in a user's recording. */
	if (map->map.start >> 63)
		return 0;
	/* A memfd may hold generated code or a program, and only the latter has a build id. */
	if (map->map.executable && starts_with(given, MEMFD) && !binary->build_id_size)
		identify(cache, map);
	zibs_mapping_name(map, name);
	/* Below 4 GiB it is a 32-bit task's, which is another image than ours. */
	if (!strcmp(binary->name, "[vdso]") && map->map.start > UINT32_MAX)
		zibs_build_id_of_vdso(binary);
	/* Shared data is one thing to all who map it, however its size and time change. */
	else if (binary->name[0] == '/' && !binary->build_id_size && !binary->shared)
		identify(cache, map);
	ret = sink->sideband(map, sink->arg);
	binary->name = given;
	return ret;
}

bool zibs_mapping_lasts(const struct zibs_sideband *map)
{
	const char *name = map->map.binary.name;
	uint64_t start = map->map.start;

	if (!map->map.executable || name[0] != '/')
		return false;
	if (start >= RANDOM_PROGRAMS_START && start < RANDOM_PROGRAMS_END)
		return true;
	return start >= RANDOM_LIBRARIES_START && start < RANDOM_LIBRARIES_END &&
	       (starts_with(basename(name), "libc.so") || starts_with(basename(name), "ld-linux"));
}

bool zibs_mapping_parse(char *line, struct zibs_sideband *map)
{
	char *at = line;
	uint64_t end;
	bool shared;

	map->map.start = strtoull(at, &at, 16);
	if (*at != '-')
		return false;
	end = strtoull(at + 1, &at, 16);
	if (end <= map->map.start || strlen(at) < sizeof(" rwxp"))
		return false;
	map->map.size = end - map->map.start;
	map->map.executable = at[3] == 'x';
	shared = at[4] == 's';
	map->map.offset = strtoull(at + strlen(" rwxp"), &at, 16);
	at = *at ? strchr(at + 1, ' ') : NULL; /* past the device */
	if (!at)
		return false;
	map->map.binary = (struct zibs_binary){ .shared = shared, .inode = strtoull(at, &at, 10) };
	at += strspn(at, " ");
	at[strcspn(at, "\n")] = '\0';
	map->map.binary.name = at;
	return true;
}
