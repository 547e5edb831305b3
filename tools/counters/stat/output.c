// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>

#include "base/diag.h"
#include "counters/stat/print.h"
#include "lib/util.h"

#define LINES_UNDER_A_HEADING 25

static bool is_for_programs(const struct stat_output *output)
{
	return output->format != FORMAT_TEXT || destination_openmetrics_is_printed(&output->to);
}

bool stat_output_needs_stdout(const struct stat_output *output)
{
	return is_for_programs(output) && destination_is_stdout(&output->to);
}

static void print_for_people(const struct stat_output *output, const struct stat_result *result)
{
	if (result->is_interval) {
		stat_print_rows(result, result->split != STAT_SCOPE_TOTAL, output->verbose,
				output->intervals % LINES_UNDER_A_HEADING == 0);
		return;
	}
	if (output->intervals)
		putchar('\n');
	stat_print_text(result, output->verbose);
}

static int print_for_programs(const struct stat_output *output, const struct stat_result *result)
{
	double age = (double)(zibs_now_ns() - result->end_ns) / 1e9;
	g_autofree char *text = NULL;

	if (output->format == FORMAT_CSV)
		stat_print_csv(result, !output->intervals);
	else if (output->format == FORMAT_JSON)
		stat_print_json(result);
	if (!output->to.openmetrics)
		return 0;
	text = stat_openmetrics(result, (double)g_get_real_time() / 1e6 - age);
	return destination_put_openmetrics(&output->to, text);
}

/* What is known from the start to be beyond this machine, once for each reason. */
static void warn_of_absences(const struct stat_plan *plan)
{
	g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < plan->items->len; i++) {
		const struct stat_term *term = stat_plan_item(plan, i)->term;
		size_t others = 0;

		if (!term->absent || !g_hash_table_add(given, (void *)term->absent))
			continue;
		for (guint j = i + 1; j < plan->items->len; j++)
			others += !g_strcmp0(stat_plan_item(plan, j)->term->absent, term->absent);
		warning("%s %s not measured: %s", term->name,
			others ? intern_printf("and %zu more are", others) : "is", term->absent);
	}
}

/* Programs get the intervals or the run, never both, so that adding up rows counts nothing twice.
 */
int stat_output_show(const struct stat_result *result, void *output_arg)
{
	struct stat_output *output = output_arg;
	bool text = !is_for_programs(output) && destination_takes_text(&output->to);
	int status = destination_begin(&output->to);

	if (status)
		return status;
	if (!output->intervals && (!text || result->is_interval))
		warn_of_absences(result->plan);
	if (text)
		print_for_people(output, result);
	if (result->is_interval || !output->intervals)
		status = print_for_programs(output, result);
	output->intervals += result->is_interval;
	if (!text && !result->is_interval) {
		g_auto(GStrv) notes = stat_result_notes(result);

		for (char **text_of_note = notes; *text_of_note; text_of_note++)
			warning("%s", *text_of_note);
	}
	return destination_flush(&output->to) ?: status;
}
