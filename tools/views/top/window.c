// SPDX-License-Identifier: GPL-2.0-or-later
#include "lib/file/writer.h"
#include "lib/sampler/tasks.h"
#include "lib/util.h"
#include "views/top/task_table.h"
#include "views/top/window.h"

#define PRUNE_INTERVAL_NS (2 * NSEC_PER_SEC)

/* What one drain brought. */
struct slice {
	GArray *samples;
	GPtrArray *sideband;
	struct window_totals totals; /* at its end */
};

struct window {
	const struct zibs_recording *recording;
	uint64_t length_ns;
	struct zibs_sink sink;
	struct slice *filling;
	GQueue slices; /* the oldest first */
	size_t records;
	struct window_totals before; /* at the start of the oldest */
	struct task_table *live_tasks;
	uint64_t pruned_ns;
};

static struct slice *new_slice(void)
{
	struct slice *slice = g_new0(struct slice, 1);

	slice->samples = g_array_new(FALSE, FALSE, sizeof(struct zibs_sample));
	slice->sideband = g_ptr_array_new_with_free_func(sideband_drop);
	return slice;
}

static void free_slice(void *pointer)
{
	struct slice *slice = pointer;

	g_array_unref(slice->samples);
	g_ptr_array_unref(slice->sideband);
	g_free(slice);
}

static int take_sample(const struct zibs_sample *sample, void *window)
{
	struct zibs_sample copy = *sample;

	copy.stack = NULL;
	g_array_append_val(((struct window *)window)->filling->samples, copy);
	return 0;
}

static int take_sideband(const struct zibs_sideband *sideband, void *window)
{
	g_ptr_array_add(((struct window *)window)->filling->sideband, sideband_keep(sideband));
	return 0;
}

struct window *window_new(const struct zibs_recording *recording, uint64_t start_ns,
			  uint64_t length_ns)
{
	struct window *window = g_new(struct window, 1);

	*window = (struct window){
		.recording = recording,
		.length_ns = length_ns,
		.sink = { .sample = take_sample, .sideband = take_sideband, .arg = window },
		.filling = new_slice(),
		.before.time_ns = start_ns,
		.live_tasks = task_table_new(),
	};
	return window;
}

void window_free(struct window *window)
{
	if (!window)
		return;
	g_queue_clear_full(&window->slices, free_slice);
	free_slice(window->filling);
	task_table_free(window->live_tasks);
	g_free(window);
}

const struct zibs_sink *window_sink(struct window *window)
{
	return &window->sink;
}

static int compare_times(const void *first, const void *second)
{
	const struct zibs_sideband *const *a = first, *const *b = second;

	return ZIBS_COMPARE((*a)->time_ns, (*b)->time_ns);
}

static void retire_oldest(struct window *window)
{
	struct slice *slice = g_queue_pop_head(&window->slices);

	g_ptr_array_sort(slice->sideband, compare_times);
	for (guint i = 0; i < slice->sideband->len; i++)
		task_table_add(window->live_tasks, slice->sideband->pdata[i]);
	window->records -= slice->samples->len + slice->sideband->len;
	window->before = slice->totals;
	free_slice(slice);
}

static bool oldest_must_go(struct window *window, uint64_t now_ns)
{
	const struct slice *oldest = g_queue_peek_head(&window->slices);

	return window->slices.length > 1 && (window->records > WINDOW_MOST_RECORDS ||
					     now_ns - oldest->totals.time_ns >= window->length_ns);
}

void window_slide(struct window *window, const struct window_totals *totals)
{
	struct slice *slice = window->filling;

	slice->totals = *totals;
	window->records += slice->samples->len + slice->sideband->len;
	g_queue_push_tail(&window->slices, slice);
	window->filling = new_slice();
	while (oldest_must_go(window, totals->time_ns))
		retire_oldest(window);
	if (totals->time_ns - window->pruned_ns >= PRUNE_INTERVAL_NS) {
		/* The last samples of a task may come a drain after its end. */
		task_table_prune(window->live_tasks,
				 MAX(window->before.time_ns, PRUNE_INTERVAL_NS) -
					 PRUNE_INTERVAL_NS);
		window->pruned_ns = totals->time_ns;
	}
}

void window_restart(struct window *window, uint64_t start_ns)
{
	while (window->slices.length)
		retire_oldest(window);
	window->before.time_ns = start_ns;
}

struct replay {
	const struct task_table *live_tasks;
	const struct zibs_sink *sink;
	struct zibs_tasks told;
};

static void introduce(struct replay *replay, uint32_t id)
{
	if (id >= ZIBS_PID_LIMIT || zibs_tasks_has(&replay->told, (pid_t)id))
		return;
	zibs_tasks_add(&replay->told, (pid_t)id);
	task_table_write(replay->live_tasks, id, replay->sink);
}

/* Writes only those of the live tasks that the window mentions. The writer keeps any failure. */
static void write_slice(void *item, void *arg)
{
	const struct slice *slice = item;
	struct replay *replay = arg;
	const struct zibs_sink *sink = replay->sink;

	for (guint i = 0; i < slice->sideband->len; i++) {
		const struct zibs_sideband *record = slice->sideband->pdata[i];

		if (record->kind == ZIBS_SIDEBAND_FORK) {
			introduce(replay, record->fork.parent_pid);
			introduce(replay, record->fork.parent_tid);
		}
		sink->sideband(record, sink->arg);
	}
	for (guint i = 0; i < slice->samples->len; i++) {
		const struct zibs_sample *sample =
			&g_array_index(slice->samples, struct zibs_sample, i);

		introduce(replay, sample->pid);
		introduce(replay, sample->tid);
		sink->sample(sample, sink->arg);
	}
}

static void write_totals(const struct window *window, const struct zibs_sink *sink)
{
	const struct window_totals *from = &window->before;
	const struct window_totals *to =
		window->slices.tail ? &((struct slice *)window->slices.tail->data)->totals : from;

	for (uint32_t event = 0; event < window->recording->event_count; event++) {
		struct zibs_cpu_totals change = { event, ZIBS_ANY_CPU, to->events[event] };
		const __u64 *earlier = (const __u64 *)&from->events[event];
		__u64 *totals = (__u64 *)&change.totals;

		for (size_t i = 0; i < sizeof(change.totals) / sizeof(*totals); i++)
			if (totals[i] != ZIBS_UNKNOWN)
				totals[i] -= MIN(totals[i], earlier[i]);
		sink->cpu_totals(&change, sink->arg);
	}
	sink->run_totals(&(struct zibs_run_totals){ from->time_ns, to->time_ns, to->sideband_lost },
			 sink->arg);
}

int window_write(const struct window *window, int fd, struct zibs_error *err)
{
	struct replay replay = { .live_tasks = window->live_tasks };
	struct zibs_writer *writer;
	int status = zibs_writer_create_bare(fd, window->recording, &writer, err);

	if (status)
		return status;
	replay.sink = zibs_writer_sink(writer);
	task_table_write(window->live_tasks, ZIBS_KERNEL_PID, replay.sink);
	g_list_foreach(window->slices.head, write_slice, &replay);
	write_totals(window, replay.sink);
	status = zibs_writer_finish(writer, err);
	zibs_writer_destroy(writer);
	zibs_tasks_release(&replay.told);
	return status;
}
