// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <unistd.h>

#include "errors.h"
#include "symbols/bundle.h"
#include "symbols/jit_files.h"
#include "symbols/jitdump.h"
#include "symbols/perf_map.h"
#include "symbols/process.h"
#include "symbols/sources.h"

#define JIT_REMEDY                                                            \
	"have the runtime write it: node --perf-basic-prof, python -X perf, " \
	"java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"
/* Some runtimes log the code that they had before they began the dump. */
#define DUMP_SLACK_NS NSEC_PER_SEC

/* A process that ran generated code, its own or its parent's. */
struct suspect {
	uint64_t began_ns;	 /* 0 if that was before the recording */
	struct zibs_binary dump; /* without a name if it mapped none */
	uint64_t dump_mapped_ns;
	bool generates;
};

static int open_map(const char *root, const char *directory, uint32_t pid, struct stat *status)
{
	g_autofree char *path = g_strdup_printf("%s/" PERF_MAP_NAME, directory, (int)pid);

	return open_regular(root, path, status);
}

/* One that the user vouches for: under --symfs, or in an archive. */
static int open_given_map(const struct search *search, uint32_t pid, struct stat *status)
{
	g_autofree char *name = g_strdup_printf(JIT_PREFIX "%u]", pid);
	g_autofree char *member =
		member_of_binary(&(struct zibs_binary){ .name = name }, PART_PERF_MAP);
	int fd = bundle_open_member(search->lookup.bundle, member, status);

	if (fd < 0 && search->symfs)
		fd = open_map(search->symfs, "/tmp", pid, status);
	if (fd < 0 && search->symfs)
		fd = open_map(search->symfs, "", pid, status);
	return fd;
}

static uint64_t wall_offset_ns(const struct search *search)
{
	return zibs_reader_recording(search->reader)->wall_offset_ns;
}

static bool was_recorded_here(const struct search *search)
{
	return search->live ||
	       !strcmp(zibs_reader_recording(search->reader)->hostname, g_get_host_name());
}

static bool is_before_the_end(const struct search *search, uint64_t wall_ns)
{
	return search->live ||
	       wall_ns <= zibs_reader_summary(search->reader)->run.end_ns + wall_offset_ns(search);
}

static bool was_begun_before_the_end(const struct search *search, int fd)
{
	struct statx_timestamp *begun;
	struct statx status;

	if (statx(fd, "", AT_EMPTY_PATH, STATX_BTIME | STATX_MTIME, &status))
		return false;
	begun = status.stx_mask & STATX_BTIME ? &status.stx_btime : &status.stx_mtime;
	return is_before_the_end(search, begun->tv_sec * NSEC_PER_SEC + begun->tv_nsec);
}

/*
 * Process ids come round again. A map is another process's if it was finished before ours began, or
 * begun after the recording; unless ours still runs, as a JVM that is asked for its map afterwards.
 */
static int open_local_map(const struct search *search, uint32_t pid, uint64_t born_ns,
			  struct stat *status)
{
	g_autofree char *root = g_strdup_printf("/proc/%u/root", pid);
	uint64_t living_ns = was_recorded_here(search) ? process_born_ns((pid_t)pid) : 0;
	bool lives = living_ns && is_before_the_end(search, zibs_clock_ns(CLOCK_REALTIME) -
								    zibs_now_ns() + living_ns);
	int fd = lives ? open_map(root, "/tmp", process_own_pid((pid_t)pid), status) : -ENOENT;

	if (fd < 0)
		fd = open_map("/", "/tmp", pid, status);
	if (fd < 0 ||
	    (was_recorded_here(search) && (lives || was_begun_before_the_end(search, fd)) &&
	     written_by_ns(status, wall_offset_ns(search)) >=
		     (int64_t)(lives ? living_ns : born_ns)))
		return fd;
	close(fd);
	return -ESTALE;
}

