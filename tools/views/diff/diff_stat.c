// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <unistd.h>

#include "base/diag.h"
#include "output/chart.h"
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

static int open_chart(struct output *output, const char *name, const char *option)
{
	const char *path = launcher_expand(name, option);

	if (!path)
		return EXIT_USAGE;
	if (saved_stat_is_likely(path))
		return fail_usage(intern_printf("name the chart after %s, as in %s chart.%s",
						option, option, option + strlen("--")),
				  "the chart would overwrite %s", path);
	return output_open_as(output, OUTPUT_DOCUMENT, name, option);
}

static int draw_svg(const char *name, const struct comparison *comparison)
{
	g_autoptr(GPtrArray) charts = comparison_charts(comparison, false);
	struct output output;

	return open_chart(&output, name, "--svg") ?: output_save(&output, charts->pdata[0]);
}

static int draw_pdf(const char *name, const struct comparison *comparison)
{
	g_autoptr(GPtrArray) pages = comparison_charts(comparison, true);
	struct output output = { 0 };
	int status = open_chart(&output, name, "--pdf");

	if (status)
		return status;
	status = isatty(output.fd) ? fail_usage("name a file after --pdf", "a PDF is binary") :
				     chart_write_pdf(pages, output.fd);
	if (status) {
		output_close(&output, false);
		return status;
	}
	status = output_commit(&output);
	return output_close(&output, true) ?: status;
}

int diff_stat_run(const struct diff_stat_options *options)
{
	int charts_printed = !g_strcmp0(options->svg, "-") + !g_strcmp0(options->pdf, "-");
	g_autoptr(Doc) document = doc_new(options->writer);
	struct comparison comparison;
	int status;

	if (charts_printed + !doc_is_for_people(document) > 1)
		return fail_usage("give one of them",
				  "--csv, --json, --svg - and --pdf - exclude each other");
	comparison_init(&comparison);
	status = load(options, &comparison);
	if (!status && options->svg)
		status = draw_svg(options->svg, &comparison);
	if (!status && options->pdf)
		status = draw_pdf(options->pdf, &comparison);
	if (!status && !charts_printed) {
		comparison_document(document, &comparison);
		doc_print(document);
	}
	if (!status && !isnan(options->gate))
		status = comparison_gate(&comparison, options->names, options->gate);
	comparison_release(&comparison);
	return status;
}
