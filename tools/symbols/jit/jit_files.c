// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <unistd.h>

#include "base/diag.h"
#include "lib/errors.h"
#include "symbols/binary/bundle.h"
#include "symbols/binary/sources.h"
#include "symbols/jit/jit_files.h"
#include "symbols/jit/jitdump.h"
#include "symbols/jit/perf_map.h"
#include "symbols/process.h"

#define JIT_REMEDY                                                            \
	"have the runtime write it: node --perf-basic-prof, python -X perf, " \
	"java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"
#define POSTGRESQL_REMEDY \
	"PostgreSQL lists its compiled queries if it runs with jit_profiling_support=on, in postgresql.conf or `-c`"
#define OVER_BUDGET "all perf maps and jitdumps together may take 1 GiB"
/* Some runtimes log the code that they had before they began the dump. */
#define DUMP_SLACK_NS NSEC_PER_SEC

/* A process that ran generated code, its own or its parent's. */
struct suspect {
	uint64_t began_ns;	 /* 0 if that was before the recording */
	struct zibs_binary dump; /* without a name if it mapped none */
	uint64_t dump_mapped_ns;
	bool generates;
	bool is_postgresql; /* which writes no map, but a jitdump */
};

bool jit_is_file_of(uid_t user, const struct stat *status)
{
	return user == NO_USER || status->st_uid == user ||
	       (!status->st_uid && status->st_mode & S_IROTH);
}

int jit_open_file(const char *root, const char *path, uid_t user, struct stat *status)
{
	g_autofree char *directory = g_path_get_dirname(path), *name = g_path_get_basename(path);
	int parent = open_handle(root, directory), handle, fd = -EPERM;

	if (parent < 0)
		return parent;
	handle = openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	handle = handle < 0 ? -errno : handle;
	close(parent);
	if (handle < 0)
		return handle;
	if (!fstat(handle, status) && S_ISREG(status->st_mode) && status->st_nlink == 1 &&
	    jit_is_file_of(user, status))
		fd = reopen_handle(handle);
	close(handle);
	return fd;
}

static int open_map(const char *root, const char *directory, uint32_t pid, uid_t user,
		    struct stat *status)
{
	g_autofree char *path = g_strdup_printf("%s/" PERF_MAP_NAME, directory, (int)pid);
	int fd = jit_open_file(root, path, user, status);

	if (fd < 0 || status->st_size)
		return fd;
	close(fd);
	return -ENOENT;
}

