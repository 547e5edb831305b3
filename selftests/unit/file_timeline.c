// SPDX-License-Identifier: GPL-2.0-or-later
/* Mappings and names at any time, against a plain simulation of forks, execs and reused pids. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include "lib/file/churn.h"
#include "lib/file/loader.h"
#include "support/recordings.h"

#define PIDS 5
#define PAGES 24
#define STEPS 150
#define PAGE_BYTES 0x40000ULL
#define LOAD_WITH_ADDRESS (1 << 17 | 1)

/* What is true after a step. Binaries and names are called after the step that made them. */
struct world {
	struct process {
		int name;
		int binary[PAGES];
		uint64_t offset[PAGES];
	} processes[PIDS];
};

static struct zibs_sideband take_step(struct world *world, int step, GRand *rand,
				      GStringChunk *names)
{
	uint32_t pid = g_rand_int_range(rand, 0, PIDS), parent = g_rand_int_range(rand, 0, PIDS);
	struct zibs_sideband change = { .time_ns = 10ULL * step, .pid = pid, .tid = pid };
	struct process *process = &world->processes[pid];
	int choice = g_rand_int_range(rand, 0, 10);
	char name[16];

	g_snprintf(name, sizeof(name), "%d", step);
	if (choice < 6) {
		int first = g_rand_int_range(rand, 0, PAGES);
		int end = g_rand_int_range(rand, first, PAGES) + 1;

		change.map = (typeof(change.map)){ first * PAGE_BYTES,
						   (end - first) * PAGE_BYTES,
						   4096ULL * step,
						   true,
						   { .name = g_string_chunk_insert(names, name) } };
		for (int page = first; page < end; page++) {
			process->binary[page] = step;
			process->offset[page] = change.map.offset + (page - first) * PAGE_BYTES;
		}
	} else if (choice < 8 && parent != pid) {
		change.kind = ZIBS_SIDEBAND_FORK;
		change.fork.parent_pid = change.fork.parent_tid = parent;
		*process = world->processes[parent];
	} else {
		change.kind = choice == 9 ? ZIBS_SIDEBAND_EXEC : ZIBS_SIDEBAND_COMM;
		memcpy(change.comm, name, sizeof(name));
		if (choice == 9)
			*process = (struct process){};
		process->name = step;
	}
	return change;
}

static long step_of(const char *name)
{
	return name ? strtol(name, NULL, 10) : 0;
}

static void ask(struct zibs_cursor *cursor, const struct zibs_summary *summary,
		const struct world *worlds, GRand *rand)
{
	uint32_t pid = g_rand_int_range(rand, 0, PIDS), page = g_rand_int_range(rand, 0, PAGES);
	struct zibs_sample sample = { .time_ns = g_rand_int_range(rand, 0, 10 * STEPS),
				      .pid = pid,
				      .tid = pid };
	const struct process *truth = &worlds[sample.time_ns / 10].processes[pid];
	uint64_t within = g_rand_boolean(rand) ? 0 : PAGE_BYTES - 1;
	struct zibs_location location;
	bool mapped = zibs_cursor_locate(cursor, &sample, page * PAGE_BYTES + within, &location);

	assert_int_equal(step_of(zibs_cursor_comm(cursor, &sample)), truth->name);
	assert_int_equal(mapped ? step_of(summary->binaries[location.binary].name) : 0,
			 truth->binary[page]);
	if (mapped)
		assert_int_equal(location.offset, truth->offset[page] + within);
}

/* Finishes the draft. */
static struct zibs_cursor *cursor_on(struct draft *draft, struct zibs_reader **reader)
{
	g_autoptr(GBytes) bytes = draft_end(draft);
	struct zibs_cursor *cursor;

	*reader = must_open(bytes);
	assert_int_equal(zibs_cursor_create(*reader, &cursor), 0);
	return cursor;
}

