// SPDX-License-Identifier: GPL-2.0-or-later
/* libzibs-heap and the tracker, on the samples and the truth that workloads/allocations prints. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>
#include <unistd.h>

#include "record/heap/blocks.h"
#include "record/heap/tracker.h"

/* The words of a line. */
enum {
	PID,
	TIME,
	ADDRESS,
	SIZE,
	OFFSET,
	CALLERS
};

static struct heap_events *events;
static struct heap_tracker *tracker;

static void ignore_start(uint32_t pid, bool has_own_malloc, void *arg)
{
}

static int set_up(void **state)
{
	events = heap_events_create(NULL);
	tracker = heap_tracker_create(events, ignore_start, NULL);
	return !events;
}

static int tear_down(void **state)
{
	heap_tracker_destroy(tracker);
	heap_events_destroy(events);
	return 0;
}

static uint64_t number(const char *word)
{
	return g_ascii_strtoull(word, NULL, 10);
}

/* The frames start inside the allocating function, and the callers with its own. */
static void check_frames(const struct zibs_allocation *found, char **callers)
{
	size_t at = 0;

	while (at < found->frame_count && found->frames[at] != number(*callers))
		at++;
	assert_in_range(at, 1, MIN(found->frame_count - 1, 4));
	for (; at < found->frame_count; at++, callers++)
		assert_int_equal(found->frames[at], number(*callers ?: "0"));
	if (*callers)
		assert_true(found->cut && found->frame_count >= 8);
}

static void check_sample(const char *line)
{
	g_auto(GStrv) words = g_strsplit(line, " ", -1);
	const struct zibs_allocation *found = heap_tracker_find(
		tracker, number(words[PID]), number(words[ADDRESS]), number(words[TIME]));

	assert_int_equal(found ? found->size : 0, number(words[SIZE]));
	if (!found)
		return;
	assert_int_equal(number(words[ADDRESS]) - found->start, number(words[OFFSET]));
	check_frames(found, words + CALLERS);
}

/* Return: how many samples it checked. */
static size_t check_scene(const char *scene, const char *allocator)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *folder = g_path_get_dirname(self);
	g_autofree char *program = g_build_filename(folder, "../workloads/allocations", NULL);
	g_autofree char *preload =
		g_strdup_printf("LD_PRELOAD=%s/../../" HEAP_LIBRARY ":%s", folder, allocator);
	const char *argv[] = { "/usr/bin/env", preload, program, scene, NULL };
	g_autofree char *output = NULL, *errors = NULL;
	g_auto(GStrv) lines = NULL;
	size_t count = 0;
	int status;

	assert_true(g_spawn_sync(NULL, (char **)argv, NULL, 0, NULL, NULL, &output, &errors,
				 &status, NULL));
	assert_null(strstr(errors, "LD_PRELOAD"));
	assert_int_equal(status, 0);
	heap_tracker_poll(tracker);
	for (lines = g_strsplit(output, "\n", -1); *lines[count]; count++)
		check_sample(lines[count]);
	return count;
}

static void every_block_has_its_owner(void **state)
{
	static const char *const allocators[] = { "", "libjemalloc.so.2",
						  "libtcmalloc_minimal.so.4" };

	for (size_t i = 0; i < ARRAY_SIZE(allocators); i++)
		assert_int_equal(check_scene("all", allocators[i]), 99);
	assert_int_equal(heap_events_lost(events), 0);
}

static void a_block_after_fleeting_ones_has_its_owner(void **state)
{
	assert_int_equal(check_scene("fleeting", ""), 2);
}

static void ended_threads_give_their_chunks_back(void **state)
{
	check_scene("threads", "");
	heap_tracker_advance(tracker, zibs_now_ns());
	heap_tracker_poll(tracker);
	for (size_t i = 0; i < HEAP_CHUNKS; i++)
		assert_int_equal(heap_events_channel(events)->owners[i], 0);
}

static void a_lost_release_leaves_no_stale_block(void **state)
{
	for (size_t i = 1; i < HEAP_CHUNKS - 4; i++)
		heap_events_channel(events)->owners[i] = getpid();
	assert_int_equal(check_scene("flood", ""), 4);
	assert_in_range(heap_events_lost(events), 5000, 10000);
}

