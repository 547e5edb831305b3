// SPDX-License-Identifier: GPL-2.0-or-later
#include <signal.h>

#include "lib/util.h"
#include "views/top/task_table.h"

/* Nothing reports an munmap(), so a process that keeps mapping would grow for ever. */
#define MOST_MAPPINGS 65536

struct task {
	GHashTable *maps; /* a set of kept records, one for each range; NULL if there is none */
	char comm[16];
	uint64_t named_ns;
	uint64_t began_ns; /* its latest fork or exec */
	uint64_t ended_ns; /* when it was first missed; 0 while it lives */
};

struct task_table {
	GHashTable *tasks;	   /* by tid */
	struct zibs_sideband loss; /* of every process, spanning all so far; all zero if none */
};

struct zibs_sideband *sideband_keep(const struct zibs_sideband *sideband)
{
	bool map = sideband->kind == ZIBS_SIDEBAND_MAP;
	size_t name_bytes = map ? strlen(sideband->map.binary.name) + 1 : 0;
	struct zibs_sideband *kept = g_rc_box_alloc(sizeof(*kept) + name_bytes);

	*kept = *sideband;
	if (map)
		kept->map.binary.name = memcpy(kept + 1, sideband->map.binary.name, name_bytes);
	return kept;
}

void sideband_drop(void *kept)
{
	g_rc_box_release(kept);
}

static guint hash_range(const void *record)
{
	return g_int64_hash(&((const struct zibs_sideband *)record)->map.start);
}

static gboolean same_range(const void *first, const void *second)
{
	const struct zibs_sideband *a = first, *b = second;

	return a->map.start == b->map.start && a->map.size == b->map.size;
}

static void free_task(void *pointer)
{
	struct task *task = pointer;

	g_clear_pointer(&task->maps, g_hash_table_unref);
	g_free(task);
}

struct task_table *task_table_new(void)
{
	struct task_table *live_tasks = g_new0(struct task_table, 1);

	live_tasks->tasks = g_hash_table_new_full(NULL, NULL, NULL, free_task);
	return live_tasks;
}

void task_table_free(struct task_table *live_tasks)
{
	g_hash_table_unref(live_tasks->tasks);
	g_free(live_tasks);
}

static struct task *find_task(const struct task_table *live_tasks, uint32_t id)
{
	return g_hash_table_lookup(live_tasks->tasks, GUINT_TO_POINTER(id));
}

static struct task *get_task(struct task_table *live_tasks, uint32_t id)
{
	struct task *task = find_task(live_tasks, id);

	if (!task) {
		task = g_new0(struct task, 1);
		g_hash_table_insert(live_tasks->tasks, GUINT_TO_POINTER(id), task);
	}
	task->ended_ns = 0;
	return task;
}

static gboolean is_no_program(void *key, void *value G_GNUC_UNUSED, void *arg G_GNUC_UNUSED)
{
	const struct zibs_sideband *record = key;

	return !record->map.executable || record->map.binary.name[0] != '/';
}

static gboolean is_older(void *key, void *value G_GNUC_UNUSED, void *time_ns)
{
	return ((const struct zibs_sideband *)key)->time_ns <= *(const uint64_t *)time_ns;
}

static void add_map(struct task *task, struct zibs_sideband *kept)
{
	const struct zibs_sideband *there;

	if (!task->maps)
		task->maps = g_hash_table_new_full(hash_range, same_range, sideband_drop, NULL);
	if (g_hash_table_size(task->maps) >= MOST_MAPPINGS &&
	    g_hash_table_foreach_remove(task->maps, is_no_program, NULL) < MOST_MAPPINGS / 2)
		g_hash_table_remove_all(task->maps);
	there = g_hash_table_lookup(task->maps, kept);
	if (!there || there->time_ns <= kept->time_ns)
		g_hash_table_add(task->maps, g_rc_box_acquire(kept));
}

static void inherit_map(void *key, void *value G_GNUC_UNUSED, void *child)
{
	add_map(child, key);
}

