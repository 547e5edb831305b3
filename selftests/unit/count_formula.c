// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include "lib/count/formula.h"
#include "lib/count/metrics.h"

static bool look_up(const char *name, double *value, void *arg)
{
	*value = strcmp(name, "gone") ? 6 : NAN;
	return strcmp(name, "unknown");
}

static double value_of(const char *formula)
{
	double value;

	assert_int_equal(zibs_formula_evaluate(formula, look_up, NULL, &value, NULL), 0);
	return value;
}

static void test_arithmetic(void **state)
{
	assert_true(value_of("1 + 2 * 3") == 7);
	assert_true(value_of("(1+2)*3") == 9);
	assert_true(value_of("8 - 2 - 1") == 5);
	assert_true(value_of("8 / 2 / 2") == 2);
	assert_true(value_of("\t-six.x_1 * -.5e1 ") == 30);
	assert_true(value_of("min(six, 2) + max (1, minimum)") == 8);
}

static void test_not_measured_spreads(void **state)
{
	static const char *const formulas[] = { "gone * 0",    "min(1, gone)", "max(gone, 1)",
						"1 / (1 / 0)", "0 / 0",	       "1e308 * 10" };

	for (size_t i = 0; i < G_N_ELEMENTS(formulas); i++)
		assert_true(isnan(value_of(formulas[i])));
}

static void assert_mistake(const char *formula, int code, const char *cause)
{
	struct zibs_error err;
	double value;

	assert_int_equal(zibs_formula_evaluate(formula, look_up, NULL, &value, &err), code);
	assert_string_equal(err.cause, cause);
}

static void test_mistakes_have_a_column(void **state)
{
	g_autofree char *deep = g_strnfill(100000, '(');
	g_autofree char *lengthy = g_strnfill(ZIBS_FORMULA_MAX_NAME + 1, 'a');

	assert_mistake("", -EINVAL, "column 1: expected a number, a name or '('");
	assert_mistake("1 + unknown", -ENOENT, "column 5: nothing is called unknown");
	assert_mistake("(1 + 2", -EINVAL, "column 7: expected ')'");
	assert_mistake("min(1)", -EINVAL, "column 6: expected ','");
	assert_mistake("2 six", -EINVAL, "column 3: expected an operator");
	assert_mistake("1e999", -EINVAL, "column 1: not a usable number");
	assert_mistake(deep, -EINVAL, "column 65: nested too deeply");
	assert_mistake(lengthy, -EINVAL, "column 1: the name is too long");
}

static bool is_defined(const char *name, double *value, void *zen)
{
	const struct zibs_metric *metric;

	*value = 1;
	for (size_t i = 0; (metric = zibs_metric_at(i)); i++) {
		if (!strcmp(name, metric->name))
			return true;
	}
	return !strcmp(name, "seconds") || zibs_count_event_find(name, *(unsigned int *)zen);
}

/* A formula with a slip in it would pass for one that this CPU cannot give. */
static void test_every_formula_fits_some_generation(void **state)
{
	const struct zibs_metric *metric;

	for (size_t i = 0; (metric = zibs_metric_at(i)); i++) {
		unsigned int zen = 6;
		double value;

		while (zen &&
		       zibs_formula_evaluate(metric->formula, is_defined, &zen, &value, NULL))
			zen--;
		if (!zen)
			fail_msg("%s", metric->formula);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_arithmetic),
		cmocka_unit_test(test_not_measured_spreads),
		cmocka_unit_test(test_mistakes_have_a_column),
		cmocka_unit_test(test_every_formula_fits_some_generation),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
