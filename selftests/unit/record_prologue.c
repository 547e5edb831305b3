// SPDX-License-Identifier: GPL-2.0-or-later
/* A prologue must answer as all the side-band that it stands for does, and must not grow. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#include <glib.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/file/timeline.h"
#include "lib/sampler/tasks.h"
#include "lib/util.h"
#include "record/prologue.h"

#define LIVING 4
#define PAGES 16
#define PAGE_BYTES 4096ULL
#define BASE 0x555555554000ULL	/* where a program lies, whose mappings outlast a loss */
#define GONE_PID ZIBS_PID_LIMIT /* no process can have it */

static uint32_t pids[LIVING + 2] = { [LIVING] = GONE_PID, GONE_PID + 1 };

static int start_processes(void **state)
{
	for (size_t i = 0; i < LIVING; i++) {
		pids[i] = fork();
		if (!pids[i])
			_exit(pause());
	}
	return 0;
}

static int end_processes(void **state)
{
	for (size_t i = 0; i < LIVING; i++) {
		kill((pid_t)pids[i], SIGKILL);
		waitpid((pid_t)pids[i], NULL, 0);
	}
	return 0;
}

static uint32_t any_pid(GRand *rand)
{
	return pids[g_rand_int_range(rand, 0, G_N_ELEMENTS(pids))];
}

static struct zibs_sideband any_change(GRand *rand, uint64_t time_ns)
{
	static const char *const names[] = { "/a", "/b", "/c", "[anon]", ZIBS_HOLE_NAME };
	uint32_t pid = any_pid(rand), parent = any_pid(rand);
	struct zibs_sideband change = { ZIBS_SIDEBAND_MAP, time_ns, pid, pid };
	int choice = g_rand_int_range(rand, 0, 40), first = g_rand_int_range(rand, 0, PAGES);

	if (choice < 28) {
		change.map.start = BASE + first * PAGE_BYTES;
		change.map.size = g_rand_int_range(rand, 1, PAGES - first + 1) * PAGE_BYTES;
		change.map.offset = time_ns * PAGE_BYTES;
		change.map.executable = g_rand_boolean(rand);
		change.map.binary.name = names[choice % G_N_ELEMENTS(names)];
	} else if (choice < 33 && parent != pid) {
		change.kind = ZIBS_SIDEBAND_FORK;
		change.fork.parent_pid = change.fork.parent_tid = parent;
	} else if (choice < 38) {
		change.kind = choice < 35 ? ZIBS_SIDEBAND_EXEC : ZIBS_SIDEBAND_COMM;
		g_snprintf(change.comm, sizeof(change.comm), "%d", (int)time_ns);
	} else {
		change.kind = ZIBS_SIDEBAND_LOSS;
		change.pid = choice == 38 ? pid : ZIBS_EVERY_PID;
		change.loss.end_ns = time_ns;
	}
	return change;
}

/* Return: what is at the page, in words. */
static char *look_up(const struct zibs_timeline *timeline, uint32_t pid, int page)
{
	struct zibs_range addresses = { 0, UINT64_MAX }, times = addresses;
	uint64_t address = BASE + page * PAGE_BYTES, now_ns = zibs_now_ns();
	const struct zibs_map *map =
		zibs_timeline_map(timeline, pid, address, now_ns, &addresses, &times);
	const char *comm = zibs_timeline_comm(timeline, pid, now_ns, &times) ?: "no name";

	if (!map)
		return g_strdup_printf("%s: nothing", comm);
	return g_strdup_printf("%s: %s+%llx %d", comm, timeline->binaries[map->binary].name,
			       (unsigned long long)(map->offset + address - map->start),
			       map->executable);
}

static size_t read_back(const struct prologue *prologue, struct zibs_timeline *timeline)
{
	struct zibs_sideband record;
	size_t count = 0;

	*timeline = (struct zibs_timeline){ .change_limit = SIZE_MAX };
	for (; prologue_get(prologue, count, &record); count++)
		assert_int_equal(zibs_timeline_add(timeline, &record), 0);
	assert_int_equal(zibs_timeline_replay(timeline), 0);
	return count;
}

