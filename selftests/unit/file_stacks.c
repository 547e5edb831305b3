// SPDX-License-Identifier: GPL-2.0-or-later
/* Call stacks through the writer, the readers and perf.data, whole and damaged. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#include <unistd.h>

#include "lib/file/stacks.h"
#include "support/chunks.h"
#include "support/perf_files.h"
#include "support/recordings.h"

#define MAX_FRAMES 40
#define MAX_COPY 65536

/* All that a sample's stack is made of follows from its time. */
struct made_stack {
	struct zibs_stack stack;
	uint64_t frames[MAX_FRAMES];
	uint64_t regs[ZIBS_STACK_USER_REGS];
	uint8_t copy[MAX_COPY];
};

struct check {
	size_t copy_bytes;
	bool exported;
	uint64_t count;
};

static const struct zibs_stack *stack_at(uint64_t time_ns, size_t copy_bytes)
{
	static struct made_stack made;
	struct zibs_stack *stack = &made.stack;
	uint64_t bits = time_ns * 0x9e3779b97f4a7c15;

	*stack = (struct zibs_stack){ .frames = made.frames,
				      .kernel_count = bits >> 61,
				      .flags = bits >> 40 & 3 };
	if (copy_bytes && time_ns % 3) {
		stack->regs = made.regs;
		stack->copy = made.copy;
		stack->copy_bytes = copy_bytes - time_ns % 11;
		memset(made.regs, (int)time_ns, sizeof(made.regs));
		memset(made.copy, (int)~time_ns, stack->copy_bytes);
	} else {
		stack->user_count = bits >> 50 & 31;
	}
	for (size_t i = 0; i < MAX_FRAMES; i++)
		made.frames[i] = (i < stack->kernel_count ? 0xffffffff81000000 : DRAFT_TEXT) +
				 (bits >> i & 0xfff);
	return time_ns % 7 ? stack : NULL;
}

/* The times of each of @passes run over the whole recording, as those of several CPUs do. */
static GBytes *record_on(size_t cpus, size_t count, size_t passes, size_t copy_bytes)
{
	g_autofree struct zibs_cpu_place *places = g_new0(struct zibs_cpu_place, cpus);
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	struct draft draft;

	draft_begin(&draft);
	zibs_writer_destroy(draft.writer);
	assert_int_equal(ftruncate(draft.fd, 0) || lseek(draft.fd, 0, SEEK_SET), 0);
	draft.recording.topology = (struct zibs_topology){ cpus, places };
	draft.events[DRAFT_OP].flags |= ZIBS_SAMPLER_STACKS;
	assert_int_equal(zibs_writer_create_bare(draft.fd, &draft.recording, &draft.writer, NULL),
			 0);
	draft.sink = zibs_writer_sink(draft.writer);
	for (size_t i = 0; i < count; i++) {
		size_t each = count / passes;
		struct zibs_sample sample =
			draft_likely_sample(&draft, rand, 1 + i % each * passes + i / each);

		if (sample.event->index == DRAFT_OP)
			sample.stack = stack_at(sample.time_ns, copy_bytes);
		draft_sample(&draft, &sample);
	}
	return draft_end(&draft);
}

static GBytes *record(size_t count, size_t passes, size_t copy_bytes)
{
	return record_on(4, count, passes, copy_bytes);
}

static void assert_same_frames(const struct zibs_sample *sample, const struct zibs_stack *expected)
{
	const uint64_t *frames;
	size_t count = zibs_sample_frames(sample, &frames, NULL);

	assert_int_equal(count, expected ? expected->kernel_count + expected->user_count : 0);
	if (!count || !expected)
		return;
	assert_int_equal(sample->stack->kernel_count, expected->kernel_count);
	assert_memory_equal(frames, expected->frames, count * sizeof(*frames));
}

static int check_sample(const struct zibs_sample *sample, void *arg)
{
	struct check *check = arg;
	const struct zibs_stack *stack = sample->stack;
	const struct zibs_stack *expected = sample->event->index == DRAFT_OP ?
						    stack_at(sample->time_ns, check->copy_bytes) :
						    NULL;
	const uint64_t *frames;
	bool whole;

	assert_int_equal(sample->time_ns, ++check->count);
	assert_same_frames(sample, expected);
	if (check->exported) {
		assert_true(!stack || (!stack->regs && !stack->copy_bytes));
		return 0;
	}
	zibs_sample_frames(sample, &frames, &whole);
	assert_int_equal(whole, expected && !expected->flags && !expected->regs);
	assert_int_equal(!stack, !expected);
	if (!stack || !expected)
		return 0;
	assert_int_equal(stack->flags, expected->flags);
	assert_int_equal(stack->copy_bytes, expected->copy_bytes);
	assert_int_equal(!stack->regs, !expected->regs);
	if (stack->regs && expected->regs) {
		assert_memory_equal(stack->regs, expected->regs,
				    ZIBS_STACK_USER_REGS * sizeof(uint64_t));
		assert_true(!memcmp(stack->copy, expected->copy, stack->copy_bytes));
	}
	return 0;
}

