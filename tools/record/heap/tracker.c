// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>

#include "base/map.h"
#include "record/heap/blocks.h"
#include "record/heap/tracker.h"
#include "run/channel.h"

/* A sample has the time of its interrupt. Its op ran before that, by a microsecond or less. */
#define SKID_NS 10000
#define CLOCK_ERROR_NS 500
#define WAITING_FORKS_MAX 64

/* A stack, as its outermost frame. */
struct stack {
	uint64_t return_address;
	uint64_t time_ns; /* when it was first seen */
	uint32_t inner;	  /* the stack without that frame, or 0 */
	bool is_whole;
};

struct process {
	struct heap_blocks *blocks;
	struct map stacks;   /* number -> struct stack */
	uint64_t token;	     /* of the fork that makes it */
	uint32_t parent_pid; /* while that fork is under way, and then 0 */
	uint64_t start_ns;
	uint64_t gone_tick; /* when it was found to have ended, or 0 */
};

struct heap_tracker {
	struct heap_events *events;
	heap_start_fn started;
	void *started_arg;
	GHashTable *processes; /* by pid */
	GQueue forks;	       /* of struct process: children that have not started yet */
	uint32_t latest_pid;   /* most events are of the same process as the one before */
	struct process *latest;
	uint64_t polled_tick;
	uint64_t replayed_tick;
	struct zibs_allocation found;
	uint64_t frames[ZIBS_ALLOCATION_FRAMES_MAX];
};

/* @parent may be NULL. */
static struct process *create_process(const struct process *parent)
{
	struct process *process = g_new0(struct process, 1);

	process->blocks = heap_blocks_create(parent ? parent->blocks : NULL);
	map_init(&process->stacks, 1, sizeof(struct stack));
	for (size_t i = 0; parent && i < parent->stacks.count; i++)
		*(struct stack *)map_insert(&process->stacks, map_key(&parent->stacks, i)) =
			*(struct stack *)map_value(&parent->stacks, i);
	return process;
}

static void destroy_process(void *pointer)
{
	struct process *process = pointer;

	heap_blocks_destroy(process->blocks);
	map_release(&process->stacks);
	g_free(process);
}

struct heap_tracker *heap_tracker_create(struct heap_events *events, heap_start_fn started,
					 void *arg)
{
	struct heap_tracker *tracker = g_new0(struct heap_tracker, 1);

	tracker->events = events;
	tracker->started = started;
	tracker->started_arg = arg;
	tracker->processes = g_hash_table_new_full(NULL, NULL, NULL, destroy_process);
	return tracker;
}

void heap_tracker_destroy(struct heap_tracker *tracker)
{
	g_hash_table_unref(tracker->processes);
	g_queue_clear_full(&tracker->forks, destroy_process);
	g_free(tracker);
}

static struct process *find_process(struct heap_tracker *tracker, uint32_t pid)
{
	if (!tracker->latest || tracker->latest_pid != pid) {
		tracker->latest = g_hash_table_lookup(tracker->processes, GUINT_TO_POINTER(pid));
		tracker->latest_pid = pid;
	}
	return tracker->latest;
}

/* A fork that fails leaves its copy here, until others push it out. */
static void prepare_child(struct heap_tracker *tracker, uint32_t parent_pid, uint64_t token)
{
	struct process *child = create_process(find_process(tracker, parent_pid));

	child->parent_pid = parent_pid;
	child->token = token;
	g_queue_push_tail(&tracker->forks, child);
	if (tracker->forks.length > WAITING_FORKS_MAX)
		destroy_process(g_queue_pop_head(&tracker->forks));
}

static struct process *find_child(const struct heap_tracker *tracker, uint64_t token)
{
	for (GList *link = tracker->forks.head; token && link; link = link->next) {
		struct process *child = link->data;

		if (child->token == token)
			return child;
	}
	return NULL;
}

static void end_fork(struct heap_tracker *tracker, uint64_t token)
{
	struct process *child = find_child(tracker, token);

	if (child)
		child->parent_pid = 0;
}

static void start_process(struct heap_tracker *tracker, uint32_t pid,
			  const struct heap_event *event)
{
	struct process *process = find_child(tracker, event->address) ?: create_process(NULL);

	g_queue_remove(&tracker->forks, process);
	process->start_ns = heap_events_time_at(tracker->events, event->tick);
	g_hash_table_insert(tracker->processes, GUINT_TO_POINTER(pid), process);
	tracker->latest = NULL;
	tracker->started(pid, event->size, tracker->started_arg);
}

