// SPDX-License-Identifier: GPL-2.0-or-later
/* Our distributions against R's, from one sample to ten thousand million. */
#define MATHLIB_STANDALONE
#include <Rmath.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#include <glib.h>

#include "base/distribution.h"

static const double chances[] = { 0.4, 0.025, 1e-3, 1e-6, 1e-9, 1e-12 };
static const double sizes[] = { 1, 1.3, 2, 3.7, 10, 57.5, 1000, 31234.5, 1e6, 1e8, 1e10 };

#define for_each_number(item, array) \
	for (const double *(item) = (array); (item) < (array) + G_N_ELEMENTS(array); (item)++)

static void assert_near(double ours, double theirs, double tolerance, double size, double chance)
{
	if (!(fabs(ours - theirs) <= tolerance))
		fail_msg("size %g, chance %g: %.15g, but R has %.15g", size, chance, ours, theirs);
}

/* What matters is the distance from the mean, since that is an interval's margin. */
static void gamma_quantiles_are_rs(void **state)
{
	for_each_number(shape, sizes) {
		for_each_number(chance, chances) {
			double low = qgamma(*chance, *shape, 1, TRUE, FALSE);
			double high = qgamma(*chance, *shape, 1, FALSE, FALSE);
			double digits = *shape > 1e6 ? 1e-3 : 1e-7;

			assert_near(gamma_quantile(*chance, TAIL_LOWER, *shape), low,
				    digits * fmin(low, *shape - low), *shape, *chance);
			assert_near(gamma_quantile(*chance, TAIL_UPPER, *shape), high,
				    digits * fabs(high - *shape), *shape, *chance);
		}
	}
}

static void student_quantiles_are_rs(void **state)
{
	for_each_number(freedom, sizes) {
		for_each_number(chance, chances) {
			double t = qt(*chance, *freedom, FALSE, FALSE);

			assert_near(student_quantile(*chance, *freedom), t,
				    t * (*freedom > 1e6 ? 1e-5 : 1e-7), *freedom, *chance);
		}
	}
}

static void binomial_tails_are_rs(void **state)
{
	static const double ranks[] = { 1, 2, 3, 192, 100000 };
	static const double deviations[] = { -1e6, -3, -0.5, 0, 0.5, 1, 3, 6, 20, 1e6 };

	for_each_number(size, sizes) {
		for_each_number(count, ranks) {
			for_each_number(z, deviations) {
				double trials = round(*size), each = 1 / *count;
				double successes = round(trials * each + *z * sqrt(trials * each));
				double tail = pbinom(successes - 1, trials, each, FALSE, FALSE);

				assert_near(binomial_tail(successes, trials, each), tail,
					    tail * (trials > 1e6 ? 1e-3 : 1e-7), trials, each);
			}
		}
	}
}

static void what_is_no_number_gives_none(void **state)
{
	assert_true(isnan(gamma_quantile(0.025, TAIL_LOWER, NAN)));
	assert_true(isnan(gamma_quantile(0.025, TAIL_UPPER, INFINITY)));
	assert_true(isnan(student_quantile(NAN, 3)));
	assert_true(isnan(binomial_tail(NAN, 10, 0.5)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(gamma_quantiles_are_rs),
		cmocka_unit_test(student_quantiles_are_rs),
		cmocka_unit_test(binomial_tails_are_rs),
		cmocka_unit_test(what_is_no_number_gives_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
