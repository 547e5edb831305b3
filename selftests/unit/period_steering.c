// SPDX-License-Identifier: GPL-2.0-or-later
/* The module's steering of a period, on made-up programs whose speed is known. */
#include <glib.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "../../kmod/period.h"

#define MS 1e6
#define SECOND 1e9
#define REVIEW_NS (50 * MS)

/* In ops a nanosecond. A pointer chase on a Zen 5 retires 39 million a second. */
#define CHASING 0.039
#define COMPUTING 12.0

struct unit {
	struct zibs_period period;
	GRand *random;
	double left; /* ops until the next sample */
	double now_ns, review_ns;
};

struct phase {
	double ops, estimate, samples;
};

static void set_period(struct unit *unit, uint32_t length)
{
	zibs_period_set(&unit->period, length, (uint64_t)unit->now_ns);
	unit->left = g_rand_double(unit->random) * zibs_period_length(&unit->period);
}

static struct unit unit_at(unsigned int rate_hz, uint32_t longest_lap)
{
	struct unit unit = {
		.period = { .least = 4096,
			    .longest_lap = longest_lap,
			    .interval_ns = (uint64_t)SECOND / rate_hz },
		.random = g_rand_new_with_seed(1),
		.review_ns = REVIEW_NS,
	};

	set_period(&unit, 1000000);
	return unit;
}

static void run(struct unit *unit, struct phase *phase, double speed, double duration_ns)
{
	double end_ns = unit->now_ns + duration_ns;

	phase->ops += speed * duration_ns;
	while (unit->now_ns < end_ns) {
		double sample_ns = unit->now_ns + unit->left / speed;
		double next_ns = MIN(MIN(sample_ns, unit->review_ns), end_ns);
		uint32_t length = 0;

		unit->left -= (next_ns - unit->now_ns) * speed;
		unit->now_ns = next_ns;
		if (next_ns == sample_ns) {
			unit->left = zibs_period_length(&unit->period);
			phase->estimate += unit->left;
			phase->samples++;
			length = zibs_period_after_sample(&unit->period, (uint64_t)next_ns);
		} else if (next_ns == unit->review_ns) {
			unit->review_ns += REVIEW_NS;
			length = zibs_period_review(&unit->period, (uint64_t)next_ns);
		}
		if (length)
			set_period(unit, length);
	}
}

static void test_the_first_second_has_nearly_the_rate(void **state)
{
	for (int doublings = 0; doublings < 10; doublings++) {
		struct unit unit = unit_at(3333, ZIBS_OP_PERIOD_MAX);
		struct phase phase = { 0 };

		run(&unit, &phase, CHASING * (1 << doublings), SECOND);
		assert_in_range(phase.samples, 2900, 3700);
		g_rand_free(unit.random);
	}
}

static void test_a_rate_below_the_longest_lap_is_kept(void **state)
{
	struct unit unit = unit_at(99, ZIBS_FETCH_PERIOD_MAX);
	struct phase phase = { 0 };

	run(&unit, &phase, 2, 100 * SECOND);
	assert_in_range(phase.samples, 9000, 10900);
	assert_true(unit.period.laps > 1 && unit.period.lap <= ZIBS_FETCH_PERIOD_MAX);
	assert_true(fabs(phase.estimate / phase.ops - 1) < 0.005);
	g_rand_free(unit.random);
}

/* Without a limit on the burst, this would be 50,000 samples before the next review. */
static void test_a_burst_ends_at_once(void **state)
{
	struct unit unit = unit_at(3333, ZIBS_OP_PERIOD_MAX);
	struct phase slow = { 0 }, fast = { 0 };

	run(&unit, &slow, CHASING, SECOND + MS);
	run(&unit, &fast, COMPUTING, 45 * MS);
	assert_in_range(fast.samples, 100, 330);
	g_rand_free(unit.random);
}

/*
 * Changing the period at each sample would overstate the slow phase by up to a half. Each phase's
 * estimate errs by under one long period, at random, so five standard errors are far below that.
 */
static void test_neither_fast_nor_slow_code_is_favoured(void **state)
{
	static const double phases_ms[] = { 3, 30, 120, 400 };

	for (size_t i = 0; i < G_N_ELEMENTS(phases_ms); i++) {
		struct unit unit = unit_at(3333, ZIBS_OP_PERIOD_MAX);
		struct phase slow = { 0 }, fast = { 0 };
		int turns = (int)(1e6 / phases_ms[i]);
		double error = sqrt(turns) * COMPUTING * SECOND / 3333 / 2;

		for (int turn = 0; turn < turns; turn++) {
			run(&unit, &slow, CHASING,
			    phases_ms[i] * MS * g_rand_double_range(unit.random, 0.5, 1.5));
			run(&unit, &fast, COMPUTING, phases_ms[i] * MS);
		}
		assert_true(5 * error < slow.ops * 0.15);
		assert_true(fabs(slow.estimate - slow.ops) < 5 * error);
		/* A burst errs by under its old period: a thousandth or two of a short phase. */
		assert_true(fabs(fast.estimate / fast.ops - 1) < 0.002);
		g_rand_free(unit.random);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_the_first_second_has_nearly_the_rate),
		cmocka_unit_test(test_a_rate_below_the_longest_lap_is_kept),
		cmocka_unit_test(test_a_burst_ends_at_once),
		cmocka_unit_test(test_neither_fast_nor_slow_code_is_favoured),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
