// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <linux/kcmp.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "lib/errors.h"
#include "lib/sampler/sysfile.h"
#include "lib/util.h"
#include "probes/attach.h"
#include "probes/bpf.h"
#include "probes/prober.h"
#include "probes/program.h"
#include "probes/watch.h"

#define DRAIN_INTERVAL_NS (10 * NSEC_PER_MSEC)
#define RING_BYTES (16U << 20)
#define STACKS_RING_BYTES (128U << 20)
#define TASKS_MAX 4096
#define ENDED_PROCESSES_MAX 32

struct placed_probe {
	GArray *programs; /* descriptors, by site */
	uint64_t processes;
	uint64_t gaps;
};

struct probed_process {
	pid_t anchor;	 /* the thread that the events belong to, and work as long as it lives */
	uint32_t probes; /* a bit for each that it has */
	GArray *events;
};

struct prober {
	struct prober_options options;
	struct placed_probe placed[PROBES_MAX];
	struct hit_ring ring;
	struct program_context context;
	int epoll_fd, timer_fd;
	struct tracer tracer;
	struct zibs_perf_rings forks;
	bool hears_late;
	GArray *machine_events;
	GHashTable *processes; /* by pid */
	GHashTable *threads;   /* by tid: its pid */
	pid_t counted_threads[TASKS_MAX];
	/*
	 * The kernel takes a tenth of a second to remove an event, and adds none meanwhile. So
	 * those of processes that have ended are kept for a while, and then closed by a thread.
	 */
	GQueue ended;
	GThreadPool *closer;
	struct zibs_error failure;
	hit_fn fn; /* during a drain */
	void *arg;
};

static GArray *new_descriptors(void)
{
	return g_array_new(FALSE, FALSE, sizeof(int));
}

static void close_descriptors(void *array, void *unused G_GNUC_UNUSED)
{
	GArray *descriptors = array;

	for (guint i = 0; descriptors && i < descriptors->len; i++)
		close(g_array_index(descriptors, int, i));
	g_clear_pointer(&descriptors, g_array_unref);
}

static const struct probe *probe_at(const struct prober *prober, size_t index)
{
	return prober->options.probes->pdata[index];
}

static int attach(struct prober *prober, size_t index, pid_t tid, GArray *events)
{
	struct placed_probe *placed = &prober->placed[index];
	struct zibs_error err;
	int ret = probe_attach(probe_at(prober, index), (const int *)placed->programs->data, tid,
			       events, &err);

	placed->processes++;
	placed->gaps += ret || prober->hears_late;
	if (ret && ret != -ESRCH)
		prober->failure = err;
	return ret;
}

static void count_gap_in_all(struct prober *prober)
{
	for (guint i = 0; i < prober->options.probes->len; i++)
		prober->placed[i].gaps++;
}

/* Until it runs a program, the child of a vfork() has its parent's probes. */
static bool shares_parents_memory(pid_t pid)
{
	char status[1024];
	const char *parent;

	zibs_sysfile_read(status, sizeof(status), "/proc/%d/status", pid);
	parent = strstr(status, "\nPPid:");
	return parent &&
	       !syscall(SYS_kcmp, pid, strtol(parent + strlen("\nPPid:"), NULL, 10), KCMP_VM, 0, 0);
}

static void probe_process(struct prober *prober, pid_t pid, pid_t tid)
{
	struct probed_process *process =
		g_hash_table_lookup(prober->processes, GINT_TO_POINTER(pid));

	if (!process) {
		process = g_new(struct probed_process, 1);
		*process = (struct probed_process){ .anchor = tid, .events = new_descriptors() };
		g_hash_table_insert(prober->processes, GINT_TO_POINTER(pid), process);
		if (bpf_map_set(prober->context.processes, pid, true))
			count_gap_in_all(prober);
	}
	for (guint i = 0; i < prober->options.probes->len; i++) {
		const struct probe *probe = probe_at(prober, i);

		if (process->probes >> i & 1)
			continue;
		if (probe_is_in_kernel(probe))
			prober->placed[i].gaps += prober->hears_late;
		else if (probe_suits_process(probe, process->anchor) && !shares_parents_memory(pid))
			attach(prober, i, process->anchor, process->events);
		else
			continue;
		process->probes |= 1U << i;
	}
}

