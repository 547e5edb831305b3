// SPDX-License-Identifier: GPL-2.0-or-later
/* The intervals against published values, and how often a comparison errs on seeded recordings. */
#define MATHLIB_STANDALONE
#include <Rmath.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#include <glib/gstdio.h>

#include "support/synthetic.h"
#include "views/diff/diff.h"

#define PAIRS 200
#define FUNCTIONS 30 /* the n-th has 1/n of the first one's ops */
#define PERIOD 1000
#define MOST_RUNS 5
#define HOT_SAMPLES 5000

static char *directory;

static struct measurement counted(double samples, double period)
{
	return (struct measurement){ samples * period, samples * period * period, period, 0 };
}

/* Tables give 4.795 to 18.39 for a Poisson count of 10, and 0 to 3.689 for none. */
static void a_count_has_the_exact_poisson_interval(void **state)
{
	struct measurement runs[] = { { 0 }, counted(10, 1) };
	struct change change = change_estimate(runs, (size_t[]){ 1, 1 }, 0.05);

	assert_float_equal(change.difference.low, 4.795, 0.001);
	assert_float_equal(change.difference.high, 18.39, 0.001);
	runs[AFTER] = counted(0, 1);
	change = change_estimate(runs, (size_t[]){ 1, 1 }, 0.05);
	assert_float_equal(change.difference.high, 3.689, 0.001);
}

/* Student's sleep data plus 10; Welch's test gives 0.2054832 less to 3.3654832 more. */
static void runs_have_welchs_interval(void **state)
{
	static const double hours[] = { 10.7, 8.4,  9.8,  8.8,	9.9, 13.4, 13.7, 10.8, 10,   12,
					11.9, 10.8, 11.1, 10.1, 9.9, 14.4, 15.5, 11.6, 14.6, 13.4 };
	struct measurement runs[G_N_ELEMENTS(hours)];
	struct change change;

	for (size_t i = 0; i < G_N_ELEMENTS(hours); i++)
		runs[i] = (struct measurement){ .value = hours[i] };
	change = change_estimate(runs, (size_t[]){ 10, 10 }, 0.05);
	assert_float_equal(change.difference.low, -0.2054832, 1e-6);
	assert_float_equal(change.difference.high, 3.3654832, 1e-6);
	assert_int_equal(change.verdict, VERDICT_UNCLEAR);
	assert_int_equal(change_estimate(runs, (size_t[]){ 1, 1 }, 0.05).verdict, VERDICT_NONE);
}

static void missing_samples_could_be_any_rows(void **state)
{
	struct measurement runs[] = { counted(20, PERIOD), counted(100, PERIOD) };

	assert_int_equal(change_estimate(runs, (size_t[]){ 1, 1 }, 0.01).verdict, VERDICT_MORE);
	runs[BEFORE].missing = 80;
	assert_int_equal(change_estimate(runs, (size_t[]){ 1, 1 }, 0.01).verdict, VERDICT_UNCLEAR);
}

/* A normal approximation fails here: few samples on one side, a much shorter period on the other.
 */
static void intervals_cover_small_counts_at_unlike_periods(void **state)
{
	const int trials = 1000;

	set_seed(1, 2);
	for (int expected = 1; expected <= 256; expected *= 4) {
		int misses = 0;

		for (int i = 0; i < trials; i++) {
			struct measurement runs[] = { counted(rpois(expected), 20),
						      counted(rpois(1.5 * 20 * expected), 1) };
			struct change change = change_estimate(runs, (size_t[]){ 1, 1 }, 0.05);

			misses += change.percent.low > 50 || change.percent.high < 50;
		}
		assert_in_range(misses, 0, trials * 7 / 100);
	}
}

struct scenario {
	size_t runs;	     /* a side */
	double hot_samples;  /* of the first function, in a run before */
	double noise;	     /* between runs: the relative deviation of each function */
	double more_ops;     /* of the first function after, as a factor */
	double more_latency; /* the same for the length of its misses */
};

/* Of the ops, 20% miss for 20 cycles, 4% for 300 and one in a thousand for 3000. */
static void describe_function(GString *text, uint64_t at, double samples, double slowness)
{
	static const struct {
		double part, cycles;
	} misses[] = { { 0.2, 20 }, { 0.04, 300 }, { 0.001, 3000 } };

	g_string_append_printf(text, "samples ip=%lu count=%.0f\n", at, rpois(0.759 * samples));
	for (size_t i = 0; i < G_N_ELEMENTS(misses); i++)
		g_string_append_printf(text, "samples ip=%lu count=%.0f op_data3=%lu\n", at,
				       rpois(misses[i].part * samples),
				       (uint64_t)(misses[i].cycles * slowness) << 32 | 0x60081);
}

