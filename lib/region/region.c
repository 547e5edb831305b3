// SPDX-License-Identifier: LGPL-2.1-or-later
/* Begin and end: finding a name's node, and adding up its readings. */
#include <string.h>
#include <zibs-region.h>

#include "lib/region/thread.h"
#include "lib/util.h"

#define RARE __attribute__((noinline, cold))
#define INLINE inline __attribute__((always_inline))
#define FIRST_COUNT (REGION_TIME_WORDS + REGION_LAG_WORDS)
#define NO_NAME "(null)"

/* The current node while regions are passed over. It has no children, and no name is its. */
static struct region_node limbo = { .given = limbo.name };

static void enter_generally(struct region_thread *thread, struct region_node *node);
static void leave_generally(struct region_thread *thread, struct region_node *node);

/* Return: whether the reading holds. */
static INLINE bool read_simply(const struct region_counters *counters, uint32_t count,
			       uint64_t *restrict words)
{
	const struct region_counter_group *group = &counters->groups[0];
	uint32_t locks;

	words[0] = region_time(counters);
#pragma GCC unroll 8
	for (uint32_t i = 0; i < count; i++)
		words[FIRST_COUNT + i] = region_count(&group->counters[i]);
	memcpy(&words[REGION_TIME_WORDS], group->lags, sizeof(group->lags));
	/* The barriers of the reads above keep these behind them. */
	locks = counters->locks;
#pragma GCC unroll 8
	for (uint32_t i = 0; i < count; i++)
		locks -= ((const struct perf_event_mmap_page *)group->counters[i].page)->lock;
	return !locks;
}

static INLINE void add_call(struct region_node *node, const uint64_t *words, uint32_t word_count)
{
#pragma GCC unroll 9
	for (uint32_t i = 0; i < word_count; i++)
		node->words[i] += region_settle(words[i] - node->words[word_count + i]);
	node->calls++;
}

/* A pair for each size of a lone group, so that its loops unroll. */
#define DEFINE_STEPS(count)                                                                        \
	static void enter_##count(struct region_thread *thread, struct region_node *node)          \
	{                                                                                          \
		if (!read_simply(&thread->counters, (count), &node->words[FIRST_COUNT + (count)])) \
			enter_generally(thread, node);                                             \
	}                                                                                          \
	static void leave_##count(struct region_thread *thread, struct region_node *node)          \
	{                                                                                          \
		uint64_t words[FIRST_COUNT + (count)];                                             \
                                                                                                   \
		if (read_simply(&thread->counters, (count), words))                                \
			add_call(node, words, FIRST_COUNT + (count));                              \
		else                                                                               \
			leave_generally(thread, node);                                             \
	}

DEFINE_STEPS(1)
DEFINE_STEPS(2)
DEFINE_STEPS(3)
DEFINE_STEPS(4)
DEFINE_STEPS(5)
DEFINE_STEPS(6)

static void choose_steps(struct region_thread *thread)
{
	static const region_step_fn steps[][2] = {
		{ enter_generally, leave_generally },
		{ enter_1, leave_1 },
		{ enter_2, leave_2 },
		{ enter_3, leave_3 },
		{ enter_4, leave_4 },
		{ enter_5, leave_5 },
		{ enter_6, leave_6 },
	};
	uint32_t count = thread->counters.groups[0].count;

	if (!region_counters_are_simple(&thread->counters) || count >= ARRAY_SIZE(steps))
		count = 0;
	thread->enter = steps[count][0];
	thread->leave = steps[count][1];
}

static void take_reading(struct region_thread *thread, bool beginning, uint64_t *words)
{
	int saved_errno = errno;

	zibs_region_counters_read(&thread->counters, beginning, words);
	choose_steps(thread);
	errno = saved_errno;
}

static __attribute__((noinline)) void enter_generally(struct region_thread *thread,
						      struct region_node *node)
{
	take_reading(thread, true, &node->words[thread->counters.word_count]);
}

static __attribute__((noinline)) void leave_generally(struct region_thread *thread,
						      struct region_node *node)
{
	uint64_t words[REGION_WORDS_MAX];

	take_reading(thread, false, words);
	add_call(node, words, thread->counters.word_count);
}

/* The last free entry says that what follows is unknown. */
static void trace(struct region_thread *thread, struct region_node *node __attribute__((unused)))
{
	struct region_channel *channel = thread->channel;
	struct region_slot *slot = thread->slot;
	uint64_t *ring = (uint64_t *)((char *)slot + channel->ring_at);
	uint64_t head = atomic_load_explicit(&slot->head, memory_order_relaxed);
	uint64_t room = channel->ring_entries -
			(head - atomic_load_explicit(&slot->tail, memory_order_acquire));

	if (room <= 1)
		region_count_trouble(channel, REGION_RING_FULL);
	if (!room)
		return;
	ring[head & (channel->ring_entries - 1)] =
		(zibs_now_ns() - channel->epoch_ns) << REGION_NODE_BITS |
		(room > 1 ? thread->current->index : REGION_NODE_UNKNOWN);
	atomic_store_explicit(&slot->head, head + 1, memory_order_release);
}

