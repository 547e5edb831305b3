// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Records pile up as they come. Now and then we look which tasks have ended. Once all records up to
 * that look have arrived, they are replayed as a reader would, and replaced by what they add up to.
 */
#include <errno.h>
#include <glib.h>
#include <signal.h>

#include "lib/file/timeline.h"
#include "lib/util.h"
#include "record/prologue.h"

/* Tidying takes about 1% of a CPU at most, unless the records double sooner. */
#define COST_RATIO 100
#define INTERVAL_NS NSEC_PER_SEC
#define FEW_RECORDS 32768
#define USER_ADDRESSES (1ULL << 63)

struct prologue {
	struct zibs_timeline records; /* never replayed, except to be replaced */
	size_t tidy_count;	      /* of records, just after the last tidying */
	uint64_t due_ns;
	GHashTable *ended; /* the ids that the last look missed; NULL once they are dropped */
	struct zibs_range look;
};

struct task {
	uint32_t pid;
	uint32_t tid;
	bool was_born;
	struct zibs_sideband birth; /* its latest fork or exec */
};

static struct zibs_timeline empty_timeline(void)
{
	return (struct zibs_timeline){ .change_limit = SIZE_MAX };
}

static void add(struct zibs_timeline *timeline, const struct zibs_sideband *record)
{
	if (zibs_timeline_add(timeline, record))
		g_error("out of memory");
}

struct prologue *prologue_create(void)
{
	struct prologue *prologue = g_new0(struct prologue, 1);

	prologue->records = empty_timeline();
	return prologue;
}

void prologue_destroy(struct prologue *prologue)
{
	zibs_timeline_release(&prologue->records);
	g_clear_pointer(&prologue->ended, g_hash_table_unref);
	g_free(prologue);
}

int prologue_note(const struct zibs_sideband *change, void *arg)
{
	add(&((struct prologue *)arg)->records, change);
	return 0;
}

bool prologue_get(const struct prologue *prologue, size_t index, struct zibs_sideband *record)
{
	return zibs_timeline_get(&prologue->records, index, UINT64_MAX, record);
}

static struct task *get_task(GHashTable *tasks, uint32_t pid, uint32_t tid)
{
	struct task *task = g_hash_table_lookup(tasks, GUINT_TO_POINTER(tid));

	if (!task) {
		task = g_new0(struct task, 1);
		g_hash_table_insert(tasks, GUINT_TO_POINTER(tid), task);
	}
	task->pid = pid;
	task->tid = tid;
	return task;
}

/* Return: the tasks that the records up to @until_ns speak of, by tid. */
static GHashTable *list_tasks(const struct zibs_timeline *records, uint64_t until_ns)
{
	GHashTable *tasks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct zibs_sideband record;

	for (size_t at = 0; zibs_timeline_get(records, at, until_ns, &record); at++) {
		struct task *task = get_task(tasks, record.pid, record.pid);

		if (record.kind == ZIBS_SIDEBAND_MAP || record.kind == ZIBS_SIDEBAND_LOSS)
			continue;
		if (record.tid != record.pid)
			task = get_task(tasks, record.pid, record.tid);
		if (record.kind != ZIBS_SIDEBAND_COMM) {
			task->was_born = true;
			task->birth = record;
		}
	}
	return tasks;
}

static gboolean is_alive(void *tid, void *task G_GNUC_UNUSED, void *arg G_GNUC_UNUSED)
{
	/* The idle task has 0, and the kernel's mappings have -1. */
	return GPOINTER_TO_INT(tid) <= 0 || !kill(GPOINTER_TO_INT(tid), 0) || errno != ESRCH;
}

static void look_for_ended(struct prologue *prologue)
{
	prologue->look.first = zibs_now_ns();
	prologue->ended = list_tasks(&prologue->records, UINT64_MAX);
	g_hash_table_foreach_remove(prologue->ended, is_alive, NULL);
	prologue->look.last = zibs_now_ns();
}

/* An id that was missed may have passed to a new task before the look was over. */
static bool has_ended(const struct prologue *prologue, const struct task *task)
{
	return task->birth.time_ns < prologue->look.first &&
	       g_hash_table_contains(prologue->ended, GUINT_TO_POINTER(task->tid));
}

/* A fork stays, since generated code is inherited too. The parent's mappings must not show through.
 */
static void restate_birth(struct zibs_timeline *to, const struct task *process)
{
	struct zibs_sideband hole = {
		ZIBS_SIDEBAND_MAP, process->birth.time_ns, process->pid, process->pid,
		.map = { .size = USER_ADDRESSES, .binary.name = ZIBS_HOLE_NAME }
	};

	add(to, &process->birth);
	if (process->birth.kind == ZIBS_SIDEBAND_FORK)
		add(to, &hole);
}

