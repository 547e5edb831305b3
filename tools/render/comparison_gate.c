// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "diag.h"
#include "render/comparison.h"
#include "render/diff.h"
#include "render/stat.h"

#define GATED_BY_DEFAULT "seconds"

static int judge(const struct comparison *comparison, const struct comparison_row *row,
		 size_t scenario, double percent)
{
	g_autofree char *place = stat_place_words(&row->of->place);
	g_autofree char *change = comparison_change_words(row, scenario);
	const char *name = comparison_scenario(comparison, scenario)->name;
	const char *what = row->of->place.scope ?
				   stat_intern("%s of %s %s", row->of->name,
					       stat_scope_name(row->of->place.scope), place) :
				   row->of->name;
	double loss = comparison_least_loss(row, scenario);

	/* A region may come or go. */
	if (isnan(loss) && row->of->place.scope == STAT_SCOPE_TOTAL)
		return fail("it must be measured on both sides, with repeats: `zibs stat -r 5`",
			    "--fail-above cannot judge %s in %s", what, name);
	if (!(loss > percent))
		return 0;
	note("regression in %s: %s: %s", name, what, change);
	return EXIT_REGRESSION;
}

/* A command that crashes early is fast. */
static int check_endings(const struct comparison *comparison)
{
	const struct scenario *first = comparison_scenario(comparison, 0);

	for (guint i = 1; i < comparison->scenarios->len; i++) {
		const struct scenario *other = comparison_scenario(comparison, i);

		if (other->exit_status != first->exit_status)
			return fail(
				"mend the command, and save its result again",
				"--fail-above cannot judge: the command's status was %d in %s and %d in %s",
				first->exit_status, first->name, other->exit_status, other->name);
	}
	return 0;
}

/* A gate that could not look must not pass. */
int comparison_gate(const struct comparison *comparison, const char *names, double percent)
{
	bool judged = false;
	int status = 0;

	fflush(stdout);
	if (check_endings(comparison))
		return EXIT_FAILURE;
	for (guint i = 0; i < comparison->rows->len; i++) {
		const struct comparison_row *row = comparison_row(comparison, i);

		if (!names && strcmp(row->of->name, GATED_BY_DEFAULT) != 0)
			continue;
		judged = true;
		for (guint j = 1; j < comparison->scenarios->len; j++) {
			int outcome = judge(comparison, row, j, percent);

			status = MAX(status, outcome);
		}
	}
	if (!judged)
		return fail("name what to judge with -M",
			    "--fail-above judges " GATED_BY_DEFAULT ", which these results lack");
	if (!status)
		note("%s: not shown to be worse by over %g%%", names ?: GATED_BY_DEFAULT, percent);
	return status;
}