static void any_history_in_any_order(void **state)
{
	for (uint32_t seed = 0; seed < 40; seed++) {
		g_autofree struct world *worlds = g_new0(struct world, STEPS);
		g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
		g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
		struct zibs_sideband changes[STEPS];
		struct zibs_reader *reader;
		struct zibs_cursor *cursor;
		struct draft draft;

		for (int step = 1; step < STEPS; step++) {
			worlds[step] = worlds[step - 1];
			changes[step] = take_step(&worlds[step], step, rand, names);
		}
		draft_begin(&draft);
		for (int left = STEPS - 1; left; left--) {
			int pick = g_rand_int_range(rand, 1, left + 1);

			draft_sideband(&draft, &changes[pick]);
			changes[pick] = changes[left];
		}
		cursor = cursor_on(&draft, &reader);
		for (int i = 0; i < 5000; i++)
			ask(cursor, zibs_reader_summary(reader), worlds, rand);
		zibs_cursor_destroy(cursor);
		zibs_reader_close(reader);
	}
}

static void assert_world(struct zibs_cursor *cursor, const struct zibs_sample *sample,
			 const struct process *truth)
{
	for (int page = 0; page < PAGES; page++) {
		struct zibs_location location;
		bool mapped = zibs_cursor_locate(cursor, sample, page * PAGE_BYTES, &location);

		assert_int_equal(mapped ? location.offset : 0, truth->offset[page]);
	}
}

/* Each step's mapping is known by its offset. Few steps are forks or execs, or have a sample. */
static void churn_is_dropped_unless_it_is_seen(void **state)
{
	const int steps = 8 * ZIBS_CHURN_BATCH;
	g_autoptr(GArray) truths = g_array_new(FALSE, FALSE, sizeof(struct process));
	g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	g_autoptr(GArray) samples = NULL;
	struct world world = {};
	struct zibs_reader *reader;
	struct zibs_cursor *cursor;
	struct draft draft;

	draft_begin(&draft);
	for (int step = 1; step < steps; step++) {
		struct world next = world;
		struct zibs_sideband change = take_step(&next, step, rand, names);
		struct zibs_sample sample = draft_likely_sample(&draft, rand, 10ULL * step);

		if (change.kind == ZIBS_SIDEBAND_MAP)
			change.map.binary.name = "[anon]";
		else if (g_rand_int_range(rand, 0, 500))
			continue;
		world = next;
		draft_sideband(&draft, &change);
		/* Right after a fork, the child has only what it has inherited. */
		if (change.kind != ZIBS_SIDEBAND_FORK && g_rand_int_range(rand, 0, 2000))
			continue;
		sample.pid = change.pid;
		draft_sample(&draft, &sample);
		g_array_append_val(truths, world.processes[sample.pid]);
	}
	cursor = cursor_on(&draft, &reader);
	samples = all_samples(reader);
	assert_true(samples->len == truths->len && samples->len > 200);
	for (guint i = 0; i < samples->len; i++)
		assert_world(cursor, &g_array_index(samples, struct zibs_sample, i),
			     &g_array_index(truths, struct process, i));
	assert_in_range(reader->timeline.change_count, ZIBS_CHURN_BATCH, 2 * ZIBS_CHURN_BATCH);
	zibs_cursor_destroy(cursor);
	zibs_reader_close(reader);
}

static void data_at_ever_new_addresses_is_kept_only_where_it_is_sampled(void **state)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	g_autoptr(GArray) samples = NULL;
	struct zibs_reader *reader;
	struct zibs_cursor *cursor;
	struct draft draft;

	draft_begin(&draft);
	for (uint64_t step = 1; step < 4UL * ZIBS_CHURN_BATCH; step++) {
		struct zibs_sample sample = {
			.event = draft.recording.events, .time_ns = step, .pid = 7, .reg_mask = 0xff
		};

		draft_sideband(
			&draft,
			&(struct zibs_sideband){
				ZIBS_SIDEBAND_MAP, step, 7, 7,
				.map = { step * PAGE_BYTES, PAGE_BYTES, 0, false, { "[anon]" } } });
		sample.regs[ZIBS_OP_DATA3] = LOAD_WITH_ADDRESS;
		sample.regs[ZIBS_OP_LIN_ADDR] =
			step * PAGE_BYTES + g_rand_int_range(rand, 0, PAGE_BYTES);
		if (step % 1000 == 0)
			draft_sample(&draft, &sample);
	}
	cursor = cursor_on(&draft, &reader);
	samples = all_samples(reader);
	assert_int_equal(samples->len, 4 * ZIBS_CHURN_BATCH / 1000);
	for (guint i = 0; i < samples->len; i++) {
		const struct zibs_sample *sample = &g_array_index(samples, struct zibs_sample, i);
		struct zibs_location location;

		assert_true(zibs_cursor_locate(cursor, sample, sample->regs[ZIBS_OP_LIN_ADDR],
					       &location));
	}
	assert_in_range(reader->timeline.change_count, ZIBS_CHURN_BATCH, 2 * ZIBS_CHURN_BATCH);
	zibs_cursor_destroy(cursor);
	zibs_reader_close(reader);
}

