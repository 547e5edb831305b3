// SPDX-License-Identifier: LGPL-2.1-or-later
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "lib/errors.h"
#include "lib/sampler/cgroups.h"
#include "lib/sampler/sysfile.h"
#include "lib/util.h"

#define V1 "cgroup"
#define V2 "cgroup2"
#define BOOT_WITH_V2 "boot with systemd.unified_cgroup_hierarchy=1"

/*
 * Finds a mount of that @type which has the @option, unless that is NULL, and which holds the
 * cgroup @name, unless that is "". @path gets the cgroup's folder.
 */
static bool find_mounted(const char *type, const char *option, const char *name, char *path,
			 size_t size)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char strings[PATH_MAX];
	struct mntent mount;
	bool found = false;

	if (!mounts)
		return false;
	while (!found && getmntent_r(mounts, &mount, strings, sizeof(strings))) {
		if (strcmp(mount.mnt_type, type) != 0 || (option && !hasmntopt(&mount, option)))
			continue;
		snprintf(path, size, "%s%s%s", mount.mnt_dir, *name && *name != '/' ? "/" : "",
			 name);
		found = !*name || !access(path, F_OK);
	}
	endmntent(mounts);
	return found;
}

/* Mounting cgroup v2 is no remedy where v1 is in use: nothing would put the processes into it. */
static int fail_for_v1(const char *folder, const char *name, const char *why,
		       struct zibs_error *err)
{
	char remedy[PATH_MAX + sizeof(err->remedy)];

	snprintf(
		remedy, sizeof(remedy),
		"name its processes, as in `-p $(find '%s' -name cgroup.procs -exec cat {} + | paste -sd,)`; or " BOOT_WITH_V2,
		folder);
	return zibs_fail(err, -ENOENT, remedy, "cannot follow cgroup '%s': %s", name, why);
}

/* @mount is that of cgroup v2, which refused with @code; or NULL. */
static int fail_not_found(const char *name, const char *mount, int code, struct zibs_error *err)
{
	static const char only_v1[] = "it is one of cgroup v1, and zibs needs v2";
	char path[PATH_MAX];
	struct statfs fs;

	if (*name == '/' && !statfs(name, &fs) && fs.f_type == CGROUP_SUPER_MAGIC)
		return fail_for_v1(name, name, only_v1, err);
	if (*name && code == -ENOENT && find_mounted(V1, NULL, name, path, sizeof(path)))
		return fail_for_v1(path, name, only_v1, err);
	if (mount)
		return zibs_fail(err, code, "`cat /proc/PID/cgroup` shows a process's cgroup",
				 "cannot open cgroup '%s' below %s: %s", name, mount,
				 strerror(-code));
	if (find_mounted(V1, NULL, "", path, sizeof(path)))
		return zibs_fail(err, -ENOENT, "name processes with -p, or " BOOT_WITH_V2,
				 "cannot find cgroup '%s', and this machine has only cgroup v1",
				 name);
	return zibs_fail(err, -ENOENT, "mount -t cgroup2 none /sys/fs/cgroup",
			 "cannot find cgroup '%s': no cgroups are mounted", name);
}

static int open_if_cgroup(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct statfs fs;

	if (fd < 0 || (!fstatfs(fd, &fs) && fs.f_type == CGROUP2_SUPER_MAGIC))
		return fd;
	close(fd);
	errno = ENOENT;
	return -1;
}

/* /proc/PID/cgroup writes its paths with a leading slash, so such a path may be either kind. */
int zibs_cgroup_open(const char *name, struct zibs_error *err)
{
	int fd = name[0] == '/' ? open_if_cgroup(name) : -1;
	char path[2 * PATH_MAX];
	char mount[PATH_MAX];

	if (fd >= 0)
		return fd;
	if (!find_mounted(V2, NULL, "", mount, sizeof(mount)))
		return fail_not_found(name, NULL, -ENOENT, err);
	snprintf(path, sizeof(path), "%s/%s", mount, name);
	errno = ENOENT;
	fd = name[0] ? open_if_cgroup(path) : -1;
	return fd < 0 ? fail_not_found(name, mount, -errno, err) : fd;
}