static uint32_t pid_of(const struct zibs_binary *binary)
{
	return strtoul(binary->name + strlen(JIT_PREFIX), NULL, 10);
}

int jit_open_map(const struct search *search, const struct zibs_binary *binary, struct stat *status)
{
	int fd = open_given_map(search, pid_of(binary), status);

	return fd < 0 ? open_local_map(search, pid_of(binary), 0, status) : fd;
}

/* Return: its bytes, for g_free(); or NULL. */
static void *read_whole(int fd, size_t size)
{
	g_autofree void *bytes = size <= JIT_FILE_BYTES_MAX ? g_try_malloc(size) : NULL;

	return bytes && !zibs_read_at(fd, bytes, size, 0) ? g_steal_pointer(&bytes) : NULL;
}

int jit_open_dump(const char *root, const struct zibs_binary *dump)
{
	const char *roots[] = { root, "/" };

	for (size_t at = 0; at < ARRAY_SIZE(roots); at++) {
		int handle = open_handle(roots[at], dump->name), fd = -ENOENT;
		struct stat status;

		if (handle < 0)
			continue;
		/* It may be empty yet. */
		if (!fstat(handle, &status) && S_ISREG(status.st_mode) &&
		    (!dump->inode || status.st_ino == dump->inode))
			fd = reopen_handle(handle);
		close(handle);
		if (fd >= 0)
			return fd;
	}
	return -ENOENT;
}

bool jit_read_dump(struct jit_history *history, uint32_t pid, int fd, struct zibs_range plausible,
		   bool has_map)
{
	struct stat status;
	g_autofree void *bytes =
		fd < 0 || fstat(fd, &status) ? NULL : read_whole(fd, status.st_size);
	size_t count = history->codes->len;

	if (!bytes || (has_map && !jitdump_is_whole(bytes, status.st_size)))
		return false;
	plausible.first -= MIN(plausible.first, DUMP_SLACK_NS);
	plausible.last += DUMP_SLACK_NS;
	jitdump_parse(history, pid, bytes, status.st_size, plausible);
	g_ptr_array_add(history->kept, g_steal_pointer(&bytes));
	return history->codes->len > count;
}

static bool read_dump(struct jit_history *history, const struct search *search, uint32_t pid,
		      const struct suspect *suspect, bool has_map)
{
	g_autofree char *root = g_strdup_printf("/proc/%u/root", pid);
	g_autofree char *name = g_path_get_basename(suspect->dump.name);
	struct zibs_range plausible = { suspect->dump_mapped_ns, 0 };
	struct stat status;
	int fd = search->symfs ? open_regular(search->symfs, suspect->dump.name, &status) : -ENOENT;
	bool used;

	if (fd < 0 && search->symfs)
		fd = open_regular(search->symfs, name, &status);
	if (fd < 0 && was_recorded_here(search))
		fd = jit_open_dump(root, &suspect->dump);
	if (fd < 0)
		return false;
	/* perf's samples are on the runtimes' clock only with -k mono, and it then notes the
	 * wall's. */
	if (wall_offset_ns(search) && !fstat(fd, &status))
		plausible.last = MAX(written_by_ns(&status, wall_offset_ns(search)), 0);
	used = jit_read_dump(history, pid, fd, plausible, has_map);
	close(fd);
	return used;
}

static void explain(struct jit_task *task, uint32_t pid, int code)
{
	struct zibs_error *err = task->failure = g_new0(struct zibs_error, 1);

	if (code == -ESTALE)
		zibs_fail(err, code, "put the right one in a directory, and give that to --symfs",
			  "/tmp/perf-%u.map is not from this run", pid);
	else if (code == -ENOENT || code == -ENOEXEC)
		zibs_fail(err, code, JIT_REMEDY, "it has no /tmp/perf-%u.map", pid);
	else if (code == -EFBIG)
		zibs_fail(err, code, NULL, "/tmp/perf-%u.map is larger than 1 GiB", pid);
	else
		zibs_fail(err, code, NULL, "/tmp/perf-%u.map cannot be read: %s", pid,
			  g_strerror(-code));
}

