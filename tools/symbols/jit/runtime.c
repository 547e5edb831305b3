// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <unistd.h>

#include "symbols/jit/jit_files.h"
#include "symbols/jit/jitdump.h"
#include "symbols/jit/jvm.h"
#include "symbols/jit/perf_map.h"
#include "symbols/jit/runtime.h"
#include "symbols/process.h"

/* For its end, and for a map that is new or was replaced. */
#define CHECK_INTERVAL_NS (100 * NSEC_PER_MSEC)
/* A JVM spends about 1% of a CPU on its maps. A young one is asked more often, lest it end first.
 */
#define ASK_COST_RATIO 100
#define ASK_INTERVAL_NS NSEC_PER_SEC
#define ASK_AGE_RATIO 8
/* While one JVM keeps us waiting, no other process is looked at. */
#define BUSY_PAUSE_RATIO 10
#define LISTENER_WAIT_NS (2 * NSEC_PER_SEC)
#define LISTENER_POLL_US 5000

struct runtime {
	pid_t pid;
	pid_t own_pid;
	uint64_t born_ns; /* 0 if it had ended when we learnt of it */
	uint64_t ended_ns;
	uid_t user;  /* as last seen, or NO_USER */
	int proc_fd; /* each is negative if it is not open */
	int tmp_fd;
	int map_fd;
	ino_t map_inode;
	int dump_fd;
	uint64_t dump_mapped_ns;
	uint64_t check_ns; /* when that is next due */
	struct map_log *log;
	bool is_jvm;
	struct jvm jvm;
	uint64_t ask_ns; /* when that is next due, or UINT64_MAX */
};

static void replace_fd(int *held, int fd)
{
	if (*held >= 0)
		close(*held);
	*held = fd;
}

static uid_t find_user(struct runtime *runtime)
{
	uid_t user = runtime->ended_ns ? NO_USER : process_user(runtime->pid);

	if (user != NO_USER)
		runtime->user = user;
	return runtime->user;
}

/* An exec may come with another root. */
static void find_tmp(struct runtime *runtime)
{
	g_autofree char *root = g_strdup_printf("/proc/%d/root", runtime->pid);
	int fd = open_handle(root, "/tmp");

	runtime->own_pid = process_own_pid(runtime->pid) ?: runtime->own_pid;
	find_user(runtime);
	if (fd >= 0)
		replace_fd(&runtime->tmp_fd, fd);
}

struct runtime *runtime_create(pid_t pid, const struct runtime *parent, size_t *spent)
{
	g_autofree char *directory = g_strdup_printf("/proc/%d", pid);
	struct runtime *runtime = g_new(struct runtime, 1);

	*runtime = (struct runtime){
		.pid = pid,
		.own_pid = pid,
		.user = NO_USER,
		.proc_fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
		.tmp_fd = -1,
		.map_fd = -1,
		.dump_fd = -1,
		.log = map_log_create(spent),
		.ask_ns = UINT64_MAX,
	};
	/* Read second, it is never the time of an earlier process than the one that is held. */
	runtime->born_ns = process_born_ns(pid);
	/* In a container, a child that has ended leaves no trace of its number there. */
	if (parent && parent->own_pid == parent->pid)
		runtime->tmp_fd = fcntl(parent->tmp_fd, F_DUPFD_CLOEXEC, 0);
	find_tmp(runtime);
	return runtime;
}

static void let_go(struct runtime *runtime)
{
	jvm_release(&runtime->jvm);
	replace_fd(&runtime->proc_fd, -1);
	replace_fd(&runtime->tmp_fd, -1);
	replace_fd(&runtime->map_fd, -1);
}

void runtime_destroy(struct runtime *runtime)
{
	let_go(runtime);
	replace_fd(&runtime->dump_fd, -1);
	map_log_destroy(runtime->log);
	g_free(runtime);
}

bool maps_jvm(const struct zibs_binary *binary)
{
	return g_str_has_suffix(binary->name, "/libjvm.so");
}

void runtime_note_mapping(struct runtime *runtime, const struct zibs_sideband *map,
			  uint64_t named_ns)
{
	g_autofree char *root = g_strdup_printf("/proc/%d/root", runtime->pid);
	int fd;

	if (!runtime->jvm.has_trigger)
		find_tmp(runtime);
	runtime->check_ns = 0;
	if (maps_jvm(&map->map.binary) && !runtime->is_jvm) {
		runtime->is_jvm = true;
		runtime->ask_ns = 0;
	}
	if (maps_jvm(&map->map.binary) && runtime->born_ns && runtime->born_ns <= named_ns)
		runtime->jvm.may_signal = true;
	if (jitdump_is_announced_by(map) &&
	    (fd = jit_open_dump(root, &map->map.binary, find_user(runtime))) >= 0) {
		replace_fd(&runtime->dump_fd, fd);
		runtime->dump_mapped_ns = map->time_ns;
	}
}

