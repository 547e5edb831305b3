// SPDX-License-Identifier: GPL-2.0-or-later
#include "lib/decode/wall.h"
#include "lib/util.h"
#include "output/progress.h"
#include "run/regions/trace_format.h"
#include "views/export/threads.h"

struct gathering {
	struct thread_histories *histories;
	const struct export_job *job;
	struct map tasks; /* its keys are the pids and tids of the threads, in their order */
};

static void clear_thread(void *pointer)
{
	struct thread_history *thread = pointer;

	g_array_unref(thread->samples);
	g_array_unref(thread->intervals);
}

static struct thread_history *thread_of(struct gathering *gathering, struct resolver *resolver)
{
	const struct zibs_sample *sample = resolver->sample;
	bool known = !(sample->flags & ZIBS_SAMPLE_NO_TASK);
	uint64_t task[] = { known ? sample->pid : 0, known ? sample->tid : 0 };
	size_t index = map_get_index(&gathering->tasks, task, ARRAY_SIZE(task));
	GArray *threads = gathering->histories->threads;
	struct thread_history *thread;

	if (index == threads->len)
		g_array_append_vals(
			threads,
			&(struct thread_history){
				task[0], task[1],
				.samples = g_array_new(FALSE, FALSE, sizeof(struct thread_sample)),
				.intervals =
					g_array_new(FALSE, FALSE, sizeof(struct thread_interval)) },
			1);
	thread = &g_array_index(threads, struct thread_history, index);
	if (sample->time_ns >= thread->named_ns) {
		thread->name = resolver_text(resolver, FIELD_COMM);
		thread->named_ns = sample->time_ns;
	}
	return thread;
}

static const char *text_of(struct resolver *resolver, int field)
{
	uint64_t value;

	if (!resolver_get(resolver, field, &value))
		return NULL;
	return field_is_text(field) ? field_text(value) : field_info(field)->choices[value];
}

static void add_wait(struct gathering *gathering, struct resolver *resolver)
{
	const struct zibs_sample *sample = resolver->sample;
	struct thread_interval wait = {
		sample->time_ns,
		sample->time_ns + sample->regs[ZIBS_WALL_DURATION],
		text_of(resolver, FIELD_STATE) ?: "unknown state",
		true,
		traces_add(&gathering->histories->traces, resolver),
		text_of(resolver, FIELD_WAIT),
		text_of(resolver, FIELD_WAKER),
	};

	g_array_append_val(thread_of(gathering, resolver)->intervals, wait);
}

static void add_sample(struct gathering *gathering, struct resolver *resolver)
{
	const struct export_job *job = gathering->job;
	struct thread_sample sample = { .time_ns = resolver->sample->time_ns };
	struct call_weight weight = { 0 };
	struct thread_history *thread;
	double sums[WEIGHT_SUMS];

	weigh_selected(job->selection, resolver->sample, sums);
	call_weight_add_sums(&weight, sums);
	sample.weight = weight_in(&weight, job->weighting.weight);
	if (!sample.weight)
		return;
	sample.step = traces_add(&gathering->histories->traces, resolver);
	thread = thread_of(gathering, resolver);
	thread->weight += sample.weight;
	g_array_append_val(thread->samples, sample);
}

static void add_tile(const struct tile *tile, struct histogram *none G_GNUC_UNUSED, void *arg)
{
	struct gathering *gathering = arg;
	const struct selection *selection = gathering->job->selection;
	struct resolver *resolver = tile->resolver;

	resolver_locate(resolver, tile->selected);
	for_each_sample(resolver, tile->selected) {
		if (zibs_sample_state(resolver->sample) != ZIBS_STATE_RUNNING)
			add_wait(gathering, resolver);
		if (selection->wanted[selection_event_of(selection, resolver->sample)])
			add_sample(gathering, resolver);
	}
}