static void an_exec_ends_the_blocks(void **state)
{
	struct heap_channel *channel = heap_events_channel(events);
	uint64_t tick = heap_tick(channel->has_tsc), now_ns;
	const struct heap_event written[] = {
		{ tick, .kind = HEAP_START },
		{ tick, 0x1234, HEAP_STACK, .stack = 1 },
		{ tick, 0x8000, HEAP_ALLOCATE, 16, 1 },
	};

	channel->owners[0] = getpid();
	memcpy(channel->chunks[0].events, written, sizeof(written));
	channel->chunks[0].count = ARRAY_SIZE(written);
	g_usleep(100);
	now_ns = zibs_now_ns();
	heap_tracker_poll(tracker);
	assert_non_null(heap_tracker_find(tracker, getpid(), 0x8000, now_ns));
	heap_tracker_end_process(tracker, getpid(), now_ns - NSEC_PER_SEC);
	assert_non_null(heap_tracker_find(tracker, getpid(), 0x8000, now_ns));
	heap_tracker_end_process(tracker, getpid(), now_ns);
	assert_null(heap_tracker_find(tracker, getpid(), 0x8000, now_ns));
}

/* The op may have run before the block changed hands, though its interrupt came after. */
static void a_new_owner_is_unsure_at_first(void **state)
{
	struct heap_channel *channel = heap_events_channel(events);
	struct heap_blocks *blocks = heap_blocks_create(NULL);

	for (unsigned int stack = 1; stack <= 2; stack++) {
		heap_blocks_apply(blocks, &(struct heap_event){ 10, 0x8000, HEAP_ALLOCATE, 16, 1 });
		heap_blocks_apply(blocks, &(struct heap_event){ 20, 0x8000, HEAP_RELEASE });
		heap_blocks_apply(blocks,
				  &(struct heap_event){ 30, 0x8000, HEAP_ALLOCATE, 16, stack });
		assert_int_equal(!heap_blocks_find(blocks, 0x800f, 19, channel), stack == 2);
		assert_int_equal(heap_blocks_find(blocks, 0x800f, 20, channel)->stack, stack);
		assert_null(heap_blocks_find(blocks, 0x8010, 20, channel));
	}
	heap_blocks_destroy(blocks);
}

/* Small values meet each other, and large ones overflow. */
static uint64_t scribble(GRand *random)
{
	uint64_t word = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);

	return g_rand_int_range(random, 0, 8) ? word % 64 : word >> g_rand_int_range(random, 0, 64);
}

/* Small ticks come just after @tick. The TSC's own zero may lie before that of the samples' clock.
 */
static void scribble_on_chunk(struct heap_channel *channel, uint64_t tick, GRand *random)
{
	size_t index = g_rand_int_range(random, 0, 256);
	struct heap_chunk *chunk = &channel->chunks[index];

	channel->owners[index] = g_rand_boolean(random) ? (uint32_t)getpid() : scribble(random);
	chunk->count = g_rand_boolean(random) ? HEAP_CHUNK_EVENTS : scribble(random);
	for (size_t i = 0; i < HEAP_CHUNK_EVENTS; i++) {
		uint64_t kind = g_rand_int_range(random, 0, i > 8 ? HEAP_FORK : 16);

		chunk->events[i] =
			(struct heap_event){ tick + scribble(random), 8 * scribble(random), kind,
					     scribble(random), scribble(random) };
	}
}

static void scribbles_do_no_harm(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	uint64_t tick = heap_events_poll(events);
	size_t found_count = 0;

	for (int round = 0; round < 100; round++) {
		scribble_on_chunk(heap_events_channel(events), tick, random);
		heap_tracker_poll(tracker);
		for (int i = 0; i < 100; i++) {
			const struct zibs_allocation *found = heap_tracker_find(
				tracker, getpid(), 8 * scribble(random), zibs_now_ns());

			if (found)
				assert_in_range(found->frame_count, 1, ZIBS_ALLOCATION_FRAMES_MAX);
			found_count += !!found;
		}
	}
	assert_true(found_count);
}

#define HEAP_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		HEAP_TEST(every_block_has_its_owner),
		HEAP_TEST(a_block_after_fleeting_ones_has_its_owner),
		HEAP_TEST(ended_threads_give_their_chunks_back),
		HEAP_TEST(a_lost_release_leaves_no_stale_block),
		HEAP_TEST(an_exec_ends_the_blocks),
		HEAP_TEST(a_new_owner_is_unsure_at_first),
		HEAP_TEST(scribbles_do_no_harm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