/* Return: what the process has at @address, or NULL; and in @last, how far that reaches. */
static const struct zibs_map *map_at(const struct prologue *prologue, uint32_t pid,
				     uint64_t address, uint64_t *last)
{
	struct zibs_range addresses = { 0, UINT64_MAX }, times = addresses;
	const struct zibs_map *map = zibs_timeline_map(&prologue->records, pid, address,
						       prologue->look.last, &addresses, &times);

	*last = addresses.last;
	return map;
}

static void restate_part(const struct prologue *prologue, struct zibs_timeline *to,
			 const struct task *process, const struct zibs_map *map, uint64_t start,
			 uint64_t end)
{
	add(to, &(struct zibs_sideband){
			ZIBS_SIDEBAND_MAP, MAX(map->time_ns, process->birth.time_ns), process->pid,
			process->pid,
			.map = { start, end - start, map->offset + (start - map->start),
				 map->executable, prologue->records.binaries[map->binary] } });
}

/* Only the parts that show are kept, so what later mappings have covered is gone for good. */
static void restate_mappings(const struct prologue *prologue, struct zibs_timeline *to,
			     const struct task *process)
{
	const struct zibs_map *showing = NULL;
	uint64_t start = 0, address = 0, last;

	do {
		const struct zibs_map *map = map_at(prologue, process->pid, address, &last);

		if (map != showing) {
			if (showing)
				restate_part(prologue, to, process, showing, start, address);
			showing = map;
			start = address;
		}
		address = last + 1;
	} while (last != UINT64_MAX);
}

static void restate_name(const struct prologue *prologue, struct zibs_timeline *to,
			 const struct task *task)
{
	struct zibs_range times = { 0, UINT64_MAX };
	const char *name =
		zibs_timeline_comm(&prologue->records, task->tid, prologue->look.last, &times);
	struct zibs_sideband comm = { ZIBS_SIDEBAND_COMM, times.first, task->pid, task->tid };

	g_strlcpy(comm.comm, name ?: "", sizeof(comm.comm));
	add(to, &comm);
}

static void restate_task(const struct prologue *prologue, struct zibs_timeline *to,
			 const struct task *task)
{
	if (task->tid == task->pid) {
		if (task->was_born)
			restate_birth(to, task);
		restate_mappings(prologue, to, task);
	}
	if (task->pid != ZIBS_KERNEL_PID)
		restate_name(prologue, to, task);
}

static bool outlasts(const struct zibs_sideband *record, uint64_t time_ns)
{
	return record->time_ns > time_ns ||
	       (record->kind == ZIBS_SIDEBAND_LOSS && record->loss.end_ns > time_ns);
}

static void condense(struct prologue *prologue)
{
	struct zibs_timeline condensed = empty_timeline();
	g_autoptr(GHashTable) tasks = NULL;
	struct zibs_sideband record;
	GHashTableIter iterator;
	void *task;

	if (zibs_timeline_replay(&prologue->records))
		g_error("out of memory");
	tasks = list_tasks(&prologue->records, prologue->look.last);
	g_hash_table_iter_init(&iterator, tasks);
	while (g_hash_table_iter_next(&iterator, NULL, &task)) {
		if (!has_ended(prologue, task))
			restate_task(prologue, &condensed, task);
	}
	for (size_t at = 0; prologue_get(prologue, at, &record); at++) {
		if (outlasts(&record, prologue->look.last))
			add(&condensed, &record);
	}
	zibs_timeline_release(&prologue->records);
	prologue->records = condensed;
	g_clear_pointer(&prologue->ended, g_hash_table_unref);
}

void prologue_tidy(struct prologue *prologue, uint64_t settled_ns)
{
	uint64_t now_ns = zibs_now_ns(), cost_ns;

	if (!prologue->ended &&
	    (now_ns >= prologue->due_ns ||
	     prologue->records.change_count > 2 * prologue->tidy_count + FEW_RECORDS))
		look_for_ended(prologue);
	if (!prologue->ended || settled_ns <= prologue->look.last)
		return;
	cost_ns = zibs_thread_cpu_ns();
	condense(prologue);
	cost_ns = zibs_thread_cpu_ns() - cost_ns;
	prologue->tidy_count = prologue->records.change_count;
	prologue->due_ns = now_ns + MAX(INTERVAL_NS, cost_ns * COST_RATIO);
}