/* A region lasts until its thread's next change. One that was never left ends with the run. */
static void add_regions(const struct input *input, GArray *threads)
{
	g_autoptr(GHashTable) by_tid = g_hash_table_new(NULL, NULL);
	struct region_trace trace;
	size_t size;
	const void *data = zibs_reader_attachment(input->reader, ZIBS_ATTACHMENT_REGIONS, &size);
	size_t count = region_trace_decode(&trace, data, size) ? trace.change_count : 0;

	for (size_t i = 0; i < threads->len; i++) {
		struct thread_history *thread = &g_array_index(threads, struct thread_history, i);

		g_hash_table_insert(by_tid, GUINT_TO_POINTER(thread->tid), thread->intervals);
	}
	for (size_t i = 0; i < count; i++) {
		const struct region_change *change = &trace.changes[i];
		GArray *intervals = g_hash_table_lookup(by_tid, GUINT_TO_POINTER(change->tid));
		bool is_last = i + 1 == count || change[1].tid != change->tid;
		struct thread_interval region = {
			MAX(change->time_ns, input->span.first_ns),
			.end_ns = MIN(is_last ? input->summary->run.end_ns : change[1].time_ns,
				      input->span.last_ns),
		};

		if (!intervals || change->region < TRACE_FIRST_NAME ||
		    region.start_ns >= region.end_ns)
			continue;
		region.name =
			g_intern_string(region_trace_find(&trace, change->tid, change->time_ns));
		if (region.name)
			g_array_append_val(intervals, region);
	}
	g_ptr_array_unref(trace.names);
}

static int compare_samples(const void *first, const void *second)
{
	const struct thread_sample *a = first, *b = second;

	return ZIBS_COMPARE(a->time_ns, b->time_ns);
}

static int compare_intervals(const void *first, const void *second)
{
	const struct thread_interval *a = first, *b = second;

	return ZIBS_COMPARE(a->start_ns, b->start_ns);
}

static int compare_threads(const void *first, const void *second)
{
	const struct thread_history *a = first, *b = second;

	return ZIBS_COMPARE(b->weight, a->weight) ?: ZIBS_COMPARE(a->tid, b->tid);
}

int thread_histories_build(struct thread_histories *histories, const struct export_job *job,
			   struct zibs_error *err)
{
	struct gathering gathering = { histories, .job = job };
	struct selection with_waits = *job->selection;
	g_autofree bool *wanted = g_new0(bool, with_waits.inputs->recording->event_count);
	/* The numbers of the stacks are exported, so they must not depend on a race. */
	struct scan scan = { &with_waits, progress_show, .thread_count = 1 };
	GArray *threads = histories->threads =
		g_array_new(FALSE, FALSE, sizeof(struct thread_history));
	int status;

	g_array_set_clear_func(threads, clear_thread);
	for (uint32_t i = 0; i < with_waits.event_count; i++)
		wanted[i] = with_waits.wanted[i] || with_waits.events[i].kind == ZIBS_EVENT_WALL;
	with_waits.wanted = wanted;
	traces_init(&histories->traces, job->selection);
	map_init(&gathering.tasks, 2, 0);
	scan_add(&scan, &(struct collector){ ZIBS_WANT_ALL_REGS | ZIBS_WANT_STACKS, .add = add_tile,
					     .arg = &gathering,
					     .timed = job->weighting.weight == WEIGHT_TIME });
	status = scan_run(&scan, err);
	map_release(&gathering.tasks);
	add_regions(job->selection->inputs, threads);
	g_array_sort(threads, compare_threads);
	for (size_t i = 0; i < threads->len; i++) {
		g_array_sort(g_array_index(threads, struct thread_history, i).samples,
			     compare_samples);
		g_array_sort(g_array_index(threads, struct thread_history, i).intervals,
			     compare_intervals);
	}
	return status;
}

void thread_histories_release(struct thread_histories *histories)
{
	traces_release(&histories->traces);
	g_array_unref(histories->threads);
}