static void assert_reads_back(GBytes *bytes, uint64_t count, struct check check)
{
	struct zibs_reader *reader = must_open(bytes);

	assert_true(zibs_reader_complete(reader));
	assert_int_equal(zibs_reader_read(reader, check_sample, &check, NULL), 0);
	assert_int_equal(check.count, count);
	zibs_reader_close(reader);
}

static void stacks_survive_over_several_blocks(void **state)
{
	g_autoptr(GBytes) bytes = record(40000, 4, 100);

	assert_reads_back(bytes, 40000, (struct check){ .copy_bytes = 100 });
}

/* 80 MB of copies overlap in time: more than the reader holds at once. */
static void large_copies_come_in_order(void **state)
{
	g_autoptr(GBytes) bytes = record(3000, 1500, MAX_COPY);

	assert_reads_back(bytes, 3000, (struct check){ .copy_bytes = MAX_COPY });
}

/* Return: how often a read in order of time reads the file, whose blocks all overlap. */
static double times_read(size_t cpus)
{
	g_autoptr(GBytes) bytes = record_on(cpus, 5000, 2500, MAX_COPY);
	struct zibs_reader *reader = must_open(bytes);
	struct check check = { .copy_bytes = MAX_COPY };
	uint64_t before = bytes_read_so_far(), after;

	assert_int_equal(zibs_reader_read(reader, check_sample, &check, NULL), 0);
	after = bytes_read_so_far();
	assert_int_equal(check.count, 5000);
	zibs_reader_close(reader);
	return (double)(after - before) / (double)g_bytes_get_size(bytes);
}

static void the_window_grows_with_the_cpus(void **state)
{
	assert_true(times_read(16) > 1.5);
	assert_true(times_read(256) < 1.05);
}

static void perf_data_gets_frames_and_no_copies(void **state)
{
	g_autoptr(GBytes) bytes = record(500, 2, 100);
	g_autoptr(GBytes) exported = perf_file_export(bytes, PERF_AS_FILE);

	assert_reads_back(exported, 500, (struct check){ .copy_bytes = 100, .exported = true });
}

/* Return: how many of the first block's samples have a stack, or -errno. */
static long count_stacks(GBytes *bytes, uint32_t wanted, bool complete)
{
	struct zibs_reader *reader = must_open(bytes);
	const struct zibs_sample *samples;
	struct zibs_cursor *cursor;
	size_t count = 0;
	long stacks;

	assert_int_equal(zibs_reader_complete(reader), complete);
	assert_int_equal(zibs_cursor_create(reader, &cursor), 0);
	zibs_cursor_want_regs(cursor, wanted);
	stacks = zibs_cursor_read_block(cursor, 0, &samples, &count, NULL);
	assert_true(stacks < 0 || samples->event->index == DRAFT_OP);
	for (size_t i = 0; i < count; i++)
		stacks += !!samples[i].stack;
	zibs_cursor_destroy(cursor);
	zibs_reader_close(reader);
	return stacks;
}

static struct loose_chunk *stacks_chunk(GArray *chunks)
{
	size_t i = 0;

	while (CHUNK(chunks, i)->header.kind != ZIBS_CHUNK_STACKS)
		i++;
	return CHUNK(chunks, i);
}

static void damaged_stacks_cost_no_samples(void **state)
{
	g_autoptr(GBytes) bytes = record(50, 1, 16);
	g_autoptr(GArray) chunks = chunks_split(bytes);
	size_t size = g_bytes_get_size(bytes);
	uint8_t *data = g_memdup2(g_bytes_get_data(bytes, NULL), size);
	g_autoptr(GBytes) damaged = g_bytes_new_take(data, size);

	data[stacks_chunk(chunks)->end - 1] ^= 1;
	assert_true(count_stacks(bytes, ZIBS_WANT_STACKS, true) > 20);
	assert_int_equal(count_stacks(damaged, ZIBS_WANT_STACKS, false), 0);
}

static void malformed_stacks_trouble_only_those_who_want_them(void **state)
{
	g_autoptr(GBytes) bytes = record(50, 1, 16);
	g_autoptr(GArray) chunks = chunks_split(bytes);
	GByteArray *payload = stacks_chunk(chunks)->payload;

	while (payload->len) {
		g_autoptr(GBytes) short_one = NULL;

		g_byte_array_set_size(payload, payload->len * 3 / 4);
		short_one = chunks_join(chunks, ZIBS_FILE_MAJOR, ZIBS_FILE_MINOR);
		assert_int_equal(count_stacks(short_one, ZIBS_WANT_STACKS, true), -EBADMSG);
		assert_int_equal(count_stacks(short_one, ZIBS_WANT_ALL_REGS, true), 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stacks_survive_over_several_blocks),
		cmocka_unit_test(large_copies_come_in_order),
		cmocka_unit_test(the_window_grows_with_the_cpus),
		cmocka_unit_test(perf_data_gets_frames_and_no_copies),
		cmocka_unit_test(damaged_stacks_cost_no_samples),
		cmocka_unit_test(malformed_stacks_trouble_only_those_who_want_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
