// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/intern.h"
#include "lib/util.h"
#include "query/stacks/frames.h"
#include "query/stacks/own_fields.h"
#include "query/waits/wait_kind.h"
#include "views/findings/wait_graph.h"

#define MOST_SAMPLES 1000000 /* of a larger recording, only parts are read */
#define NEIGHBOURS 16

struct graph_scan {
	struct wait_graph *graph;
	const struct where *where;
	struct time_span *spans; /* by input: what its intervals cover */
	struct map activities;	 /* a stack's digest, a state and a futex -> its activity */
};

static const char *symbol_at(const struct frames *frames, size_t index)
{
	if (index >= frames->count || frames->items[index].binary == NO_BINARY)
		return NULL;
	return frames->items[index].routine->names.symbol;
}

/* Return: the first frame above the functions that make up the lock, which may be own code too. */
static size_t skip_lock(const struct frames *frames)
{
	size_t first = 0, end;

	while (first < MIN(frames->count, LOCK_FRAMES) &&
	       !is_lock_function(symbol_at(frames, first)))
		first++;
	if (!is_lock_function(symbol_at(frames, first)))
		return 0;
	for (end = first + 1; is_lock_function(symbol_at(frames, end)); end++)
		if (frames->items[end].binary != frames->items[first].binary)
			break;
	return MIN(end, frames->count - 1);
}

static struct own_frame own_frame_of(struct resolver *resolver, const struct frame *frame)
{
	if (frame->binary == NO_BINARY)
		return (struct own_frame){ 0 };
	return resolver_own_frame_at(resolver,
				     &(struct zibs_location){ frame->binary, frame->offset }, 1);
}

/* Where no frame is own code, the first stands in. */
static void name_code(struct resolver *resolver, struct activity *activity)
{
	const struct frames *frames = resolver_frames(resolver, false);
	size_t first = activity->kind == ZIBS_WAIT_LOCK ? skip_lock(frames) : 0, at = first, caller;
	struct own_frame own = { 0 };

	while (at < frames->count && !(own = own_frame_of(resolver, &frames->items[at])).symbol)
		at++;
	if (!own.symbol)
		at = first;
	activity->symbol = own.symbol ?: symbol_at(frames, at);
	activity->dso = frames->items[at].routine->names.dso;
	/* Inlined code's first caller is the function that holds it. */
	caller = at + !g_strcmp0(activity->symbol, symbol_at(frames, at));
	for (size_t i = 0; i < ARRAY_SIZE(activity->callers) && caller < frames->count;
	     i++, caller++)
		if (!own.symbol || own_frame_of(resolver, &frames->items[caller]).symbol)
			activity->callers[i] = symbol_at(frames, caller);
	/* All that a function runs is one activity, but each of its waits is its own. */
	if (activity->state != ZIBS_STATE_BLOCKED)
		return;
	activity->line = own.line;
	activity->call = at ? symbol_at(frames, at - 1) : NULL;
}

static const struct activity *describe(struct resolver *resolver)
{
	struct activity activity = { zibs_sample_state(resolver->sample) };
	uint64_t lock;

	resolver_wait_kind(resolver, &activity.kind);
	if (resolver->sample->stack)
		name_code(resolver, &activity);
	if (resolver_get(resolver, FIELD_LOCK, &lock)) {
		activity.lock = field_text(lock);
		activity.lock_place = resolver->sample->regs[ZIBS_WALL_FUTEX] % ZIBS_PAGE_BYTES;
	}
	return intern_bytes(&activity, sizeof(activity));
}

static const struct activity *activity_of(struct graph_scan *scan, struct resolver *resolver)
{
	const struct zibs_sample *sample = resolver->sample;
	struct stack_digest digest = resolver_digest_stack(resolver, false);
	uint64_t key[] = { digest.low, digest.high, sample->regs[ZIBS_WALL_FUTEX],
			   sample->regs[ZIBS_WALL_KIND] << 8 | zibs_sample_state(sample) };
	const struct activity **known = map_get(&scan->activities, key, ARRAY_SIZE(key));

	return *known = *known ?: describe(resolver);
}

static void add_sample(struct graph_scan *scan, struct resolver *resolver, size_t input)
{
	const struct zibs_sample *sample = resolver->sample;
	struct thread_history *thread =
		map_get(&scan->graph->threads, (uint64_t[]){ input, sample->tid }, 2);
	struct time_span *span = &scan->spans[input];
	struct interval interval = { sample->time_ns,
				     sample->regs[ZIBS_WALL_DURATION],
				     sample->period,
				     activity_of(scan, resolver),
				     sample->regs[ZIBS_WALL_WAITS],
				     .selected =
					     !scan->where || where_holds(scan->where, resolver) };
	uint64_t waker;

	if (resolver_get(resolver, FIELD_WAKER_TID, &waker))
		interval.waker = waker;
	if (!thread->intervals)
		*thread = (struct thread_history){ input, .intervals = g_array_new(
								  FALSE, FALSE, sizeof(interval)) };
	g_array_append_val(thread->intervals, interval);
	if (sample->time_ns >= thread->comm_ns) {
		thread->comm = resolver_text(resolver, FIELD_COMM);
		thread->comm_ns = sample->time_ns;
	}
	if (interval.activity->state == ZIBS_STATE_RUNNING)
		thread->running_ns += (double)sample->period;
	if (interval.activity->state == ZIBS_STATE_RUNNABLE && interval.selected)
		thread->runnable_ns += (double)sample->period;
	span->first_ns = MIN(span->first_ns ?: UINT64_MAX, interval.start_ns);
	span->last_ns = MAX(span->last_ns, interval.start_ns + interval.duration_ns);
}