/* Return: false if it has gone already. */
static bool add_task(struct prober *prober, pid_t tid)
{
	pid_t pid = zibs_task_process(tid);

	if (pid < 0 || !zibs_task_alive(tid, false))
		return false;
	if (g_hash_table_insert(prober->threads, GINT_TO_POINTER(tid), GINT_TO_POINTER(pid)) &&
	    prober->options.contents.counter_count)
		prober->options.thread_began(tid, prober->options.arg);
	probe_process(prober, pid, tid);
	return true;
}

/* Return: the row of a thread's counters; or a free row, for @tid 0; or TASKS_MAX. */
static uint32_t counter_row(const struct prober *prober, pid_t tid)
{
	uint32_t row = 0;

	while (row < TASKS_MAX && prober->counted_threads[row] != tid)
		row++;
	return row;
}

int prober_set_counters(struct prober *prober, pid_t tid, const int *fds)
{
	uint32_t count = prober->options.contents.counter_count, row = counter_row(prober, 0);
	int ret = row < TASKS_MAX ? 0 : -ENOSPC;

	for (uint32_t i = 0; !ret && i < count; i++)
		ret = bpf_map_set(prober->context.counters, row * count + i, fds[i]);
	ret = ret ?: bpf_map_set(prober->context.threads, tid, row * count);
	if (!ret)
		prober->counted_threads[row] = tid;
	return ret;
}

static void remove_task(struct prober *prober, pid_t tid)
{
	void *pid = g_hash_table_lookup(prober->threads, GINT_TO_POINTER(tid));
	struct probed_process *process = g_hash_table_lookup(prober->processes, pid);
	uint32_t row = counter_row(prober, tid);
	struct zibs_tasks others = { 0 };
	bool hears_late = prober->hears_late;

	g_hash_table_remove(prober->threads, GINT_TO_POINTER(tid));
	if (row < TASKS_MAX) {
		bpf_map_remove(prober->context.threads, tid);
		prober->counted_threads[row] = 0;
	}
	if (!process || process->anchor != tid)
		return;
	g_queue_push_tail(&prober->ended, process->events);
	if (prober->ended.length > ENDED_PROCESSES_MAX)
		g_thread_pool_push(prober->closer, g_queue_pop_head(&prober->ended), NULL);
	g_hash_table_remove(prober->processes, pid);
	bpf_map_remove(prober->context.processes, GPOINTER_TO_INT(pid));
	/* A thread that lives on takes the probes over, though not at once. */
	zibs_tasks_add_threads(&others, GPOINTER_TO_INT(pid));
	prober->hears_late = true;
	for (size_t i = 0; i < others.count; i++) {
		if (others.ids[i] != tid && zibs_task_alive(others.ids[i], false))
			probe_process(prober, GPOINTER_TO_INT(pid), others.ids[i]);
	}
	prober->hears_late = hears_late;
	zibs_tasks_release(&others);
}

static void take_change(enum task_change change, pid_t tid, void *arg)
{
	struct prober *prober = arg;

	if (change == TASK_ENDED)
		remove_task(prober, tid);
	else if (prober->options.target->pids.count && !add_task(prober, tid) &&
		 prober->hears_late && change != TASK_BEGAN_THREAD)
		count_gap_in_all(prober);
}

static int add_running_tasks(struct prober *prober, struct zibs_error *err)
{
	const struct zibs_target *target = prober->options.target;
	struct zibs_tasks processes = { 0 }, threads = { 0 };
	int ret = fork_watch_open(&prober->forks, target, prober->epoll_fd);

	ret = ret ?: zibs_target_trees(target, &processes);
	for (size_t i = 0; !ret && i < processes.count; i++)
		ret = zibs_tasks_add_threads(&threads, processes.ids[i]);
	for (size_t i = 0; !ret && i < target->tids.count; i++)
		ret = zibs_tasks_add(&threads, target->tids.ids[i]);
	for (size_t i = 0; !ret && !*prober->failure.cause && i < threads.count; i++)
		add_task(prober, threads.ids[i]);
	prober->hears_late = true;
	zibs_tasks_release(&processes);
	zibs_tasks_release(&threads);
	return ret ? probe_fail(ret, "to tell of the target's tasks", err) : 0;
}

