// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/diag.h"
#include "counters/bandwidth/output.h"
#include "counters/bandwidth/print.h"
#include "lib/recording.h"
#include "lib/util.h"

static bool is_for_programs(const struct bandwidth_output *output)
{
	return output->format != FORMAT_TEXT || output->uprof ||
	       destination_openmetrics_is_printed(&output->to);
}

bool bandwidth_output_needs_stdout(const struct bandwidth_output *output)
{
	return is_for_programs(output) && destination_is_stdout(&output->to);
}

static uint64_t wall_offset_ns(const struct bandwidth_output *output)
{
	if (output->recording)
		return output->recording->wall_offset_ns;
	return (uint64_t)g_get_real_time() * 1000 - zibs_now_ns();
}

static int write_openmetrics(const struct bandwidth_output *output,
			     const struct bandwidth_view *view)
{
	g_autofree char *text = bandwidth_openmetrics(view, view->end_ns + wall_offset_ns(output));

	return destination_put_openmetrics(&output->to, text);
}

static void print_for_people(const struct bandwidth_output *output,
			     const struct bandwidth_view *view)
{
	if (!view->whole_run) {
		bandwidth_print_interval(view, output->per_channel, !output->has_intervals);
		return;
	}
	if (output->has_intervals)
		putchar('\n');
	bandwidth_print_run(view);
}

static int print_for_programs(const struct bandwidth_output *output,
			      const struct bandwidth_view *view)
{
	if (output->uprof)
		bandwidth_print_uprof(view, !output->has_intervals);
	else if (output->format == FORMAT_CSV)
		bandwidth_print_csv(view, !output->has_intervals);
	else if (output->format == FORMAT_JSON)
		bandwidth_print_json(view);
	return output->to.openmetrics ? write_openmetrics(output, view) : 0;
}

/* Programs get the intervals or the run, never both, so that adding up rows counts nothing twice.
 */
int bandwidth_output_show(const struct bandwidth_view *view, void *arg)
{
	struct bandwidth_output *output = arg;
	bool text = !is_for_programs(output) && destination_takes_text(&output->to);
	int status = destination_begin(&output->to);

	if (status)
		return status;
	if (text)
		print_for_people(output, view);
	if (!view->whole_run || !output->has_intervals)
		status = print_for_programs(output, view);
	output->has_intervals = true;
	if (!text && view->whole_run) {
		g_auto(GStrv) caveats = bandwidth_caveats(view);

		for (char **caveat = caveats; *caveat; caveat++)
			warning("%s", *caveat);
	}
	return destination_flush(&output->to) ?: status;
}
