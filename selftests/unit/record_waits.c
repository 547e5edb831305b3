// SPDX-License-Identifier: GPL-2.0-or-later
/* From switches that are made to order to the samples of the wall clock. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#include <glib.h>

#include "lib/sampler/thread_states.h"

#define US 1000ULL
#define PID 100
#define SITES 3 /* an ip of 1 or 2, or none */

struct fixture {
	struct zibs_event event;
	struct zibs_sink sink;
	struct zibs_threads threads;
	/* What was poured for the thread PID. */
	uint64_t ns[ZIBS_STATE_UNKNOWN + 1][SITES];
	uint64_t waker;
	/* How long before its switch a stack is sampled. */
	uint64_t stack_copy_us;
};

static int take(const struct zibs_sample *sample, void *arg)
{
	struct fixture *f = arg;

	assert_in_range(sample->regs[ZIBS_WALL_DURATION], 0, sample->period);
	if (sample->tid != PID)
		return 0;
	f->ns[zibs_sample_state(sample)][sample->ip] += sample->period;
	zibs_wall_get(sample, ZIBS_WALL_WAKER_TID, &f->waker);
	return 0;
}

static int set_up(void **state)
{
	struct fixture *f = *state = g_new0(struct fixture, 1);

	f->event.kind = ZIBS_EVENT_WALL;
	f->sink = (struct zibs_sink){ .sample = take, .arg = f };
	f->threads = (struct zibs_threads){ .event = &f->event, .sink = &f->sink };
	return zibs_threads_init(&f->threads, 2);
}

static int tear_down(void **state)
{
	zibs_threads_release(&((struct fixture *)*state)->threads);
	g_free(*state);
	return 0;
}

#define AT(tid, us) (&(struct zibs_perf_id){ PID, (tid), US * (us) })

static void arrive(struct fixture *f, uint32_t tid, uint64_t us)
{
	assert_int_equal(zibs_threads_switch_in(&f->threads, AT(tid, us), tid % 2), 0);
}

/* @site is 0 for a switch without a stack. */
static void leave(struct fixture *f, uint32_t tid, uint64_t us, bool preempted, uint64_t site)
{
	struct zibs_stack stack = { .frames = &site, .user_count = 1 };
	struct zibs_sample place = { &f->event, .stack = &stack, .ip = site };

	place.time_ns = US * (us - f->stack_copy_us);
	assert_int_equal(zibs_threads_switch_out(&f->threads, AT(tid, us), tid % 2, preempted,
						 site ? &place : NULL),
			 0);
}

static void drain(struct fixture *f, uint64_t us, bool last)
{
	assert_int_equal(zibs_threads_advance(&f->threads, US * us), 0);
	assert_int_equal(zibs_threads_flush(&f->threads, US * us, last), 0);
}

static uint64_t total_us(const struct fixture *f, enum zibs_thread_state state)
{
	return (f->ns[state][0] + f->ns[state][1] + f->ns[state][2]) / US;
}

static void assert_totals(const struct fixture *f, uint64_t running_us, uint64_t runnable_us,
			  uint64_t blocked_us, uint64_t unknown_us)
{
	assert_int_equal(total_us(f, ZIBS_STATE_RUNNING), running_us);
	assert_int_equal(total_us(f, ZIBS_STATE_RUNNABLE), runnable_us);
	assert_int_equal(total_us(f, ZIBS_STATE_BLOCKED), blocked_us);
	assert_int_equal(total_us(f, ZIBS_STATE_UNKNOWN), unknown_us);
}

static void a_traced_wakeup_ends_the_blocked_time(void **state)
{
	struct fixture *f = *state;

	f->threads.wakeups_traced = true;
	zibs_threads_fork(&f->threads, AT(PID, 1000));
	arrive(f, PID, 1010);
	leave(f, PID, 1100, true, 1);
	leave(f, PID, 1101, true, 1); /* from a second event of the same thread */
	arrive(f, PID, 1300);
	arrive(f, PID, 1301);
	leave(f, PID, 1400, false, 2);
	zibs_threads_find(&f->threads, PID)->wakeup =
		(struct zibs_wakeup){ 2400 * US, PID, 7, ZIBS_WAKER_TRACED };
	arrive(f, PID, 2430);
	zibs_threads_exit(&f->threads, AT(PID, 2500), 0);
	drain(f, 9000, true);
	assert_totals(f, 90 + 100 + 70, 10 + 200 + 30, 1000, 0);
	assert_int_equal(f->ns[ZIBS_STATE_BLOCKED][2], 1000 * US);
	assert_int_equal(f->waker, 7);
}