static void expect_same(const struct zibs_timeline *whole, const struct zibs_timeline *condensed)
{
	for (size_t i = 0; i < LIVING; i++) {
		for (int page = 0; page < PAGES; page++) {
			g_autofree char *wanted = look_up(whole, pids[i], page);
			g_autofree char *found = look_up(condensed, pids[i], page);

			assert_string_equal(found, wanted);
		}
	}
}

static void living_tasks_keep_their_mappings_and_names(void **state)
{
	for (guint32 seed = 0; seed < 300; seed++) {
		g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
		struct zibs_timeline whole = { .change_limit = SIZE_MAX }, condensed;
		struct prologue *prologue = prologue_create();
		struct zibs_sideband record;

		for (uint64_t time_ns = 1; time_ns <= 80; time_ns++) {
			record = any_change(rand, time_ns);
			prologue_note(&record, prologue);
			assert_int_equal(zibs_timeline_add(&whole, &record), 0);
		}
		prologue_tidy(prologue, UINT64_MAX);
		for (size_t at = 0; prologue_get(prologue, at, &record); at++)
			assert_true(record.pid < GONE_PID && record.kind != ZIBS_SIDEBAND_LOSS);
		assert_int_equal(zibs_timeline_replay(&whole), 0);
		read_back(prologue, &condensed);
		expect_same(&whole, &condensed);
		zibs_timeline_release(&whole);
		zibs_timeline_release(&condensed);
		prologue_destroy(prologue);
	}
}

/* It is tidied over and over, and each result is the next one's input. */
static void a_long_history_stays_short(void **state)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	struct zibs_timeline whole = { .change_limit = SIZE_MAX }, condensed;
	struct prologue *prologue = prologue_create();

	for (uint64_t time_ns = 1; time_ns <= 200000; time_ns++) {
		struct zibs_sideband record = any_change(rand, time_ns);

		/* The processes that are gone were forgotten, so they cannot come back as parents.
		 */
		if (record.kind == ZIBS_SIDEBAND_FORK && record.fork.parent_pid >= GONE_PID)
			continue;
		prologue_note(&record, prologue);
		prologue_tidy(prologue, UINT64_MAX);
		assert_int_equal(zibs_timeline_add(&whole, &record), 0);
	}
	assert_int_equal(zibs_timeline_replay(&whole), 0);
	assert_in_range(read_back(prologue, &condensed), 1, 40000);
	expect_same(&whole, &condensed);
	zibs_timeline_release(&whole);
	zibs_timeline_release(&condensed);
	prologue_destroy(prologue);
}

/* A daemon's first process forks and ends, and the fork is drained only after we have missed it. */
static void a_child_that_is_told_late_inherits_from_a_parent_that_is_gone(void **state)
{
	struct prologue *prologue = prologue_create();
	struct zibs_sideband map = { ZIBS_SIDEBAND_MAP, 1, GONE_PID, GONE_PID,
				     .map = { BASE, PAGE_BYTES, 0, true, { "/daemon" } } };
	struct zibs_sideband fork = { ZIBS_SIDEBAND_FORK, zibs_now_ns(), pids[0], pids[0],
				      .fork = { GONE_PID, GONE_PID } };
	struct zibs_timeline condensed;
	g_autofree char *found = NULL;

	prologue_note(&map, prologue);
	prologue_tidy(prologue, 0);
	prologue_note(&fork, prologue);
	prologue_tidy(prologue, UINT64_MAX);
	read_back(prologue, &condensed);
	found = look_up(&condensed, pids[0], 0);
	assert_string_equal(found, "no name: /daemon+0 1");
	zibs_timeline_release(&condensed);
	prologue_destroy(prologue);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(living_tasks_keep_their_mappings_and_names),
		cmocka_unit_test(a_long_history_stays_short),
		cmocka_unit_test(a_child_that_is_told_late_inherits_from_a_parent_that_is_gone),
	};

	return cmocka_run_group_tests(tests, start_processes, end_processes);
}