static void add_tile(const struct tile *tile, struct histogram *none G_GNUC_UNUSED, void *scan)
{
	for_each_sample(tile->resolver, tile->selected)
		add_sample(scan, tile->resolver, tile->input);
}

static int compare_starts(const void *first, const void *second)
{
	const struct interval *a = first, *b = second;

	return ZIBS_COMPARE(a->start_ns, b->start_ns);
}

static void add_up(const struct graph_scan *scan, const struct selection *selection)
{
	struct wait_graph *graph = scan->graph;
	double part_read = MIN(MOST_SAMPLES / (double)MAX(scan_samples(selection), 1), 1);

	for (size_t i = 0; i < selection->input_count; i++)
		graph->elapsed_ns +=
			(double)(scan->spans[i].last_ns - scan->spans[i].first_ns) * part_read;
	for (size_t i = 0; i < graph->threads.count; i++) {
		const struct thread_history *thread = map_value(&graph->threads, i);

		g_array_sort(thread->intervals, compare_starts);
		graph->running_ns += thread->running_ns;
		graph->busiest_ns = MAX(graph->busiest_ns, thread->running_ns);
	}
}

int wait_graph_build(struct wait_graph *graph, const struct selection *selection,
		     const struct zibs_event *wall, struct zibs_error *err)
{
	g_autofree struct time_span *spans = g_new0(struct time_span, selection->input_count);
	g_autofree bool *wanted = g_new0(bool, selection->event_count);
	struct graph_scan state = { graph, selection->where, spans };
	struct selection whole = *selection;
	struct scan scan = { &whole, .thread_count = 1, .most_samples = MOST_SAMPLES };
	int status;

	*graph = (struct wait_graph){ .wakers_inferred = wall->flags & ZIBS_WALL_UNTRACED };
	map_init(&graph->threads, 2, sizeof(struct thread_history));
	map_init(&state.activities, 4, sizeof(void *));
	wanted[wall->index] = true;
	whole.wanted = wanted;
	whole.where = NULL;
	scan_add(&scan, &(struct collector){ ZIBS_WANT_ALL_REGS | ZIBS_WANT_STACKS, .add = add_tile,
					     .arg = &state });
	status = scan_run(&scan, err);
	map_release(&state.activities);
	add_up(&state, selection);
	return status;
}

void wait_graph_release(struct wait_graph *graph)
{
	for (size_t i = 0; i < graph->threads.count; i++)
		g_array_unref(((struct thread_history *)map_value(&graph->threads, i))->intervals);
	map_release(&graph->threads);
}

/* The time that an interval stands for, but which lies somewhere else near it. */
static uint64_t scattered_ns(const struct interval *interval)
{
	if (interval->activity->state == ZIBS_STATE_RUNNING)
		return interval->weight_ns;
	return interval->weight_ns - MIN(interval->weight_ns, interval->duration_ns);
}

/* Between its recorded waits a thread ran, or had waits that were not sampled. This draws which. */
static const struct interval *draw(const struct interval *first, const struct interval *end,
				   uint64_t time_ns)
{
	uint64_t total_ns = 0, drawn_ns;

	for (const struct interval *at = first; at < end; at++)
		total_ns += scattered_ns(at);
	if (!total_ns)
		return NULL;
	drawn_ns = hash_words(&time_ns, 1) % total_ns;
	for (; drawn_ns >= scattered_ns(first); first++)
		drawn_ns -= scattered_ns(first);
	return first;
}

static const struct interval *interval_at(const struct thread_history *thread, uint64_t time_ns)
{
	const struct interval *all = (const void *)thread->intervals->data;
	size_t count = thread->intervals->len;
	size_t begun = zibs_count_up_to(&(struct interval){ time_ns }, all, count, sizeof(*all),
					compare_starts);
	size_t first = begun - MIN(begun, NEIGHBOURS);

	for (size_t i = begun; i-- > first;)
		if (all[i].activity->state != ZIBS_STATE_RUNNING &&
		    time_ns - all[i].start_ns < all[i].duration_ns)
			return &all[i];
	return draw(all + first, all + MIN(count, begun + NEIGHBOURS), time_ns);
}

bool wait_graph_follow(const struct wait_graph *graph, struct chain_link *link, uint64_t time_ns)
{
	const struct thread_history *waker = map_find(
		&graph->threads, (uint64_t[]){ link->thread->input, link->interval->waker }, 2);
	const struct interval *interval =
		link->interval->waker && waker ? interval_at(waker, time_ns) : NULL;

	if (interval)
		*link = (struct chain_link){ waker, interval };
	return interval;
}