static void threads_kernel_guests_and_rebuilt_binaries(void **state)
{
	const uint64_t text = 0xffffffff81000000;
	const struct zibs_sideband changes[] = {
		{ ZIBS_SIDEBAND_MAP, 0, ZIBS_KERNEL_PID, 0,
		  .map = { text, UINT64_MAX, 0, true, { "[kernel]", true } } },
		{ ZIBS_SIDEBAND_EXEC, 1, 7, 7, .comm = "main" },
		{ ZIBS_SIDEBAND_FORK, 2, 7, 8, .fork = { 7, 7 } },
		{ ZIBS_SIDEBAND_MAP, 3, 7, 7,
		  .map = { 4096, 1, 0, true, { "/a", false, 1, { 1 } } } },
		{ ZIBS_SIDEBAND_MAP, 3, 9, 9,
		  .map = { 8192, 1, 0, true, { "/a", false, 1, { 1 } } } },
		{ ZIBS_SIDEBAND_MAP, 9, 7, 7,
		  .map = { 4096, 1, 0, true, { "/a", false, 1, { 2 } } } },
		{ ZIBS_SIDEBAND_COMM, 9, 7, 8, .comm = "worker" },
	};
	struct zibs_sample sample = { .time_ns = 5, .pid = 7, .tid = 8 };
	struct zibs_location location;
	struct zibs_reader *reader;
	struct zibs_cursor *cursor;
	struct draft draft;

	draft_begin(&draft);
	for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
		draft_sideband(&draft, &changes[i]);
	cursor = cursor_on(&draft, &reader);
	assert_int_equal(zibs_reader_summary(reader)->binary_count, 3);
	assert_string_equal(zibs_cursor_comm(cursor, &sample), "main");
	assert_true(zibs_cursor_locate(cursor, &sample, 4096, &location) && location.binary == 1);
	sample.time_ns = 9;
	assert_string_equal(zibs_cursor_comm(cursor, &sample), "worker");
	assert_true(zibs_cursor_locate(cursor, &sample, 4096, &location) && location.binary == 2);
	assert_true(zibs_cursor_locate(cursor, &sample, text + 5, &location));
	assert_true(location.binary == 0 && location.offset == 5);
	sample.flags = ZIBS_SAMPLE_GUEST;
	assert_false(zibs_cursor_locate(cursor, &sample, text + 5, &location));
	zibs_cursor_destroy(cursor);
	zibs_reader_close(reader);
}

static bool is_mapped(const struct zibs_timeline *timeline, uint32_t pid, uint64_t address,
		      uint64_t time_ns)
{
	struct zibs_range addresses = { 0, UINT64_MAX }, times = addresses;
	bool mapped = zibs_timeline_map(timeline, pid, address, time_ns, &addresses, &times);

	/* A cursor takes the answer for all these times. */
	for (uint64_t other = times.first; other <= MIN(times.last, 100); other++)
		assert_int_equal(mapped, !!zibs_timeline_map(timeline, pid, address, other,
							     &addresses, &(struct zibs_range){}));
	return mapped;
}

static void replay(struct zibs_timeline *timeline, const struct zibs_sideband *changes,
		   size_t count)
{
	for (size_t i = 0; i < count; i++)
		assert_int_equal(zibs_timeline_add(timeline, &changes[i]), 0);
	assert_int_equal(zibs_timeline_replay(timeline), 0);
}

#define CODE(time, pid, start, path)                                                         \
	{                                                                                    \
		ZIBS_SIDEBAND_MAP, time, pid, pid, .map = { start, 4096, 0, true, { path } } \
	}

