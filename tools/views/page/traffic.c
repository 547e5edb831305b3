// SPDX-License-Identifier: GPL-2.0-or-later
/* The machine's memory traffic in each slice of time. */
#include <math.h>

#include "counters/bandwidth/document.h"
#include "counters/bandwidth/replay.h"
#include "lib/errors.h"
#include "lib/util.h"
#include "views/page/parts.h"

struct traffic {
	struct bandwidth bandwidth;
	const struct time_grid *grid;
	struct json_object *part;
	/* By enum bandwidth_metric and slice: GB/s, times the nanoseconds that it was measured. */
	double sums[BANDWIDTH_TOTAL + 1][GRID_SLICES_MAX];
	double covered_ns[GRID_SLICES_MAX];
	double peak_gb_s;
};

static void describe_run(struct json_object *part, const struct bandwidth_result *result)
{
	const struct bandwidth_row *machine = bandwidth_total(result);
	double mean_gb_s = machine->figures[BANDWIDTH_TOTAL].value;
	g_autofree char *of_peak = g_strdup_printf(", %.1f%% of the peak", machine->peak_percent);
	g_autoptr(GArray) notes = bandwidth_notes(result);

	if (!isnan(mean_gb_s))
		page_note(
			part,
			"The mean traffic is %.3f GB/s%s. `zibs bandwidth -i FILE` judges each socket and channel.",
			mean_gb_s, isfinite(machine->peak_percent) ? of_peak : "");
	for (size_t i = 0; i < notes->len; i++)
		page_note(part, "%s", note_at(notes, i)->text);
}

/* An interval goes to each slice as far as the two overlap. */
static int take_interval(const struct bandwidth_result *result, void *arg)
{
	struct traffic *traffic = arg;
	const struct time_grid *grid = traffic->grid;
	const struct bandwidth_row *machine = bandwidth_total(result);
	uint64_t start_ns = result->end_ns - (uint64_t)round(result->seconds * NSEC_PER_SEC);

	if (result->whole_run) {
		describe_run(traffic->part, result);
		return 0;
	}
	if (machine->peak_gb_s > 0)
		traffic->peak_gb_s = fmax(traffic->peak_gb_s, machine->peak_gb_s);
	for (size_t at = grid_slice_at(grid, 0, start_ns);
	     at <= grid_slice_at(grid, 0, result->end_ns); at++) {
		double overlap_ns = (double)grid_overlap(grid, 0, at, start_ns, result->end_ns);

		traffic->covered_ns[at] += overlap_ns;
		for (int metric = 0; overlap_ns && metric <= BANDWIDTH_TOTAL; metric++)
			traffic->sums[metric][at] += overlap_ns * machine->figures[metric].value;
	}
	return 0;
}

/* Return: NAN if it was not measured. */
static double gb_s(const struct traffic *traffic, int metric, size_t slice)
{
	return traffic->sums[metric][slice] / traffic->covered_ns[slice];
}

static bool any_measured(const struct traffic *traffic, int metric)
{
	for (size_t at = 0; at < traffic->grid->count; at++)
		if (!isnan(gb_s(traffic, metric, at)))
			return true;
	return false;
}

/* The data fabric of Zen 1 to 3 does not tell reads from writes. */
static void add_chart(const struct traffic *traffic)
{
	static const char *const names[] = { "read", "write", "read and write" };
	bool apart = any_measured(traffic, BANDWIDTH_READ);
	struct json_object *chart, *list;

	if (!any_measured(traffic, BANDWIDTH_TOTAL)) {
		page_note(traffic->part, "Memory traffic was not measured in this time.");
		return;
	}
	page_add(traffic->part, "peak", page_number(traffic->peak_gb_s));
	chart = page_object(traffic->part, "chart");
	page_add(chart, "title", page_text("Memory traffic of the whole machine, in GB/s"));
	page_add(chart, "unit", page_text("GB/s"));
	list = page_array(chart, "series");
	for (int metric = 0; metric <= BANDWIDTH_TOTAL; metric++) {
		struct json_object *series, *values;

		if (apart == (metric == BANDWIDTH_TOTAL))
			continue;
		series = page_object(list, NULL);
		page_add(series, "name", page_text(names[metric]));
		values = page_array(series, "values");
		for (size_t at = 0; at < traffic->grid->count; at++)
			page_add(values, NULL, page_number(gb_s(traffic, metric, at)));
	}
}

static int read_traffic(const struct time_grid *grid, struct json_object *part,
			struct zibs_error *err)
{
	struct traffic traffic = {
		{ .interval_ns = grid->step_ns, .show = take_interval, .arg = &traffic },
		grid,
		part,
		.peak_gb_s = NAN,
	};
	int status = bandwidth_replay(&traffic.bandwidth, grid->selection->inputs, err);

	if (!status)
		add_chart(&traffic);
	bandwidth_release(&traffic.bandwidth);
	return status > 0 ? zibs_fail_memory(err) : status;
}

int page_add_traffic(const struct page_parts *parts, struct zibs_error *err)
{
	struct json_object *part = page_part(parts->json, "bandwidth");

	if (!parts->selection->inputs->summary->readings || !parts->cubes.grid->count)
		page_note(part,
			  "Memory traffic was not recorded; `zibs record --bandwidth` adds it.");
	else if (parts->selection->input_count > 1)
		page_note(part, "Memory traffic is a machine's; report one recording to see it.");
	else
		return read_traffic(parts->cubes.grid, part, err);
	return 0;
}
