// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/sampler/build_id.h"
#include "symbols/binary/copies.h"
#include "symbols/binary/identity.h"
#include "symbols/binary/image.h"
#include "symbols/binary/pins.h"
#include "symbols/binary/remaps.h"
#include "symbols/binary/sources.h"
#include "symbols/jit/jit_watch.h"

#define PINS_MAX 4096
#define FILES_RATIO 4 /* of the limit on open files, the pins take no more than this part */
#define SEEN_MAX 65536
#define MEMFD_PREFIX "/memfd:"
#define PARENTS 4096
#define ANCESTORS_MAX 4

struct pins {
	GHashTable *seen; /* by identity: its descriptor plus one, or 0 if it is not held */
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

static void unpin(void *value)
{
	if (value)
		close(GPOINTER_TO_INT(value) - 1);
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
static int open_through_ancestors(const struct pins *pins, const struct zibs_sideband *map)
{
	uint32_t pid = map->pid;
	int fd = -ENOENT;

	for (int at = 0; fd < 0 && at < ANCESTORS_MAX && (pid = pins->parents[pid % PARENTS]);
	     at++) {
		g_autofree char *root = g_strdup_printf("/proc/%u/root", pid);

		fd = open_build(root, map->map.binary.name, &map->map.binary);
	}
	return fd;
}

static int open_mapped(const struct pins *pins, const struct zibs_sideband *map)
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
							      open_through_ancestors(pins, map);
}

/*
 * @given is a descriptor of the binary, which stays the caller's; or negative, to look for it.
 * Return: the descriptor that holds the binary, or a negative number.
 */
static int pin(struct pins *pins, const struct zibs_sideband *map, int given)
{
	const struct zibs_binary *binary = &map->map.binary;
	g_autoptr(GBytes) identity = binary_identity(binary);
	void *value;
	int fd;

	if (g_hash_table_lookup_extended(pins->seen, identity, NULL, &value))
		return GPOINTER_TO_INT(value) - 1;
	if (pins->count == pins->limit || g_hash_table_size(pins->seen) == SEEN_MAX)
		return -EMFILE;
	fd = given < 0 ? open_mapped(pins, map) : fcntl(given, F_DUPFD_CLOEXEC, 0);
	/* The next process to map it may live longer. */
	if (fd < 0)
		return fd;
	/* Half of the pins are kept for files that would surely be lost. */
	if (pins->count >= pins->limit / 2 && is_ours_too(binary->name, fd)) {
		close(fd);
		fd = -1;
	} else {
		pins->count++;
	}
	G_LOCK(seen);
	g_hash_table_insert(pins->seen, g_steal_pointer(&identity), GINT_TO_POINTER(fd + 1));
	G_UNLOCK(seen);
	return fd;
}

static void tell_writer(struct pins *pins, const struct zibs_sideband *map)
{
	const struct zibs_sink *sink = zibs_writer_sink(pins->writer);

	pins->telling = true;
	sink->sideband(map, sink->arg);
	pins->telling = false;
}

static void take_copy(const struct zibs_sideband *map, int fd, void *pins)
{
	if (fd >= 0)
		pin(pins, map, fd);
	tell_writer(pins, map);
}

static int watch(const struct zibs_sideband *change, void *arg)
{
	const struct zibs_binary *binary = &change->map.binary;
	struct pins *pins = arg;
	struct zibs_sideband text;
	int fd;

	if (pins->telling)
		return 0;
	jit_watch_note(pins->runtimes, change);
	if (change->kind == ZIBS_SIDEBAND_FORK && change->pid != change->fork.parent_pid) {
		pins->parents[change->pid % PARENTS] = change->fork.parent_pid;
		copies_note_fork(pins->copies, change);
	}
	if (change->kind == ZIBS_SIDEBAND_LOSS && change->pid == ZIBS_EVERY_PID)
		copies_note_loss(pins->copies, change->loss.end_ns);
	if (change->kind != ZIBS_SIDEBAND_MAP || !change->map.executable)
		return 0;
	if (binary->name[0] == '/' && (fd = pin(pins, change, -1)) >= 0)
		remaps_note_text(pins->remaps, change, fd);
	if (!is_generated(binary))
		return 0;
	if (remaps_recognise(pins->remaps, change, &text))
		tell_writer(pins, &text);
	else
		copies_note(pins->copies, change);
	return 0;
}

struct pins *pins_create(struct zibs_writer *writer, bool named)
{
	struct pins *pins = g_new(struct pins, 1);
	struct rlimit files = {};

	getrlimit(RLIMIT_NOFILE, &files);
	*pins = (struct pins){
		.seen = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
					      (GDestroyNotify)g_bytes_unref, unpin),
		.limit = MIN(PINS_MAX, files.rlim_cur / FILES_RATIO),
		.writer = writer,
		.remaps = remaps_create(),
		.copies = copies_create(take_copy, pins),
		.runtimes = jit_watch_create(named),
	};
	zibs_writer_tap(writer, &(struct zibs_sink){ .sideband = watch, .arg = pins });
	return pins;
}

void pins_destroy(struct pins *pins)
{
	if (!pins)
		return;
	g_hash_table_unref(pins->seen);
	copies_destroy(pins->copies);
	remaps_destroy(pins->remaps);
	jit_watch_destroy(pins->runtimes);
	g_free(pins);
}

void pins_step(struct pins *pins)
{
	copies_step(pins->copies);
}

int pins_finish(struct pins *pins, struct zibs_error *err)
{
	int ret;

	copies_stop(pins->copies);
	ret = zibs_writer_drain(pins->writer, err);
	copies_step(pins->copies);
	return ret;
}

int pins_find(const struct pins *pins, const struct zibs_binary *binary)
{
	g_autoptr(GBytes) identity = binary_identity(binary);
	void *value;

	G_LOCK(seen);
	value = pins ? g_hash_table_lookup(pins->seen, identity) : NULL;
	G_UNLOCK(seen);
	return value ? GPOINTER_TO_INT(value) - 1 : -ENOENT;
}

void pins_pour_generated(const struct pins *pins, struct jit_history *history)
{
	if (pins)
		jit_watch_finish(pins->runtimes, history);
}