static void a_loss_voids_what_was_told_until_its_end(void **state)
{
	const uint64_t random = 0x560012340000, fixed = 0x555555555000, libc = 0x7f1200000000;
	const struct zibs_sideband changes[] = {
		{ ZIBS_SIDEBAND_EXEC, 1, 7, 7, .comm = "main" },
		CODE(2, 7, 0x1000, "/old"),
		CODE(2, 7, random, "/program"),
		CODE(2, 7, fixed, "/program"),
		CODE(2, 7, libc, "/lib/libc.so.6"),
		CODE(2, 7, libc + 4096, "/lib/plugin.so"),
		CODE(0, ZIBS_KERNEL_PID, 0x1000, "[kernel]"),
		{ ZIBS_SIDEBAND_LOSS, 10, ZIBS_EVERY_PID, .loss = { 20 } },
		CODE(15, 7, 0x2000, "/during"),
		CODE(21, 7, 0x3000, "/after"),
		CODE(22, 7, 0x4000, "/unmapped"),
		CODE(24, 7, 0x4000, ZIBS_HOLE_NAME),
		{ ZIBS_SIDEBAND_FORK, 25, 8, 8, .fork = { 7, 7 } },
		{ ZIBS_SIDEBAND_COMM, 30, 7, 7, .comm = "again" },
		{ ZIBS_SIDEBAND_LOSS, 40, 7, .loss = { 40 } },
	};
	struct zibs_timeline timeline = { .change_limit = G_N_ELEMENTS(changes) };
	struct zibs_range times = {};

	replay(&timeline, changes, G_N_ELEMENTS(changes));
	assert_true(is_mapped(&timeline, 7, 0x1000, 9) && !is_mapped(&timeline, 7, 0x1000, 10));
	for (uint32_t pid = 7; pid <= 8; pid++) {
		assert_false(is_mapped(&timeline, pid, 0x1000, 30) ||
			     is_mapped(&timeline, pid, 0x2000, 30));
		assert_false(is_mapped(&timeline, pid, fixed, 30) ||
			     is_mapped(&timeline, pid, libc + 4096, 30));
		assert_true(is_mapped(&timeline, pid, random, 50) &&
			    is_mapped(&timeline, pid, libc, 50));
		assert_true(is_mapped(&timeline, pid, 0x3000, 30));
		assert_int_equal(is_mapped(&timeline, pid, 0x3000, 40), pid == 8);
	}
	assert_true(is_mapped(&timeline, 7, 0x4000, 23) && !is_mapped(&timeline, 7, 0x4000, 24));
	assert_true(is_mapped(&timeline, ZIBS_KERNEL_PID, 0x1000, 30));
	assert_string_equal(zibs_timeline_comm(&timeline, 7, 9, &times), "main");
	assert_null(zibs_timeline_comm(&timeline, 7, 29, &times));
	assert_null(zibs_timeline_comm(&timeline, 8, 29, &times));
	assert_string_equal(zibs_timeline_comm(&timeline, 7, 50, &times), "again");
	zibs_timeline_release(&timeline);
}

static void records_past_the_limit_are_a_loss(void **state)
{
	const struct zibs_sideband changes[] = { CODE(1, 7, 0x1000, "/a"), CODE(9, 7, 0x1000, "/b"),
						 CODE(5, 7, 0x1000, "/c") };
	struct zibs_timeline timeline = { .change_limit = 1 };

	replay(&timeline, changes, G_N_ELEMENTS(changes));
	assert_true(is_mapped(&timeline, 7, 0x1000, 4) && !is_mapped(&timeline, 7, 0x1000, 5));
	assert_int_equal(timeline.refused_count, 2);
	zibs_timeline_release(&timeline);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_history_in_any_order),
		cmocka_unit_test(churn_is_dropped_unless_it_is_seen),
		cmocka_unit_test(data_at_ever_new_addresses_is_kept_only_where_it_is_sampled),
		cmocka_unit_test(threads_kernel_guests_and_rebuilt_binaries),
		cmocka_unit_test(a_loss_voids_what_was_told_until_its_end),
		cmocka_unit_test(records_past_the_limit_are_a_loss),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