static int open_maps(struct prober *prober, struct zibs_error *err)
{
	const struct prober_options *options = &prober->options;
	size_t usual_bytes = options->contents.stacks ? STACKS_RING_BYTES : RING_BYTES;
	int ret = hit_ring_open(&prober->ring, options->ring_bytes ?: usual_bytes);
	struct program_context *context = &prober->context;

	*context = (struct program_context){
		.contents = options->contents,
		.ring = &prober->ring,
		.whole_machine = !zibs_target_has_tasks(options->target),
		.processes = bpf_map_new(BPF_MAP_TYPE_HASH, TASKS_MAX, sizeof(uint32_t), 0),
		.threads = bpf_map_new(BPF_MAP_TYPE_HASH, TASKS_MAX, sizeof(uint32_t), 0),
		.counters = bpf_map_new(BPF_MAP_TYPE_PERF_EVENT_ARRAY,
					TASKS_MAX * options->contents.counter_count + 1,
					sizeof(uint32_t), 0),
	};
	ret = ret ?: MIN(MIN(context->processes, context->threads), MIN(context->counters, 0));
	return ret ? probe_fail(ret, "the maps of a probe", err) : 0;
}

static int load_probe(struct prober *prober, uint32_t index, struct zibs_error *err)
{
	const struct probe *probe = probe_at(prober, index);

	prober->placed[index].programs = new_descriptors();
	for (guint i = 0; i < probe->sites->len; i++) {
		int fd = program_load(&prober->context, probe, index, probe_site(probe, i));

		if (fd < 0)
			return probe_fail(fd, "a probe's program", err);
		g_array_append_val(prober->placed[index].programs, fd);
	}
	if (probe_is_in_kernel(probe) || prober->context.whole_machine)
		attach(prober, index, ATTACH_EVERYWHERE, prober->machine_events);
	return 0;
}

static int start_timer(struct prober *prober, struct zibs_error *err)
{
	const struct itimerspec often = { { 0, DRAIN_INTERVAL_NS }, { 0, DRAIN_INTERVAL_NS } };

	prober->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	prober->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (timerfd_settime(prober->timer_fd, 0, &often, NULL) ||
	    epoll_ctl(prober->epoll_fd, EPOLL_CTL_ADD, prober->timer_fd,
		      &(struct epoll_event){ .events = EPOLLIN }))
		return probe_fail(-EMFILE, "a timer", err);
	return 0;
}

static int watch_tasks(struct prober *prober, struct zibs_error *err)
{
	const struct prober_options *options = &prober->options;

	if (prober->context.whole_machine ||
	    (options->is_command &&
	     tracer_start(&prober->tracer, options->target->pids.ids[0], prober->epoll_fd)))
		return 0;
	return add_running_tasks(prober, err);
}

/* Before Linux 5.11, maps and programs count as locked memory, even for root. */
static int load_all(struct prober *prober, struct zibs_error *err)
{
	struct rlimit usual;
	int ret;

	getrlimit(RLIMIT_MEMLOCK, &usual);
	setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY });
	ret = open_maps(prober, err);
	for (uint32_t i = 0; !ret && i < prober->options.probes->len; i++)
		ret = load_probe(prober, i, err);
	setrlimit(RLIMIT_MEMLOCK, &usual);
	return ret;
}

int prober_new(const struct prober_options *options, struct prober **ret, struct zibs_error *err)
{
	struct prober *prober = *ret = g_new0(struct prober, 1);
	int code;

	prober->options = *options;
	prober->machine_events = new_descriptors();
	prober->processes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	prober->threads = g_hash_table_new(NULL, NULL);
	prober->closer = g_thread_pool_new(close_descriptors, NULL, 1, FALSE, NULL);
	code = start_timer(prober, err);
	code = load_all(prober, err) ?: code;
	code = code ?: watch_tasks(prober, err);
	if (code || !*prober->failure.cause)
		return code;
	*err = prober->failure;
	return -EIO;
}

