// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "cmd/diff_stat.h"
#include "diag.h"
#include "record/launcher.h"
#include "record/output.h"
#include "render/comparison.h"
#include "render/diff.h"
#include "render/stat.h"

#define GATED_BY_DEFAULT "seconds"

bool diff_stat_applies(const struct input_options *input)
{
	for (size_t i = 0; i < input->path_count; i++) {
		if (saved_stat_is_likely(input->paths[i]))
			return true;
	}
	return false;
}

/* Without --vs, each file is a scenario. */
static int load(const struct diff_stat_options *options, struct comparison *comparison)
{
	const struct input_options *input = options->input;
	const GArray *cuts = options->cuts;
	size_t count = cuts->len ? cuts->len + 1 : input->path_count;
	struct zibs_error err;

	for (size_t i = 0, first = 0, end; i < count; i++, first = end) {
		end = !cuts->len    ? i + 1 :
		      i < cuts->len ? g_array_index(cuts, size_t, i) :
				      input->path_count;
		if (end == first || count < SIDES)
			return fail_usage(
				"write `zibs diff A.json B.json...`, or `zibs diff OLD... --vs NEW...`",
				"there is nothing to compare with");
		if (input_check_each_once(input->paths + first, end - first))
			return EXIT_USAGE;
		if (comparison_add(comparison, input->paths + first, end - first, &err))
			return fail_error(&err);
	}
	return comparison_build(comparison, options->names, &err) ? fail_error(&err) : 0;
}

static int draw(const struct diff_stat_options *options, const struct comparison *comparison)
{
	g_autoptr(GString) svg = comparison_svg(comparison);
	const char *path = launcher_expand(options->svg, "--svg");
	struct output output;

	if (!path)
		return EXIT_USAGE;
	if (saved_stat_is_likely(path))
		return fail_usage("name the chart after --svg, as in --svg chart.svg",
				  "the chart would overwrite %s", path);
	return output_open_any(&output, options->svg, "--svg") ?: output_save(&output, svg->str);
}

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
static int gate(const struct diff_stat_options *options, const struct comparison *comparison)
{
	bool judged = false;
	int status = 0;

	fflush(stdout);
	if (check_endings(comparison))
		return EXIT_FAILURE;
	for (guint i = 0; i < comparison->rows->len; i++) {
		const struct comparison_row *row = comparison_row(comparison, i);

		if (!options->names && strcmp(row->of->name, GATED_BY_DEFAULT) != 0)
			continue;
		judged = true;
		for (guint j = 1; j < comparison->scenarios->len; j++) {
			int outcome = judge(comparison, row, j, options->gate);

			status = MAX(status, outcome);
		}
	}
	if (!judged)
		return fail("name what to judge with -M",
			    "--fail-above judges " GATED_BY_DEFAULT ", which these results lack");
	if (!status)
		note("%s: not shown to be worse by over %g%%", options->names ?: GATED_BY_DEFAULT,
		     options->gate);
	return status;
}

int diff_stat_run(const struct diff_stat_options *options)
{
	bool svg_is_printed = !g_strcmp0(options->svg, "-");
	struct comparison comparison;
	int status;

	if (svg_is_printed && options->format != FORMAT_TEXT)
		return fail_usage("give one of them",
				  "--csv, --json and --svg - exclude each other");
	comparison_init(&comparison);
	status = load(options, &comparison);
	if (!status && options->svg)
		status = draw(options, &comparison);
	if (!status && !svg_is_printed)
		comparison_print(&comparison, options->format);
	if (!status && !isnan(options->gate))
		status = gate(options, &comparison);
	comparison_release(&comparison);
	return status;
}