static int read_map(struct jit_history *history, uint32_t pid, int fd, const struct stat *status,
		    uint64_t by_ns)
{
	g_autofree char *text = read_whole(fd, status->st_size);

	if (!text)
		return status->st_size > JIT_FILE_BYTES_MAX ? -EFBIG : -EIO;
	perf_map_parse(history, pid, text, status->st_size, (struct window){ 0, by_ns });
	return 0;
}

static void read_process(struct jit_history *history, const struct search *search, uint32_t pid,
			 const struct suspect *suspect)
{
	struct jit_task *task = jit_history_task(history, pid);
	uint64_t by_ns = JIT_NO_TIME;
	struct stat status;
	int fd, ret = 0;

	if (task->has_code)
		return;
	fd = open_given_map(search, pid, &status);
	/* A copy's time says nothing of its lines, but the original's does. */
	if (fd < 0 &&
	    (fd = open_local_map(search, pid, task->born_ns ?: suspect->began_ns, &status)) >= 0 &&
	    wall_offset_ns(search))
		by_ns = written_by_ns(&status, wall_offset_ns(search));
	if (!suspect->dump.name || !read_dump(history, search, pid, suspect, fd >= 0))
		ret = fd < 0 ? fd : read_map(history, pid, fd, &status, by_ns);
	if (fd >= 0)
		close(fd);
	if (ret)
		explain(task, pid, ret);
}

static struct suspect *suspect_of(GHashTable *suspects, uint32_t pid, uint64_t began_ns)
{
	struct suspect *suspect = g_hash_table_lookup(suspects, GUINT_TO_POINTER(pid));

	if (!suspect) {
		suspect = g_memdup2(&(struct suspect){ .began_ns = began_ns }, sizeof(*suspect));
		g_hash_table_insert(suspects, GUINT_TO_POINTER(pid), suspect);
	}
	return suspect;
}

static void note_change(GHashTable *suspects, const struct zibs_sideband *change)
{
	if (change->kind == ZIBS_SIDEBAND_EXEC) {
		suspect_of(suspects, change->pid, change->time_ns);
	} else if (change->kind == ZIBS_SIDEBAND_FORK) {
		bool inherits = suspect_of(suspects, change->fork.parent_pid, 0)->generates;

		suspect_of(suspects, change->pid, change->time_ns)->generates |= inherits;
	} else if (jitdump_is_announced_by(change)) {
		suspect_of(suspects, change->pid, 0)->dump = change->map.binary;
		suspect_of(suspects, change->pid, 0)->dump_mapped_ns = change->time_ns;
	} else if (change->kind == ZIBS_SIDEBAND_MAP && is_generated(&change->map.binary)) {
		suspect_of(suspects, change->pid, 0)->generates = true;
	}
}

void jit_read_files(struct jit_history *history, const struct search *search)
{
	g_autoptr(GHashTable) suspects = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct zibs_sideband change;
	GHashTableIter iterator;
	void *pid, *suspect;

	for (size_t at = 0; zibs_reader_sideband(search->reader, at, &change); at++)
		note_change(suspects, &change);
	g_hash_table_iter_init(&iterator, suspects);
	while (g_hash_table_iter_next(&iterator, &pid, &suspect)) {
		if (((struct suspect *)suspect)->generates)
			read_process(history, search, GPOINTER_TO_UINT(pid), suspect);
	}
}

void jit_explain_lack(const struct jit_history *history, const struct zibs_binary *binary,
		      struct zibs_error *err)
{
	uint32_t pid = pid_of(binary);
	const struct jit_task *task = g_hash_table_lookup(history->tasks, GUINT_TO_POINTER(pid));

	if (task && task->failure)
		*err = *task->failure;
}