void prober_free(struct prober *prober)
{
	struct probed_process *process;
	GHashTableIter iterator;

	if (!prober)
		return;
	tracer_release(&prober->tracer);
	zibs_perf_rings_close(&prober->forks);
	g_hash_table_iter_init(&iterator, prober->processes);
	while (g_hash_table_iter_next(&iterator, NULL, (void **)&process))
		close_descriptors(process->events, NULL);
	while (prober->ended.length)
		close_descriptors(g_queue_pop_head(&prober->ended), NULL);
	g_thread_pool_free(prober->closer, FALSE, TRUE);
	close_descriptors(prober->machine_events, NULL);
	for (size_t i = 0; i < PROBES_MAX; i++)
		close_descriptors(prober->placed[i].programs, NULL);
	close(prober->context.processes);
	close(prober->context.threads);
	close(prober->context.counters);
	close(prober->timer_fd);
	close(prober->epoll_fd);
	hit_ring_close(&prober->ring);
	g_hash_table_unref(prober->processes);
	g_hash_table_unref(prober->threads);
	g_free(prober);
}

void prober_start(struct prober *prober)
{
	__atomic_store_n(&prober->ring.totals->enabled, true, __ATOMIC_SEQ_CST);
}

void prober_stop(struct prober *prober)
{
	__atomic_store_n(&prober->ring.totals->enabled, false, __ATOMIC_SEQ_CST);
	tracer_stop(&prober->tracer);
}

int prober_fd(const struct prober *prober)
{
	return prober->epoll_fd;
}

void prober_mark(struct prober *prober)
{
	hit_ring_mark(&prober->ring);
}

/* With -t, the other threads of the process hit the probes too. */
static int pass_if_wanted(const struct hit_head *record, void *arg)
{
	const struct prober *prober = arg;

	if (prober->options.target->tids.count &&
	    !g_hash_table_contains(prober->threads, GUINT_TO_POINTER(record->tid)) &&
	    !zibs_tasks_has(&prober->options.target->tids, (pid_t)record->tid))
		return 0;
	return prober->fn(record, prober->arg);
}

int prober_drain(struct prober *prober, hit_fn fn, void *arg)
{
	struct epoll_event ready[64];
	uint64_t ticks;

	if (read(prober->timer_fd, &ticks, sizeof(ticks)) < 0)
		ticks = 0;
	epoll_wait(prober->epoll_fd, ready, ARRAY_SIZE(ready), 0);
	if (prober->tracer.pid && !tracer_serve(&prober->tracer, take_change, prober)) {
		tracer_release(&prober->tracer);
		count_gap_in_all(prober);
		add_running_tasks(prober, &prober->failure);
	}
	if (prober->forks.ring_count && !fork_watch_serve(&prober->forks, take_change, prober))
		count_gap_in_all(prober);
	prober->fn = fn;
	prober->arg = arg;
	return hit_ring_drain(&prober->ring, pass_if_wanted, prober);
}

uint64_t prober_lost(const struct prober *prober, size_t index)
{
	return __atomic_load_n(&prober->ring.totals->lost_calls[index], __ATOMIC_RELAXED);
}

bool prober_has_lost(const struct prober *prober)
{
	return __atomic_load_n(&prober->ring.totals->losses, __ATOMIC_RELAXED);
}

uint64_t prober_gaps(const struct prober *prober, size_t index)
{
	return prober->placed[index].gaps;
}

char *prober_gap_words(const struct prober *prober, size_t index)
{
	const struct placed_probe *placed = &prober->placed[index];
	const struct probe *probe = probe_at(prober, index);

	if (!placed->processes && !placed->gaps)
		return g_strdup_printf("No process of the target ran %s, which has %s.",
				       probe->binary, probe->name);
	if (!placed->gaps)
		return NULL;
	if (*prober->failure.cause)
		return g_strdup_printf("The count of %s is partial: %s.", probe->name,
				       prober->failure.cause);
	return g_strdup_printf(
		"The count of %s may be partial: %" PRIu64
		" of its processes ran for a moment before they were probed. With -a none is missed.",
		probe->name, placed->gaps);
}