static bool folder_of(int cgroup_fd, char folder[PATH_MAX])
{
	char link[32];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", cgroup_fd);
	memset(folder, 0, PATH_MAX);
	return readlink(link, folder, PATH_MAX - 2) > 0;
}

/* The root of the hierarchy has the id 1. A namespace's mount starts further down. */
void zibs_cgroup_kernel_path(int cgroup_fd, char path[PATH_MAX])
{
	char folder[PATH_MAX];
	struct stat own, above;

	*path = '\0';
	if (!folder_of(cgroup_fd, folder) || fstat(cgroup_fd, &own))
		return;
	folder[strlen(folder)] = '/';
	for (char *slash = folder; !*path && (slash = strchr(slash + 1, '/'));) {
		bool root;

		*slash = '\0';
		root = !stat(folder, &above) && above.st_dev == own.st_dev && above.st_ino == 1;
		*slash = '/';
		if (root)
			snprintf(path, PATH_MAX, "%s", slash);
	}
}

int zibs_cgroup_fail_without_perf(int cgroup_fd, struct zibs_error *err)
{
	char folder[PATH_MAX], mount[PATH_MAX];
	char remedy[PATH_MAX + sizeof(err->remedy)];

	if (find_mounted(V1, "perf_event", "", mount, sizeof(mount)) &&
	    folder_of(cgroup_fd, folder))
		return fail_for_v1(folder, folder, "cgroup v1 holds the perf_event controller",
				   err);
	snprintf(
		remedy, sizeof(remedy),
		"name processes with -p; or, unless cgroup v1 has it, `echo +pids >%s/cgroup.subtree_control` wakes it",
		find_mounted(V2, NULL, "", mount, sizeof(mount)) ? mount : "/sys/fs/cgroup");
	return zibs_fail(err, -ENOENT, remedy,
			 "the perf_event controller is not active in this cgroup");
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the cgroups are nested */
static int walk(int parent, const char *name, int (*visit)(int fd, void *arg), void *arg)
{
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;
	int ret;

	if (!dir) {
		if (fd >= 0)
			close(fd);
		return 0;
	}
	ret = visit(fd, arg);
	while (!ret && (entry = readdir(dir))) {
		if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
		    strcmp(entry->d_name, "..") != 0)
			ret = walk(fd, entry->d_name, visit, arg);
	}
	closedir(dir);
	return ret;
}

static int add_members(int fd, void *processes)
{
	return zibs_tasks_add_listed(processes,
				     zibs_sysfile_open("/proc/self/fd/%d/cgroup.procs", fd));
}

int zibs_cgroup_add_processes(int cgroup_fd, struct zibs_tasks *processes)
{
	return walk(cgroup_fd, ".", add_members, processes);
}

int zibs_cgroup_ids_add(struct zibs_cgroup_ids *set, uint64_t id)
{
	if (zibs_array_reserve(&set->ids, &set->capacity, set->count + 1, sizeof(*set->ids)))
		return -ENOMEM;
	set->ids[set->count++] = id;
	return 0;
}

/* On a 64-bit kernel a cgroup's id is its inode number. */
static int add_id(int fd, void *set)
{
	struct stat directory;

	return fstat(fd, &directory) ? 0 : zibs_cgroup_ids_add(set, directory.st_ino);
}

static int by_id(const void *a, const void *b)
{
	return ZIBS_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

void zibs_cgroup_ids_sort(struct zibs_cgroup_ids *set)
{
	zibs_sort(set->ids, set->count, sizeof(*set->ids), by_id);
}

int zibs_cgroup_read_ids(int cgroup_fd, struct zibs_cgroup_ids *set)
{
	int ret = walk(cgroup_fd, ".", add_id, set);

	zibs_cgroup_ids_sort(set);
	return ret;
}

bool zibs_cgroup_ids_has(const struct zibs_cgroup_ids *set, uint64_t id)
{
	return set->count && bsearch(&id, set->ids, set->count, sizeof(id), by_id);
}