static void open_map(struct runtime *runtime)
{
	g_autofree char *root = g_strdup_printf("/proc/self/fd/%d", runtime->tmp_fd);
	g_autofree char *name = g_strdup_printf(PERF_MAP_NAME, runtime->own_pid);
	struct stat status;
	int fd = jit_open_file(root, name, NO_USER, &status);

	if (fd < 0)
		return;
	/* To find the user costs more than the rest of a look, so it is done only for a new file.
	 */
	if (status.st_ino != runtime->map_inode && !jit_is_file_of(find_user(runtime), &status)) {
		close(fd);
		return;
	}
	replace_fd(&runtime->map_fd, fd);
	runtime->map_inode = status.st_ino;
}

/* Return: when the map that it has just written was asked for, or 0. */
static uint64_t ask_jvm(struct runtime *runtime, bool last)
{
	uint64_t start_ns = zibs_now_ns(), end_ns;
	struct jvm *jvm = &runtime->jvm;
	int ret;

	jvm->pid = runtime->pid;
	jvm->own_pid = runtime->own_pid;
	jvm->proc_fd = runtime->proc_fd;
	jvm->tmp_fd = runtime->tmp_fd;
	while ((ret = jvm_ask_for_map(jvm)) == -EAGAIN && last && jvm->has_trigger &&
	       start_ns < jvm->signalled_ns + LISTENER_WAIT_NS) {
		g_usleep(LISTENER_POLL_US);
		start_ns = zibs_now_ns();
	}
	end_ns = zibs_now_ns();
	if (ret == -EAGAIN)
		runtime->ask_ns = end_ns + CHECK_INTERVAL_NS;
	else if (ret == -EBUSY)
		runtime->ask_ns =
			end_ns + MAX((end_ns - start_ns) * BUSY_PAUSE_RATIO, CHECK_INTERVAL_NS);
	else if (ret)
		runtime->ask_ns = UINT64_MAX;
	else
		runtime->ask_ns =
			end_ns + MIN(MAX((end_ns - start_ns) * ASK_COST_RATIO, ASK_INTERVAL_NS),
				     (end_ns - runtime->born_ns) / ASK_AGE_RATIO);
	return ret ? 0 : start_ns;
}

void runtime_look(struct runtime *runtime, bool last)
{
	uint64_t now_ns = zibs_now_ns(), asked_ns = 0;

	if (runtime->ended_ns)
		return;
	if (last || now_ns >= runtime->check_ns) {
		runtime->check_ns = now_ns + CHECK_INTERVAL_NS;
		/* Unlike its number, the directory never passes to another process. */
		runtime->ended_ns =
			faccessat(runtime->proc_fd, "stat", F_OK, 0) ? zibs_now_ns() : 0;
		if (!runtime->ended_ns && runtime->ask_ns != UINT64_MAX &&
		    (last || now_ns >= runtime->ask_ns))
			asked_ns = ask_jvm(runtime, last);
		open_map(runtime);
	}
	if (runtime->map_fd >= 0 && runtime->is_jvm)
		map_log_look_at_snapshot(runtime->log, runtime->map_fd, runtime->born_ns, asked_ns);
	else if (runtime->map_fd >= 0)
		map_log_look(runtime->log, runtime->map_fd, runtime->born_ns);
	if (runtime->ended_ns)
		let_go(runtime);
}

uint64_t runtime_ended_ns(const struct runtime *runtime)
{
	return runtime->ended_ns;
}

bool runtime_has_code(const struct runtime *runtime)
{
	return runtime->dump_fd >= 0 || !map_log_is_empty(runtime->log) ||
	       map_log_was_dropped(runtime->log);
}

void runtime_pour(const struct runtime *runtime, struct jit_history *history)
{
	struct jit_task *task = jit_history_task(history, runtime->pid);
	struct zibs_range plausible = { runtime->dump_mapped_ns, zibs_now_ns() };

	task->born_ns = task->born_ns ?: runtime->born_ns;
	if (jit_read_dump(history, runtime->pid, runtime->dump_fd, plausible,
			  !map_log_is_empty(runtime->log)))
		return;
	if (map_log_was_dropped(runtime->log))
		jit_tell_of_drop(history, runtime->pid, "perf map");
	else
		map_log_pour(runtime->log, history, runtime->pid);
}
