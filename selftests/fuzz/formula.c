// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <math.h>

#include "lib/count/formula.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool look_up(const char *name, double *value, void *arg G_GNUC_UNUSED)
{
	*value = *name == 'n' ? NAN : (double)strlen(name) - 1;
	return *name != 'u';
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *formula = g_strndup(size ? (const char *)data : "", size);
	g_autofree char *negated = g_strdup_printf("-(%s)", formula);
	struct zibs_error err;
	double value, opposite;

	if (zibs_formula_evaluate(formula, look_up, NULL, &value, &err)) {
		g_assert_true(isnan(value));
		g_assert_cmpuint(strtoul(err.cause + strlen("column"), NULL, 10) - 1, <=, size);
		return 0;
	}
	g_assert_false(isinf(value));
	if (zibs_formula_evaluate(negated, look_up, NULL, &opposite, &err))
		g_assert_nonnull(strstr(err.cause, "too deeply"));
	else
		g_assert_true(isnan(value) ? isnan(opposite) : opposite == -value);
	return 0;
}
