// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/sampler/build_id.h"
#include "symbols/binary/copies.h"
#include "symbols/binary/identity.h"
#include "symbols/binary/image.h"
#include "symbols/binary/held_files.h"
#include "symbols/binary/remaps.h"
#include "symbols/binary/sources.h"
#include "symbols/jit/jit_watch.h"

#define FILES_MAX 4096
#define FILES_RATIO 4 /* of the limit on open files, held ones take no more than this part */
#define SEEN_MAX 65536
#define MEMFD_PREFIX "/memfd:"
#define PARENTS 4096
#define ANCESTORS_MAX 4

struct seen_file {
	int fd;		    /* negative if it is not held */
	uint64_t mapped_ns; /* the latest time at which some process was known to have it */
};

struct held_files {
	GHashTable *seen; /* by identity */
	size_t count;
	size_t limit;
	/* Of recent children, by pid modulo the size. A stale one only leads to no file. */
	uint32_t parents[PARENTS];
	struct zibs_writer *writer;
	bool telling; /* the writer's side-band is our own just now */
	struct remaps *remaps;
	struct copies *copies;
	struct jit_watch *runtimes;
};

/* The recorder changes what was seen while the threads that read binaries look into it. */
G_LOCK_DEFINE_STATIC(seen);

static void let_go(void *value)
{
	struct seen_file *file = value;

	if (file->fd >= 0)
		close(file->fd);
	g_free(file);
}

static bool is_ours_too(const char *path, int fd)
{
	struct stat ours, theirs;

	return !stat(path, &ours) && !fstat(fd, &theirs) && ours.st_dev == theirs.st_dev &&
	       ours.st_ino == theirs.st_ino;
}

struct zibs_binary binary_of_file(int fd, const char *name)
{
	struct zibs_binary binary = { .name = name };
	struct stat status;

	zibs_build_id_from_file(&binary, fd);
	if (!binary.build_id_size && !fstat(fd, &status)) {
		binary.inode = status.st_ino;
		binary.file_size = status.st_size;
		binary.mtime_ns = mtime_ns(&status);
	}
	return binary;
}

/* The path may lead to another file by now. */
static int open_build(const char *root, const char *path, const struct zibs_binary *binary)
{
	struct stat status;
	int fd = open_regular(root, path, &status);
	struct zibs_binary found = { .name = binary->name };

	if (fd < 0)
		return fd;
	found.inode = status.st_ino;
	found.file_size = status.st_size;
	found.mtime_ns = mtime_ns(&status);
	if (binary->build_id_size)
		zibs_build_id_from_file(&found, fd);
	if (binary_same_build(binary, &found))
		return fd;
	close(fd);
	return -ESTALE;
}

/* Only a privileged user may follow the links of map_files, but a memfd is often still open. */
static int open_memfd(uint32_t pid, const struct zibs_binary *binary)
{
	g_autofree char *directory = g_strdup_printf("/proc/%u/fd", pid);
	g_autoptr(GDir) descriptors = g_dir_open(directory, 0, NULL);
	const char *number;
	int fd = -ENOENT;

	while (fd < 0 && descriptors && (number = g_dir_read_name(descriptors))) {
		g_autofree char *link = g_build_filename(directory, number, NULL);
		g_autofree char *target = g_file_read_link(link, NULL);

		if (target && g_str_has_prefix(target, binary->name))
			fd = open_build("/", link, binary);
	}
	return fd;
}

/* A process may have ended already, while the shell that started it lives in the same container. */
static int open_through_ancestors(const struct held_files *held, const struct zibs_sideband *map)
{
	uint32_t pid = map->pid;
	int fd = -ENOENT;

	for (int at = 0; fd < 0 && at < ANCESTORS_MAX && (pid = held->parents[pid % PARENTS]);
	     at++) {
		g_autofree char *root = g_strdup_printf("/proc/%u/root", pid);

		fd = open_build(root, map->map.binary.name, &map->map.binary);
	}
	return fd;
}

static int open_mapped(const struct held_files *held, const struct zibs_sideband *map)
{
	const struct zibs_binary *binary = &map->map.binary;
	g_autofree char *root = g_strdup_printf("/proc/%u/root", map->pid);
	g_autofree char *program = g_strdup_printf("/proc/%u/exe", map->pid);
	g_autofree char *mapping =
		g_strdup_printf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, map->pid, map->map.start,
				map->map.start + map->map.size);
	const char *places[][2] = {
		{ root, binary->name }, { "/", binary->name }, { "/", mapping }, { "/", program }
	};
	int fd = -ENOENT;

	for (size_t at = 0; fd < 0 && at < ARRAY_SIZE(places); at++)
		fd = open_build(places[at][0], places[at][1], binary);
	if (fd >= 0)
		return fd;
	return g_str_has_prefix(binary->name, MEMFD_PREFIX) ? open_memfd(map->pid, binary) :
							      open_through_ancestors(held, map);
}

/*
 * @given is a descriptor of the binary, which stays the caller's; or negative, to look for it.
 * Return: the descriptor that holds the binary, or a negative number.
 */
