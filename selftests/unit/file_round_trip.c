// SPDX-License-Identifier: GPL-2.0-or-later
/* What the writer is given, the reader gives back. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#include <malloc.h>
#include <unistd.h>

#include "lib/util.h"
#include "support/recordings.h"

#define SAMPLE(array, i) (&g_array_index(array, struct zibs_sample, i))

static int compare_times(const void *a, const void *b)
{
	return ZIBS_COMPARE(((const struct zibs_sample *)a)->time_ns,
			    ((const struct zibs_sample *)b)->time_ns);
}

/* GLib's sort is stable, as the reader's order must be. */
static void assert_round_trip(struct draft *draft, GArray *written)
{
	g_autoptr(GBytes) bytes = NULL;
	g_autoptr(GArray) read = NULL;
	struct zibs_reader *reader;

	for (size_t i = 0; i < written->len; i++)
		draft_sample(draft, SAMPLE(written, i));
	bytes = draft_end(draft);
	reader = must_open(bytes);
	assert_true(zibs_reader_complete(reader));
	read = all_samples(reader);
	g_array_sort(written, compare_times);
	assert_int_equal(read->len, written->len);
	for (size_t i = 0; i < read->len; i++)
		assert_same_sample(SAMPLE(read, i), SAMPLE(written, i));
	zibs_reader_close(reader);
}

static uint64_t odd_value(GRand *rand, uint32_t style, uint64_t previous)
{
	uint64_t noise = random_u64(rand);

	switch (style % 8 == 7 ? g_rand_int(rand) % 7 : style % 8) {
	case 0:
		return 0;
	case 1:
		return previous ?: noise;
	case 2:
		return noise;
	case 3:
		return noise >> g_rand_int_range(rand, 0, 64);
	case 4:
		return noise >> (style >> 8) % 64 << (style >> 16) % 64;
	case 5:
		return (noise % 700) * 0x9e3779b97f4a7c15ULL;
	default:
		return UINT64_MAX - noise % 3;
	}
}

static void any_values_survive(void **state)
{
	static const size_t counts[] = { 0, 1, 2, 127, 128, 129, 1000, 3000, 16384, 16385 };

	for (uint32_t seed = 0; seed < 60; seed++) {
		g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(struct zibs_sample));
		g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
		uint64_t values[16] = {};
		uint32_t styles[16];
		struct draft draft;

		draft_begin(&draft);
		for (size_t i = 0; i < 16; i++)
			styles[i] = g_rand_int(rand);
		for (size_t row = 0; row < counts[seed / 2 % ARRAY_SIZE(counts)]; row++) {
			struct zibs_sample sample;

			for (size_t i = 0; i < 16; i++)
				values[i] = odd_value(rand, styles[i], values[i]);
			sample = (struct zibs_sample){ &draft.events[seed % 2],
						       .time_ns = values[0],
						       values[1],
						       values[2],
						       values[3],
						       values[4],
						       values[5],
						       values[6],
						       (uint8_t)values[7],
						       {} };
			memcpy(sample.regs, values + 8, sizeof(sample.regs));
			g_array_append_val(samples, sample);
		}
		assert_round_trip(&draft, samples);
	}
}

static uint64_t add_block(struct draft *draft, GArray *samples, GRand *rand, uint64_t noisy_bits,
			  uint32_t one_in)
{
	uint64_t before = zibs_writer_bytes(draft->writer);

	for (int row = 0; row < 1000; row++) {
		struct zibs_sample sample = { .event = draft->events, .time_ns = samples->len };

		if (!g_rand_int_range(rand, 0, (int)one_in))
			sample.regs[ZIBS_OP_DATA3] = random_u64(rand) & noisy_bits;
		sample.regs[ZIBS_OP_DATA3] |= 0x0001000180000001;
		draft_sample(draft, &sample);
		g_array_append_val(samples, sample);
	}
	assert_int_equal(zibs_writer_flush(draft->writer, NULL), 0);
	return zibs_writer_bytes(draft->writer) - before;
}

/* After a block of noise the packer stops sorting that field into bins, for a while. */
static void noise_survives_and_compression_returns(void **state)
{
	g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(struct zibs_sample));
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	g_autoptr(GBytes) bytes = NULL;
	g_autoptr(GArray) read = NULL;
	struct zibs_reader *reader;
	struct draft draft;
	uint64_t size = 0;

	draft_begin(&draft);
	add_block(&draft, samples, rand, 0x0ff0001f00fffff0, 1);
	/* These 32 bits a row, and a little for the chunk and its other columns. */
	assert_in_range(add_block(&draft, samples, rand, 0x0ff0001f00fffff0, 1), 4000, 4400);
	for (int block = 0; block < 20; block++)
		add_block(&draft, samples, rand, block % 5 ? random_u64(rand) : UINT64_MAX, 1);
	for (int block = 0; block < 16; block++)
		size = add_block(&draft, samples, rand, UINT64_MAX, 100);
	assert_in_range(size, 1, 1000);
	bytes = draft_end(&draft);
	reader = must_open(bytes);
	read = all_samples(reader);
	assert_int_equal(read->len, samples->len);
	for (size_t i = 0; i < read->len; i++)
		assert_same_sample(SAMPLE(read, i), SAMPLE(samples, i));
	zibs_reader_close(reader);
}