static void the_copy_of_its_stack_is_part_of_a_wait(void **state)
{
	struct fixture *f = *state;

	f->stack_copy_us = 5;
	zibs_threads_fork(&f->threads, AT(PID, 1000));
	arrive(f, PID, 1000);
	leave(f, PID, 1105, false, 1);
	arrive(f, PID, 1160);
	drain(f, 1200, true);
	assert_totals(f, 100 + 40, 0, 60, 0);
}

static void the_timer_gives_stacks_to_no_more_than_the_time_that_ran(void **state)
{
	struct fixture *f = *state;
	struct zibs_sample tick = { .pid = PID, .tid = PID, .ip = 1, .period = 1000 * US };

	zibs_threads_add(&f->threads, AT(PID, 1000));
	leave(f, PID, 2500, false, 2);
	zibs_threads_advance(&f->threads, 4000 * US);
	for (int i = 0; i < 3; i++)
		zibs_threads_take_timer(&f->threads, &tick);
	drain(f, 4000, true);
	assert_totals(f, 1500, 0, 1500, 0);
	assert_int_equal(f->ns[ZIBS_STATE_RUNNING][1], 1500 * US);
}

static void the_waker_is_inferred_only_among_those_that_ran_meanwhile(void **state)
{
	struct fixture *f = *state;

	arrive(f, PID + 1, 1000);
	arrive(f, PID, 1000);
	leave(f, PID + 1, 1050, false, 1);
	leave(f, PID, 1100, false, 1);
	arrive(f, PID, 1200);
	assert_int_equal(f->waker, 0);
	leave(f, PID, 1300, false, 1);
	arrive(f, PID + 1, 1400);
	arrive(f, PID, 1450);
	assert_int_equal(f->waker, PID + 1);
}

static void the_kernel_s_queue_delay_moves_time_to_runnable(void **state)
{
	struct fixture *f = *state;

	zibs_threads_fork(&f->threads, AT(PID, 1000));
	arrive(f, PID, 1000);
	for (uint64_t us = 2000; us <= 5000; us += 1000) {
		leave(f, PID, us, false, 1);
		arrive(f, PID, us + 900);
		if (us == 3000)
			zibs_queue_delay_update(&zibs_threads_find(&f->threads, PID)->delay,
						300 * US, 0);
	}
	drain(f, 6000, true);
	assert_totals(f, 1400, 300, 3300, 0);
}

static void lost_records_leave_time_without_a_state(void **state)
{
	struct fixture *f = *state;

	zibs_threads_fork(&f->threads, AT(PID, 1000));
	arrive(f, PID, 1000);
	zibs_threads_lose(&f->threads, 2000 * US, 5000 * US);
	leave(f, PID, 3000, false, 1);
	arrive(f, PID, 5500);
	drain(f, 6000, true);
	assert_totals(f, 1500, 0, 500, 3000);
}

/* Both lengths are in one stratum, where counting samples would give each site a half. */
static void sampled_waits_add_up_and_are_divided_by_their_lengths(void **state)
{
	struct fixture *f = *state;
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	const uint64_t waits = 2000000;
	uint64_t us = 1000;

	zibs_threads_fork(&f->threads, AT(PID, us));
	arrive(f, PID, us);
	for (uint64_t i = 0; i < waits; i++) {
		leave(f, PID, us += 1, false, g_rand_int_range(random, 0, 100) ? 0 : 1 + i % 2);
		arrive(f, PID, us += i % 2 ? 60 : 20);
		if (!(i % 250))
			drain(f, us, false);
	}
	drain(f, us, true);
	assert_totals(f, waits, 0, 40 * waits, 0);
	assert_int_equal(f->ns[ZIBS_STATE_BLOCKED][0], 0);
	assert_in_range(f->ns[ZIBS_STATE_BLOCKED][2] * 1000 / (40 * waits * US), 735, 765);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_traced_wakeup_ends_the_blocked_time),
		TEST(the_copy_of_its_stack_is_part_of_a_wait),
		TEST(the_timer_gives_stacks_to_no_more_than_the_time_that_ran),
		TEST(the_waker_is_inferred_only_among_those_that_ran_meanwhile),
		TEST(the_kernel_s_queue_delay_moves_time_to_runnable),
		TEST(lost_records_leave_time_without_a_state),
		TEST(sampled_waits_add_up_and_are_divided_by_their_lengths),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