static int hold(struct held_files *held, const struct zibs_sideband *map, int given)
{
	const struct zibs_binary *binary = &map->map.binary;
	g_autoptr(GBytes) identity = binary_identity(binary);
	struct seen_file *file = g_hash_table_lookup(held->seen, identity);
	int fd;

	if (file) {
		file->mapped_ns = zibs_now_ns();
		return file->fd;
	}
	if (held->count == held->limit || g_hash_table_size(held->seen) == SEEN_MAX)
		return -EMFILE;
	fd = given < 0 ? open_mapped(held, map) : fcntl(given, F_DUPFD_CLOEXEC, 0);
	/* The next process to map it may live longer. */
	if (fd < 0)
		return fd;
	/* Half of the room is kept for files that would surely be lost. */
	if (held->count >= held->limit / 2 && is_ours_too(binary->name, fd)) {
		close(fd);
		fd = -1;
	} else {
		held->count++;
	}
	file = g_new(struct seen_file, 1);
	*file = (struct seen_file){ fd, zibs_now_ns() };
	G_LOCK(seen);
	g_hash_table_insert(held->seen, g_steal_pointer(&identity), file);
	G_UNLOCK(seen);
	return fd;
}

static void tell_writer(struct held_files *held, const struct zibs_sideband *map)
{
	const struct zibs_sink *sink = zibs_writer_sink(held->writer);

	held->telling = true;
	sink->sideband(map, sink->arg);
	held->telling = false;
}

static void take_copy(const struct zibs_sideband *map, int fd, void *held)
{
	if (fd >= 0)
		hold(held, map, fd);
	tell_writer(held, map);
}

static int watch(const struct zibs_sideband *change, void *arg)
{
	const struct zibs_binary *binary = &change->map.binary;
	struct held_files *held = arg;
	struct zibs_sideband text;
	int fd;

	if (held->telling)
		return 0;
	jit_watch_note(held->runtimes, change);
	if (change->kind == ZIBS_SIDEBAND_FORK && change->pid != change->fork.parent_pid) {
		held->parents[change->pid % PARENTS] = change->fork.parent_pid;
		copies_note_fork(held->copies, change);
	}
	if (change->kind == ZIBS_SIDEBAND_LOSS && change->pid == ZIBS_EVERY_PID)
		copies_note_loss(held->copies, change->loss.end_ns);
	if (change->kind != ZIBS_SIDEBAND_MAP || !change->map.executable)
		return 0;
	if (binary->name[0] == '/' && (fd = hold(held, change, -1)) >= 0)
		remaps_note_text(held->remaps, change, fd);
	if (!is_generated(binary))
		return 0;
	if (remaps_recognise(held->remaps, change, &text))
		tell_writer(held, &text);
	else
		copies_note(held->copies, change);
	return 0;
}

struct held_files *held_files_create(struct zibs_writer *writer, bool named)
{
	struct held_files *held = g_new(struct held_files, 1);
	struct rlimit files = {};

	getrlimit(RLIMIT_NOFILE, &files);
	*held = (struct held_files){
		.seen = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
					      (GDestroyNotify)g_bytes_unref, let_go),
		.limit = MIN(FILES_MAX, files.rlim_cur / FILES_RATIO),
		.writer = writer,
		.remaps = remaps_create(),
		.copies = copies_create(take_copy, held),
		.runtimes = jit_watch_create(named),
	};
	zibs_writer_tap(writer, &(struct zibs_sink){ .sideband = watch, .arg = held });
	return held;
}

void held_files_destroy(struct held_files *held)
{
	if (!held)
		return;
	g_hash_table_unref(held->seen);
	copies_destroy(held->copies);
	remaps_destroy(held->remaps);
	jit_watch_destroy(held->runtimes);
	g_free(held);
}

void held_files_step(struct held_files *held)
{
	copies_step(held->copies);
}

int held_files_finish(struct held_files *held, struct zibs_error *err)
{
	int ret;

	copies_stop(held->copies);
	ret = zibs_writer_drain(held->writer, err);
	copies_step(held->copies);
	jit_watch_stop(held->runtimes);
	return ret;
}

void held_files_renew(struct held_files *held, const struct zibs_binary *binary)
{
	g_autoptr(GBytes) identity = binary_identity(binary);
	struct seen_file *file = g_hash_table_lookup(held->seen, identity);

	if (file)
		file->mapped_ns = zibs_now_ns();
}

void held_files_forget_before(struct held_files *held, uint64_t time_ns)
{
	GHashTableIter iterator;
	void *value;

	G_LOCK(seen);
	g_hash_table_iter_init(&iterator, held->seen);
	while (g_hash_table_iter_next(&iterator, NULL, &value)) {
		const struct seen_file *file = value;

		if (file->mapped_ns >= time_ns)
			continue;
		held->count -= file->fd >= 0;
		remaps_forget_file(held->remaps, file->fd);
		g_hash_table_iter_remove(&iterator);
	}
	G_UNLOCK(seen);
	jit_watch_forget_before(held->runtimes, time_ns);
}

int held_files_find(const struct held_files *held, const struct zibs_binary *binary)
{
	g_autoptr(GBytes) identity = binary_identity(binary);
	const struct seen_file *file;
	int fd;

	G_LOCK(seen);
	file = held ? g_hash_table_lookup(held->seen, identity) : NULL;
	fd = file && file->fd >= 0 ? file->fd : -ENOENT;
	G_UNLOCK(seen);
	return fd;
}

void held_files_pour_generated(const struct held_files *held, struct jit_history *history)
{
	if (held)
		jit_watch_pour(held->runtimes, history);
}
