// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "base/diag.h"
#include "run/launcher.h"
#include "run/output_file.h"
#include "views/diff/comparison_document.h"
#include "views/diff/diff.h"
#include "views/diff/diff_stat.h"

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
	return output_open_as(&output, OUTPUT_DOCUMENT, options->svg, "--svg") ?:
		       output_save(&output, svg->str);
}

int diff_stat_run(const struct diff_stat_options *options)
{
	bool svg_is_printed = !g_strcmp0(options->svg, "-");
	g_autoptr(Doc) document = doc_new(options->writer);
	struct comparison comparison;
	int status;

	if (svg_is_printed && !doc_is_for_people(document))
		return fail_usage("give one of them",
				  "--csv, --json and --svg - exclude each other");
	comparison_init(&comparison);
	status = load(options, &comparison);
	if (!status && options->svg)
		status = draw(options, &comparison);
	if (!status && !svg_is_printed) {
		comparison_document(document, &comparison);
		doc_print(document);
	}
	if (!status && !isnan(options->gate))
		status = comparison_gate(&comparison, options->names, options->gate);
	comparison_release(&comparison);
	return status;
}