/* Return: false if a later fork or exec has come first. */
static bool begin_anew(struct task *task, uint64_t time_ns)
{
	if (time_ns < task->began_ns)
		return false;
	task->began_ns = time_ns;
	if (task->maps)
		g_hash_table_foreach_remove(task->maps, is_older, &time_ns);
	return true;
}

static void name_task(struct task *task, const char *comm, uint64_t time_ns)
{
	if (time_ns < task->named_ns)
		return;
	memmove(task->comm, comm, sizeof(task->comm));
	task->named_ns = time_ns;
}

static void add_fork(struct task_table *live_tasks, const struct zibs_sideband *fork)
{
	static const struct task nobody;
	const struct task *process = find_task(live_tasks, fork->fork.parent_pid) ?: &nobody;
	const struct task *thread = find_task(live_tasks, fork->fork.parent_tid) ?: process;
	struct task *child = get_task(live_tasks, fork->tid);
	bool stale = live_tasks->loss.kind && thread->named_ns <= live_tasks->loss.loss.end_ns;

	name_task(child, (stale ? &nobody : thread)->comm, fork->time_ns);
	if (begin_anew(child, fork->time_ns) && fork->pid != fork->fork.parent_pid && process->maps)
		g_hash_table_foreach(process->maps, inherit_map, child);
}

void task_table_add(struct task_table *live_tasks, struct zibs_sideband *kept)
{
	struct task *process = get_task(live_tasks, kept->pid);

	if (kept->kind == ZIBS_SIDEBAND_MAP) {
		if (!kept->time_ns || kept->time_ns >= process->began_ns)
			add_map(process, kept);
	} else if (kept->kind == ZIBS_SIDEBAND_FORK) {
		add_fork(live_tasks, kept);
	} else if (kept->kind == ZIBS_SIDEBAND_LOSS && kept->pid == ZIBS_EVERY_PID) {
		uint64_t end_ns = MAX(kept->loss.end_ns, live_tasks->loss.loss.end_ns);

		live_tasks->loss =
			(struct zibs_sideband){ .kind = kept->kind, .loss.end_ns = end_ns };
	} else if (kept->kind == ZIBS_SIDEBAND_LOSS) {
		begin_anew(process, kept->time_ns);
	} else {
		if (kept->kind == ZIBS_SIDEBAND_EXEC)
			begin_anew(process, kept->time_ns);
		name_task(get_task(live_tasks, kept->tid), kept->comm, kept->time_ns);
	}
}

static gboolean is_past(void *key, void *value, void *oldest_ns)
{
	uint32_t id = GPOINTER_TO_UINT(key);
	struct task *task = value;

	if (!id || id == ZIBS_KERNEL_PID)
		return false;
	if (!task->ended_ns && kill((pid_t)id, 0) && errno == ESRCH)
		task->ended_ns = zibs_now_ns();
	return task->ended_ns && task->ended_ns < *(const uint64_t *)oldest_ns;
}

void task_table_prune(struct task_table *live_tasks, uint64_t oldest_ns)
{
	g_hash_table_foreach_remove(live_tasks->tasks, is_past, &oldest_ns);
}

void task_table_write(const struct task_table *live_tasks, uint32_t id,
		      const struct zibs_sink *sink)
{
	struct zibs_sideband record = { .kind = ZIBS_SIDEBAND_COMM, .pid = id, .tid = id };
	const struct task *task = find_task(live_tasks, id);
	GHashTableIter iterator;
	void *kept;

	if (id == ZIBS_KERNEL_PID && live_tasks->loss.kind)
		sink->sideband(&live_tasks->loss, sink->arg);
	if (task && *task->comm) {
		record.time_ns = live_tasks->loss.kind ? task->named_ns : 0;
		memcpy(record.comm, task->comm, sizeof(record.comm));
		sink->sideband(&record, sink->arg);
	}
	if (!task || !task->maps)
		return;
	g_hash_table_iter_init(&iterator, task->maps);
	while (g_hash_table_iter_next(&iterator, &kept, NULL)) {
		record = *(const struct zibs_sideband *)kept;
		record.pid = record.tid = id;
		sink->sideband(&record, sink->arg);
	}
}
