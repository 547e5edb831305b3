// SPDX-License-Identifier: GPL-2.0-or-later
/* What the window of `zibs top` keeps and forgets, read back as top reads it. */
#include <malloc.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#include <unistd.h>

#include "lib/sampler/tasks.h"
#include "lib/util.h"
#include "query/profile/profile.h"
#include "views/top/snapshot.h"

#define DEAD_PID (ZIBS_PID_LIMIT - 1)

static struct zibs_recording recording = { .source = ZIBS_SOURCE_TIMER, .event_count = 1 };
static struct zibs_event event = {
	.recording = &recording, .kind = ZIBS_EVENT_TIMER, .name = "cpu-clock", .period = 1000
};
static struct window_totals totals;
static struct window *window;

static int open_window(void **state)
{
	recording.events = &event;
	totals = (struct window_totals){ .time_ns = zibs_now_ns() };
	window = window_new(&recording, totals.time_ns, 2 * NSEC_PER_SEC);
	return 0;
}

static int close_window(void **state)
{
	window_free(window);
	return 0;
}

static void pass_seconds(int seconds)
{
	while (seconds--) {
		totals.time_ns += NSEC_PER_SEC;
		window_slide(window, &totals);
	}
}

static void tell(uint32_t pid, uint64_t after_ns, struct zibs_sideband record)
{
	record.time_ns = totals.time_ns + after_ns;
	record.pid = record.tid = pid;
	window_sink(window)->sideband(&record, window);
}

static void map(uint32_t pid, uint64_t after_ns, uint64_t start, const char *name)
{
	tell(pid, after_ns,
	     (struct zibs_sideband){ .map = { start, 0x1000, 0, true, { .name = name } } });
}

static void sample(uint32_t pid, uint64_t ip, int count)
{
	struct zibs_sample taken = { .event = &event,
				     .time_ns = totals.time_ns + 1000,
				     .ip = ip,
				     .period = 1000,
				     .pid = pid,
				     .tid = pid };

	while (count--)
		window_sink(window)->sample(&taken, window);
}

/* @expected is like "comm/dso=samples ... lost=N". */
static void assert_window(const char *expected)
{
	struct query query = { .keys = { { FIELD_COMM, FIELD_DSO }, 2 },
			       .metrics = report_metrics };
	g_autoptr(GString) text = g_string_new(NULL);
	struct snapshot *snapshot = NULL;
	struct profile profile;

	assert_int_equal(snapshot_renew(&snapshot, window, NULL, NULL), 0);
	assert_int_equal(profile_build(&profile, &snapshot->selection, &query, NULL), 0);
	for (size_t i = 0; i < profile.events->row_count; i++) {
		const struct row *row = &profile.events->rows[i];

		g_string_append_printf(text, "%s/%s=%lu ", field_text(row->key[0]) ?: "",
				       field_text(row->key[1]), row->tallies[0].plain);
	}
	g_string_append_printf(text, "lost=%lu", profile.events->coverage.lost);
	assert_string_equal(text->str, expected);
	profile_release(&profile);
	snapshot_free(snapshot);
}

static void samples_and_losses_leave_but_names_stay(void **state)
{
	tell(getpid(), 1, (struct zibs_sideband){ .kind = ZIBS_SIDEBAND_EXEC, .comm = "parent" });
	map(getpid(), 2, 0x1000, "[a]");
	sample(getpid(), 0x1000, 5);
	totals.events[0].lost[ZIBS_LOSS_RING_FULL] = 7;
	pass_seconds(1);
	assert_window("parent/[a]=5 lost=7");
	pass_seconds(60);
	sample(getpid(), 0x1000, 3);
	pass_seconds(1);
	assert_window("parent/[a]=3 lost=0");
	window_restart(window, totals.time_ns);
	assert_window("lost=0");
}

static void a_loss_still_counts_once_it_has_left_the_window(void **state)
{
	tell(getpid(), 1, (struct zibs_sideband){ .kind = ZIBS_SIDEBAND_EXEC, .comm = "stale" });
	map(getpid(), 2, 0x1000, "[a]");
	tell(ZIBS_EVERY_PID, 3,
	     (struct zibs_sideband){ .kind = ZIBS_SIDEBAND_LOSS, .loss = { totals.time_ns + 5 } });
	map(getpid(), 6, 0x2000, "[b]");
	pass_seconds(60);
	sample(getpid(), 0x1000, 2);
	sample(getpid(), 0x2000, 1);
	pass_seconds(1);
	assert_window("/[unattributed]=2 /[b]=1 lost=0");
}

static void a_fork_inherits_and_an_exec_drops_in_any_order(void **state)
{
	struct zibs_sideband fork = { .kind = ZIBS_SIDEBAND_FORK, .fork = { getpid(), getpid() } };

	tell(getpid(), 1, (struct zibs_sideband){ .kind = ZIBS_SIDEBAND_COMM, .comm = "parent" });
	map(getpid(), 2, 0x1000, "[a]");
	tell(getppid(), 3, fork);
	tell(1, 5, (struct zibs_sideband){ .kind = ZIBS_SIDEBAND_EXEC, .comm = "other" });
	map(1, 6, 0x2000, "[b]");
	window_slide(window, &totals);
	tell(1, 4, fork);
	pass_seconds(5);
	sample(getppid(), 0x1000, 3);
	sample(1, 0x2000, 2);
	sample(1, 0x1000, 1);
	pass_seconds(1);
	assert_window("parent/[a]=3 other/[b]=2 other/[unattributed]=1 lost=0");
}

static void the_dead_are_forgotten(void **state)
{
	map(DEAD_PID, 1, 0x1000, "[a]");
	pass_seconds(60);
	sample(DEAD_PID, 0x1000, 1);
	pass_seconds(1);
	assert_window("/[unattributed]=1 lost=0");
}

static void too_many_samples_shorten_the_window(void **state)
{
	for (int drain = 0; drain < 4; drain++) {
		sample(DEAD_PID, 0x1000, 200000);
		window_slide(window, &totals);
	}
	assert_window("/[unattributed]=400000 lost=0");
}

/* Each second, a process that soon ends, and a hundred new mappings in one that lives. */
static size_t bytes_after_an_hour(void)
{
	static uint64_t address;
	static uint32_t pid = DEAD_PID;

	for (int second = 0; second < 3600; second++) {
		map(pid--, 1, 0x1000, "[short]");
		for (int i = 0; i < 100; i++)
			map(getpid(), 1, address += 0x1000, "[anon]");
		sample(getpid(), address, 100);
		pass_seconds(1);
	}
	return mallinfo2().uordblks + mallinfo2().hblkhd;
}

static void memory_is_bounded_over_hours(void **state)
{
	for (int hour = 0; hour < 3; hour++)
		assert_in_range(bytes_after_an_hour(), 0, 24 << 20);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, open_window, close_window)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(samples_and_losses_leave_but_names_stay),
		TEST(a_fork_inherits_and_an_exec_drops_in_any_order),
		TEST(a_loss_still_counts_once_it_has_left_the_window),
		TEST(the_dead_are_forgotten),
		TEST(too_many_samples_shorten_the_window),
		TEST(memory_is_bounded_over_hours),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