/* One that the user vouches for: under --symfs, or in an archive. */
static int open_given_map(const struct search *search, uint32_t pid, struct stat *status)
{
	g_autofree char *name = g_strdup_printf(JIT_PREFIX "%u]", pid);
	g_autofree char *member =
		member_of_binary(&(struct zibs_binary){ .name = name }, PART_PERF_MAP);
	int fd = bundle_open_member(search->lookup.bundle, member, status);

	if (fd < 0 && search->symfs)
		fd = open_map(search->symfs, "/tmp", pid, NO_USER, status);
	if (fd < 0 && search->symfs)
		fd = open_map(search->symfs, "", pid, NO_USER, status);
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

/* Return: when the recorded process began, if it still runs; or 0. */
static uint64_t living_since_ns(const struct search *search, uint32_t pid)
{
	uint64_t born_ns = was_recorded_here(search) ? process_born_ns((pid_t)pid) : 0;

	return is_before_the_end(search, zibs_clock_ns(CLOCK_REALTIME) - zibs_now_ns() + born_ns) ?
		       born_ns :
		       0;
}

static uid_t living_user(const struct search *search, uint32_t pid)
{
	return living_since_ns(search, pid) ? process_user((pid_t)pid) : NO_USER;
}

/*
 * Process ids come round again. A map is another process's if it was finished before ours began, or
 * begun after the recording; unless ours still runs, as a JVM that is asked for its map afterwards.
 */
static int open_local_map(const struct search *search, uint32_t pid, uint64_t born_ns,
			  struct stat *status)
{
	g_autofree char *root = g_strdup_printf("/proc/%u/root", pid);
	uint64_t living_ns = living_since_ns(search, pid);
	uid_t user = living_user(search, pid);
	/* Without a user to check the file against, the process's own root is not to be trusted. */
	bool lives = living_ns && user != NO_USER;
	int fd =
		lives ? open_map(root, "/tmp", process_own_pid((pid_t)pid), user, status) : -ENOENT;

	if (fd < 0 && fd != -EPERM)
		fd = open_map("/", "/tmp", pid, user, status);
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
	g_autofree void *bytes = g_try_malloc(size);

	return bytes && !zibs_read_at(fd, bytes, size, 0) ? g_steal_pointer(&bytes) : NULL;
}

static bool fits_budget(const struct jit_history *history, size_t bytes)
{
	return jit_spend(&(size_t){ history->spent }, bytes);
}

void jit_tell_of_drop(struct jit_history *history, uint32_t pid, const char *file)
{
	struct jit_task *task = jit_history_task(history, pid);

	warning("the %s of process %u is left out: " OVER_BUDGET, file, pid);
	task->failure = task->failure ?: g_new0(struct zibs_error, 1);
	zibs_fail(task->failure, -EFBIG, NULL, "its %s was left out", file);
}

int jit_open_dump(const char *root, const struct zibs_binary *dump, uid_t user)
{
	const char *roots[] = { root, "/" };

	/* If it has gone, its root would be another process's. */
	for (size_t at = user == NO_USER; at < ARRAY_SIZE(roots); at++) {
		struct stat status;
		int fd = jit_open_file(roots[at], dump->name, user, &status);

		if (fd < 0)
			continue;
		if (!dump->inode || status.st_ino == dump->inode)
			return fd;
		close(fd);
	}
	return -ENOENT;
}

bool jit_read_dump(struct jit_history *history, uint32_t pid, int fd, struct zibs_range plausible,
		   bool has_map)
{
	size_t count = history->codes->len;
	g_autofree void *bytes = NULL;
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return false;
	if (!fits_budget(history, status.st_size)) {
		jit_tell_of_drop(history, pid, "jitdump");
		return false;
	}
	bytes = read_whole(fd, status.st_size);
	if (!bytes || (has_map && !jitdump_is_whole(bytes, status.st_size)))
		return false;
	history->spent += status.st_size;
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
	int fd = search->symfs ?
			 jit_open_file(search->symfs, suspect->dump.name, NO_USER, &status) :
			 -ENOENT;
	bool used;

	if (fd < 0 && search->symfs)
		fd = jit_open_file(search->symfs, name, NO_USER, &status);
	if (fd < 0 && was_recorded_here(search))
		fd = jit_open_dump(root, &suspect->dump, living_user(search, pid));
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

static void explain(struct jit_task *task, uint32_t pid, const struct suspect *suspect, int code)
{
	struct zibs_error *err = task->failure = g_new0(struct zibs_error, 1);

	if (code == -ESTALE)
		zibs_fail(err, code, "put the right one in a directory, and give that to --symfs",
			  "/tmp/perf-%u.map is not from this run", pid);
	else if (code == -ENOENT && suspect->is_postgresql)
		zibs_fail(err, code, POSTGRESQL_REMEDY, "it wrote no jitdump that can be read");
	else if (code == -ENOENT || code == -ENOEXEC)
		zibs_fail(err, code, JIT_REMEDY, "it has no /tmp/perf-%u.map", pid);
	else if (code == -EPERM)
		zibs_fail(err, code,
			  "if you trust it, copy it to a directory and give that to --symfs",
			  "/tmp/perf-%u.map is a link, or is no plain file of the process's user",
			  pid);
	else
		zibs_fail(err, code, NULL, "/tmp/perf-%u.map cannot be read: %s", pid,
			  g_strerror(-code));
}

static int read_map(struct jit_history *history, uint32_t pid, int fd, const struct stat *status,
		    uint64_t by_ns)
{
	bool fits = fits_budget(history, status->st_size);
	g_autofree char *text = fits ? read_whole(fd, status->st_size) : NULL;

	if (fits && !text)
		return -EIO;
	if (!fits || !jit_spend(&history->spent, perf_map_cost(text, status->st_size))) {
		jit_tell_of_drop(history, pid, "perf map");
		return 0;
	}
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

	if (task->has_code || task->failure)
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
	if (ret && !task->failure)
		explain(task, pid, suspect, ret);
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
		const struct suspect *parent = suspect_of(suspects, change->fork.parent_pid, 0);
		struct suspect *child = suspect_of(suspects, change->pid, change->time_ns);

		child->generates |= parent->generates;
		child->is_postgresql |= parent->is_postgresql;
	} else if (jitdump_is_announced_by(change)) {
		suspect_of(suspects, change->pid, 0)->dump = change->map.binary;
		suspect_of(suspects, change->pid, 0)->dump_mapped_ns = change->time_ns;
	} else if (change->kind == ZIBS_SIDEBAND_MAP && is_generated(&change->map.binary)) {
		suspect_of(suspects, change->pid, 0)->generates = true;
	} else if (change->kind == ZIBS_SIDEBAND_MAP &&
		   g_str_has_suffix(change->map.binary.name, "/llvmjit.so")) {
		suspect_of(suspects, change->pid, 0)->is_postgresql = true;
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