static void add_stack(const struct heap_tracker *tracker, struct process *process,
		      const struct heap_event *event)
{
	*(struct stack *)map_get(&process->stacks, &(uint64_t){ event->stack }, 1) = (struct stack){
		.return_address = event->address,
		.time_ns = heap_events_time_at(tracker->events, event->tick),
		.inner = event->size / 2,
		.is_whole = event->size % 2,
	};
}

/* Other threads go on releasing blocks until the kernel has copied the memory for a child. */
static void change_blocks(struct heap_tracker *tracker, uint32_t pid,
			  const struct heap_event *event)
{
	heap_blocks_apply(find_process(tracker, pid)->blocks, event);
	if (event->kind != HEAP_RELEASE && event->kind != HEAP_UNMAP)
		return;
	for (GList *link = tracker->forks.head; link; link = link->next) {
		struct process *child = link->data;

		if (child->parent_pid == pid)
			heap_blocks_apply(child->blocks, event);
	}
}

static void apply(uint32_t pid, const struct heap_event *event, void *arg)
{
	struct heap_tracker *tracker = arg;
	struct process *process = find_process(tracker, pid);

	if (event->kind == HEAP_START)
		start_process(tracker, pid, event);
	else if (!process)
		return;
	else if (event->kind == HEAP_FORK && event->size)
		end_fork(tracker, event->address);
	else if (event->kind == HEAP_FORK)
		prepare_child(tracker, pid, event->address);
	else if (event->kind == HEAP_STACK)
		add_stack(tracker, process, event);
	else
		change_blocks(tracker, pid, event);
}

/* A process is kept until the replay has passed its end. */
static gboolean is_over(void *pid, void *value, void *arg)
{
	const struct heap_tracker *tracker = arg;
	struct process *process = value;

	if (!process->gone_tick && channel_owner_has_ended(GPOINTER_TO_UINT(pid)))
		process->gone_tick = heap_events_tick_at(tracker->events, zibs_now_ns());
	return process->gone_tick && process->gone_tick < tracker->replayed_tick;
}

void heap_tracker_poll(struct heap_tracker *tracker)
{
	tracker->polled_tick = heap_events_poll(tracker->events);
	g_hash_table_foreach_remove(tracker->processes, is_over, tracker);
	tracker->latest = NULL;
}

/* What came after the poll began may have been seen in one thread's chunk, and not in another's. */
void heap_tracker_advance(struct heap_tracker *tracker, uint64_t time_ns)
{
	uint64_t tick = MIN(heap_events_tick_at(tracker->events, time_ns), tracker->polled_tick);

	heap_events_replay(tracker->events, tick, apply, tracker);
	tracker->replayed_tick = MAX(tracker->replayed_tick, tick);
}

void heap_tracker_end_process(struct heap_tracker *tracker, uint32_t pid, uint64_t time_ns)
{
	struct process *process;

	heap_tracker_advance(tracker, time_ns);
	process = find_process(tracker, pid);
	if (!process || process->start_ns > time_ns)
		return;
	g_hash_table_remove(tracker->processes, GUINT_TO_POINTER(pid));
	tracker->latest = NULL;
}

static const struct stack *find_stack(const struct process *process, uint64_t number)
{
	return number ? map_find(&process->stacks, &number, 1) : NULL;
}

static const struct zibs_allocation *describe(struct heap_tracker *tracker,
					      const struct process *process,
					      const struct heap_block *block)
{
	const struct stack *stack = find_stack(process, block->stack);
	uint64_t *end = tracker->frames + ARRAY_SIZE(tracker->frames), *frames = end;

	if (!stack)
		return NULL;
	tracker->found = (struct zibs_allocation){
		.start = block->start,
		.size = block->size,
		/* A child's mappings are known only from its fork on. */
		.mapped_ns = MAX(stack->time_ns, process->start_ns),
		.cut = !stack->is_whole,
	};
	for (; stack && frames > tracker->frames; stack = find_stack(process, stack->inner))
		*--frames = stack->return_address;
	tracker->found.frames = frames;
	tracker->found.frame_count = end - frames;
	return &tracker->found;
}

const struct zibs_allocation *heap_tracker_find(struct heap_tracker *tracker, uint32_t pid,
						uint64_t address, uint64_t time_ns)
{
	const struct heap_events *events = tracker->events;
	const struct heap_block *block;
	const struct process *process;

	heap_tracker_advance(tracker, time_ns + CLOCK_ERROR_NS);
	process = find_process(tracker, pid);
	if (!process || process->start_ns > time_ns)
		return NULL;
	block = heap_blocks_find(process->blocks, address,
				 heap_events_tick_at(events, time_ns - SKID_NS),
				 heap_events_channel(events));
	if (!block || block->tick > heap_events_tick_at(events, time_ns + CLOCK_ERROR_NS))
		return NULL;
	return describe(tracker, process, block);
}