static RARE struct region_thread *start(void)
{
	struct region_thread *thread = zibs_region_thread_start();

	if (thread && thread->channel->ring_entries)
		thread->enter = thread->leave = trace;
	else if (thread)
		choose_steps(thread);
	return thread;
}

static bool is_called(const struct region_node *node, const char *name)
{
	return !strncmp(node->name, name, REGION_NAME_MAX);
}

/* Return: NULL if it is new, and there is no room for it. */
static struct region_node *find_child(struct region_thread *thread, const char *name)
{
	struct region_node *parent = thread->current, *node;
	uint32_t count = atomic_load_explicit(&thread->slot->node_count, memory_order_relaxed);

	for (uint32_t i = parent->index + 1; i < count; i++) {
		node = region_node(thread, i);
		if (node->up == parent && is_called(node, name))
			return node;
	}
	if (count == REGION_NODES || region_depth(parent) == REGION_DEPTH)
		return NULL;
	node = region_node(thread, count);
	/* Its page faults are taken now, and not between its readings. */
	memset(node, 0, thread->channel->node_bytes);
	memcpy(node->name, name, strnlen(name, REGION_NAME_MAX));
	node->parent = parent->index;
	node->index = count;
	node->up = parent;
	atomic_store_explicit(&thread->slot->node_count, count + 1, memory_order_release);
	return node;
}

static INLINE struct region_node **hint_for(struct region_thread *thread, const char *name)
{
	uint32_t key = (uint32_t)((uintptr_t)name ^ (uintptr_t)thread->current);

	_Static_assert(REGION_HINTS == 1 << 8, "the top byte is the index");
	return &thread->hints[key * 0x9e3779b1U >> 24];
}

static INLINE void open_node(struct region_thread *thread, struct region_node *node,
			     const char *name)
{
	node->given = name;
	thread->current = node;
	thread->enter(thread, node);
}

static INLINE void close_node(struct region_thread *thread, struct region_node *node)
{
	node->given = NULL;
	thread->current = node->up;
	thread->leave(thread, node);
}

static RARE void begin_slowly(const char *name)
{
	struct region_thread *thread = zibs_region_self ?: start();
	struct region_node *node;

	if (!thread)
		return;
	node = thread->passed_over ? NULL : find_child(thread, name);
	if (node) {
		*hint_for(thread, name) = node;
		open_node(thread, node, name);
		return;
	}
	region_count_trouble(thread->channel, REGION_NO_NODE);
	if (!thread->passed_over++)
		thread->resumed = thread->current;
	thread->current = &limbo;
}

/* The same address may hold another name by now, so a hint is checked. */
static INLINE void begin_watched(const char *name, struct region_thread *thread)
{
	struct region_node *node = *hint_for(thread, name);

	if (node->up == thread->current && !strcmp(node->name, name))
		open_node(thread, node, name);
	else
		begin_slowly(name);
}

void zibs_region_begin(const char *name)
{
	struct region_thread *thread = zibs_region_self;

	if (thread && name)
		begin_watched(name, thread);
	else if (!zibs_region_unwatched)
		begin_slowly(name ?: NO_NAME);
}

static void end_unmatched(struct region_thread *thread)
{
	if (thread->inherited && !thread->current->up)
		thread->inherited--;
	else
		region_count_trouble(thread->channel, REGION_STRAY_END);
}

static __attribute__((noinline)) void end_slowly(const char *name)
{
	struct region_thread *thread = zibs_region_self ?: start();
	struct region_node *node;

	if (!thread)
		return;
	if (thread->passed_over) {
		if (!--thread->passed_over)
			thread->current = thread->resumed;
		return;
	}
	for (node = thread->current; node->up && name && !is_called(node, name);)
		node = node->up;
	if (!node->up) {
		end_unmatched(thread);
		return;
	}
	while (thread->current != node) {
		region_count_trouble(thread->channel, REGION_CUT_SHORT);
		close_node(thread, thread->current);
	}
	close_node(thread, node);
}

void zibs_region_end(const char *name)
{
	struct region_thread *thread = zibs_region_self;

	if (thread && name == thread->current->given)
		close_node(thread, thread->current);
	else if (!zibs_region_unwatched)
		end_slowly(name);
}