static void record(const struct scenario *scenario, enum side side, struct input *input)
{
	g_autofree char *path = g_build_filename(directory, "run.bin", NULL);
	struct input_options options = { .paths = { path }, .path_count = 1 };
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "event period=%d\n", PERIOD);
	for (uint64_t n = 1; n <= FUNCTIONS; n++) {
		bool planted = side == AFTER && n == 1;

		g_string_append_printf(text, "function at=%lu name=f%lu\n", n << 12, n);
		describe_function(text, n << 12,
				  scenario->hot_samples / (double)n * rlnorm(0, scenario->noise) *
					  (planted ? scenario->more_ops : 1),
				  planted ? scenario->more_latency : 1);
	}
	synthetic_write(path, text->str);
	assert_int_equal(input_open(&options, input), 0);
	input->name = "run";
	g_unlink(path);
}

struct outcome {
	int alarms; /* pairs in which any row or total surely changed */
	int found;  /* pairs in which the first function surely grew, and failed a gate */
};

static void judge(const struct diff *diff, enum figure_kind planted, struct outcome *outcome)
{
	bool alarm = false;

	for (size_t i = 0; i < diff->figures->len; i++) {
		const struct figure *figure = diff_figure(diff, i);

		alarm |= figure->total.change.verdict > VERDICT_UNCLEAR;
		for (size_t at = 0; at < figure->row_count; at++) {
			const struct diff_row *row = &figure->rows[at];

			alarm |= row->change.verdict > VERDICT_UNCLEAR;
			outcome->found += figure->kind == planted &&
					  !strcmp(field_text(row->key[0]), "f1") &&
					  diff_row_fails(figure, row, 0);
		}
	}
	outcome->alarms += alarm;
}

static struct outcome compare_pairs(const char *name, int pairs, struct scenario scenario)
{
	struct input inputs[SIDES][MOST_RUNS];
	struct diff_query query = {
		.inputs = { inputs[BEFORE], inputs[AFTER] },
		.counts = { scenario.runs, scenario.runs },
		.keys = { { FIELD_SYMBOL, FIELD_DSO }, 2 },
		.symfs = directory,
	};
	struct outcome outcome = { 0 };
	struct zibs_error err;
	struct diff diff;

	set_seed(g_str_hash(name), 1);
	for (int pair = 0; pair < pairs; pair++) {
		for (size_t i = 0; i < SIDES * scenario.runs; i++)
			record(&scenario, i % SIDES, &inputs[i % SIDES][i / SIDES]);
		assert_int_equal(diff_build(&diff, &query, &err), 0);
		judge(&diff, scenario.more_latency > 1 ? FIGURE_MISS_LATENCY : FIGURE_PERIODS,
		      &outcome);
		diff_release(&diff);
		for (size_t i = 0; i < SIDES * scenario.runs; i++)
			input_close(&inputs[i % SIDES][i / SIDES]);
	}
	print_message("# %s: of %d pairs, %d raised an alarm, %d for the first function\n", name,
		      pairs, outcome.alarms, outcome.found);
	return outcome;
}

static void equal_pairs_seldom_raise_an_alarm(void **state)
{
	struct scenario equal = { 1, HOT_SAMPLES, 0, 1, 1 };

	assert_in_range(compare_pairs("equal", PAIRS, equal).alarms, 0, PAIRS * 5 / 100);
}

static void a_regression_of_a_tenth_is_found(void **state)
{
	struct scenario slower = { 1, HOT_SAMPLES, 0, 1.1, 1 };

	assert_in_range(compare_pairs("10% more ops", PAIRS, slower).found, PAIRS * 90 / 100,
			PAIRS);
}

static void longer_misses_are_found_though_the_ops_are_as_many(void **state)
{
	struct scenario slower = { 1, HOT_SAMPLES, 0, 1, 3 };

	assert_int_equal(compare_pairs("misses three times as long", 5, slower).found, 5);
}

static void several_runs_see_through_noise_that_fools_one(void **state)
{
	struct scenario noisy = { 1, 400, 0.3, 1, 1 };

	assert_in_range(compare_pairs("noisy, one run", 10, noisy).alarms, 8, 10);
	noisy.runs = MOST_RUNS;
	assert_in_range(compare_pairs("noisy, several runs", 10, noisy).alarms, 0, 1);
}

static int make_directory(void **state)
{
	directory = g_dir_make_tmp("zibs-diff-XXXXXX", NULL);
	return !directory;
}

static int remove_directory(void **state)
{
	g_autofree char *map = g_build_filename(directory, "perf-100.map", NULL);

	g_unlink(map);
	return g_rmdir(directory);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_count_has_the_exact_poisson_interval),
		cmocka_unit_test(runs_have_welchs_interval),
		cmocka_unit_test(missing_samples_could_be_any_rows),
		cmocka_unit_test(intervals_cover_small_counts_at_unlike_periods),
		cmocka_unit_test(equal_pairs_seldom_raise_an_alarm),
		cmocka_unit_test(a_regression_of_a_tenth_is_found),
		cmocka_unit_test(longer_misses_are_found_though_the_ops_are_as_many),
		cmocka_unit_test(several_runs_see_through_noise_that_fools_one),
	};

	return cmocka_run_group_tests(tests, make_directory, remove_directory);
}
