// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "base/diag.h"
#include "counters/stat/document.h"
#include "views/diff/comparison_document.h"
#include "views/diff/gate.h"

#define GATED_BY_DEFAULT "seconds"

/* By how many percent it is estimated to be worse. Unless lower is known to be worse, higher is. */
static double estimated_loss(const struct comparison_row *row, size_t scenario)
{
	const struct change *change = &row->cells[scenario].change;
	double sign = row->of->worse == ZIBS_WORSE_LOWER ? -1 : 1;

	if (isnan(change->percent.value))
		return sign * change->difference.value > 0 ? INFINITY : 0;
	return sign * change->percent.value;
}

static enum gate_outcome judge(const struct comparison *comparison,
			       const struct comparison_row *row, size_t scenario, double percent)
{
	g_autofree char *place = stat_place_words(&row->of->place);
	g_autofree char *change = comparison_change_words(row, scenario);
	const char *name = comparison_scenario(comparison, scenario)->name;
	bool is_total = row->of->place.scope == STAT_SCOPE_TOTAL;
	const char *what = is_total ? row->of->name :
				      intern_printf("%s of %s %s", row->of->name,
						    stat_scope_name(row->of->place.scope), place);

	/* A region may come or go. */
	if (is_total && (!row->cells[0].figure.runs || !row->cells[scenario].figure.runs)) {
		fail("it must be measured on both sides", "--fail-above cannot judge %s in %s",
		     what, name);
		return GATE_BLIND;
	}
	if (row->cells[scenario].incomparable) {
		fail("judge a time, or compare runs on one maker's CPUs",
		     "--fail-above cannot judge %s in %s, whose CPU counts it differently", what,
		     name);
		return GATE_BLIND;
	}
	if (comparison_least_loss(row, scenario) > percent) {
		note("regression in %s: %s: %s", name, what, change);
		return GATE_REGRESSED;
	}
	if (!(estimated_loss(row, scenario) > percent))
		return GATE_PASSED;
	note("perhaps a regression in %s: %s: %s", name, what, change);
	return is_total ? GATE_DOUBTFUL : GATE_PASSED;
}

static enum gate_outcome judge_all(const struct comparison *comparison, const char *names,
				   double percent)
{
	enum gate_outcome worst = GATE_PASSED;
	bool judged = false;

	for (guint i = 0; i < comparison->scenarios->len; i++) {
		const struct scenario *scenario = comparison_scenario(comparison, i);

		if (!gate_check_command(scenario->name, scenario->exit_status))
			return GATE_BLIND;
	}
	for (guint i = 0; i < comparison->rows->len; i++) {
		const struct comparison_row *row = comparison_row(comparison, i);

		if (!names && strcmp(row->of->name, GATED_BY_DEFAULT) != 0)
			continue;
		judged = true;
		for (guint j = 1; j < comparison->scenarios->len; j++) {
			enum gate_outcome outcome = judge(comparison, row, j, percent);

			worst = MAX(worst, outcome);
		}
	}
	/* A gate that could not look must not pass. */
	if (!judged) {
		fail("name what to judge with -M",
		     "--fail-above judges " GATED_BY_DEFAULT ", which these results lack");
		return GATE_BLIND;
	}
	if (worst == GATE_PASSED)
		note("%s: no total is worse by over %g%%", names ?: GATED_BY_DEFAULT, percent);
	return worst;
}

int comparison_gate(const struct comparison *comparison, const char *names, double percent)
{
	fflush(stdout);
	return gate_finish(judge_all(comparison, names, percent), percent,
			   "save more runs, five a side or more: `zibs stat -r 5`");
}