static void assert_cpus_merge(size_t drains, size_t cpus, size_t each)
{
	g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(struct zibs_sample));
	struct draft draft;

	draft_begin(&draft);
	for (size_t i = 0; i < drains * cpus * each; i++) {
		struct zibs_sample sample = { .event = draft.events,
					      .time_ns = (i / (cpus * each) * each + i % each) / 2,
					      .ip = i,
					      .cpu = i / each % cpus };

		g_array_append_val(samples, sample);
	}
	assert_round_trip(&draft, samples);
}

static void cpus_merge_by_time(void **state)
{
	assert_cpus_merge(20, 7, 1500);
}

static void more_overlap_than_the_window_holds(void **state)
{
	assert_cpus_merge(1, 64, 7000);
}

static void description_and_totals_survive(void **state)
{
	const struct zibs_recording *recording;
	const struct zibs_summary *summary;
	g_autoptr(GBytes) bytes = NULL;
	struct zibs_reader *reader;
	struct draft draft;
	uint64_t total;

	draft_begin(&draft);
	draft_fill(&draft, 3, 100);
	bytes = draft_end(&draft);
	reader = must_open(bytes);
	recording = zibs_reader_recording(reader);
	summary = zibs_reader_summary(reader);
	assert_string_equal(zibs_cpu_generation(zibs_reader_cpu(reader)), "zen4");
	assert_int_equal(recording->cpu.ibs_caps, draft.recording.cpu.ibs_caps);
	assert_string_equal(recording->target, "program --flag");
	assert_int_equal(recording->topology.count, 4);
	assert_memory_equal(recording->topology.places, draft.places, sizeof(draft.places));
	assert_string_equal(recording->events[DRAFT_FETCH].name, "ibs_fetch");
	assert_int_equal(recording->events[DRAFT_FETCH].rate_hz, 4000);
	assert_int_equal(summary->gap_count, 3);
	assert_int_equal(summary->cpu_totals_count, 4);
	assert_int_equal(summary->run.start_ns, NSEC_PER_SEC);
	assert_true(zibs_reader_total(reader, ZIBS_TOTAL_SAMPLES, &total) && total == 300);
	assert_true(zibs_reader_total(reader, ZIBS_TOTAL_LOST, &total) && total == 12);
	assert_true(zibs_reader_total(reader, ZIBS_TOTAL_FILTERED, &total) && total == 120);
	zibs_reader_close(reader);
}

static void unknown_totals_are_not_zero(void **state)
{
	struct zibs_cpu_totals unknown = { DRAFT_OP, 2, { .filtered = ZIBS_UNKNOWN } };
	g_autoptr(GBytes) bytes = NULL;
	struct zibs_reader *reader;
	struct draft draft;
	uint64_t total;

	draft_begin(&draft);
	draft_fill(&draft, 1, 0);
	draft.sink->cpu_totals(&unknown, draft.sink->arg);
	bytes = draft_end(&draft);
	reader = must_open(bytes);
	assert_false(zibs_reader_total(reader, ZIBS_TOTAL_FILTERED, &total));
	assert_int_equal(zibs_reader_event_total(reader, DRAFT_FETCH, ZIBS_TOTAL_FILTERED), 20);
	zibs_reader_close(reader);
}

static void a_register_comes_with_those_it_is_relative_to(void **state)
{
	const struct zibs_sample *some, *all;
	struct zibs_cursor *choosy, *plain;
	g_autoptr(GBytes) bytes = NULL;
	struct zibs_reader *reader;
	struct draft draft;
	size_t count;

	draft_begin(&draft);
	draft_fill(&draft, 1, 1000);
	bytes = draft_end(&draft);
	reader = must_open(bytes);
	assert_int_equal(zibs_cursor_create(reader, &choosy), 0);
	assert_int_equal(zibs_cursor_create(reader, &plain), 0);
	zibs_cursor_want_regs(choosy, 1 << ZIBS_OP_PHYS_ADDR);
	assert_int_equal(zibs_cursor_read_block(choosy, 0, &some, &count, NULL), 0);
	assert_int_equal(zibs_cursor_read_block(plain, 0, &all, &count, NULL), 0);
	for (size_t i = 0; i < count; i++) {
		assert_int_equal(some[i].regs[ZIBS_OP_PHYS_ADDR], all[i].regs[ZIBS_OP_PHYS_ADDR]);
		assert_int_equal(some[i].regs[ZIBS_OP_DATA], 0);
	}
	zibs_cursor_destroy(choosy);
	zibs_cursor_destroy(plain);
	zibs_reader_close(reader);
}

static size_t heap_bytes(void)
{
	struct mallinfo2 info = mallinfo2();

	return info.uordblks + info.hblkhd;
}

static void the_writer_does_not_grow_and_the_file_is_small(void **state)
{
	g_autoptr(GBytes) bytes = NULL;
	struct draft draft;
	size_t early;

	draft_begin(&draft);
	draft_fill(&draft, 1, 70000);
	early = heap_bytes();
	draft_fill(&draft, 10, 30000);
	assert_in_range(heap_bytes(), 0, early + 500000);
	bytes = draft_end(&draft);
	assert_in_range(g_bytes_get_size(bytes), 0, 10 * 370000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_values_survive),
		cmocka_unit_test(noise_survives_and_compression_returns),
		cmocka_unit_test(cpus_merge_by_time),
		cmocka_unit_test(more_overlap_than_the_window_holds),
		cmocka_unit_test(description_and_totals_survive),
		cmocka_unit_test(unknown_totals_are_not_zero),
		cmocka_unit_test(a_register_comes_with_those_it_is_relative_to),
		cmocka_unit_test(the_writer_does_not_grow_and_the_file_is_small),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
