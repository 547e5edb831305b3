// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "counters/roofline/roofline.h"

/* Below this share of its ceiling, neither roof is what holds a point back. */
#define FAR_BELOW 0.25
#define ABOVE 1.1

void roofline_init(struct roofline *roofline, enum roof peak, bool per_core)
{
	*roofline = (struct roofline){
		.peak = peak,
		.per_core = per_core,
		.cpus_utilized = NAN,
		.points = g_array_new(FALSE, FALSE, sizeof(struct roofline_point)),
		.notes = note_list_new(),
	};
}

void roofline_release(struct roofline *roofline)
{
	g_array_unref(roofline->points);
	g_array_unref(roofline->notes);
}

void roofline_plan(struct roofline *roofline, struct stat_plan *plan)
{
	struct zibs_error err;

	stat_plan_add_metrics(plan, "cpus_utilized", NULL);
	if (!roofline->per_core)
		stat_plan_add_metrics(plan, "dram_gb_s", NULL);
	if (stat_plan_add_metrics(plan, "gflops,dram_fill_gb_s", &err))
		roofline->refusal = g_intern_string(err.cause);
}

static struct stat_figure figure_of(const struct stat_result *result, const struct stat_row *row,
				    const char *name)
{
	for (guint i = 0; i < result->plan->items->len; i++) {
		if (!strcmp(stat_plan_item(result->plan, i)->term->name, name))
			return row->figures[i];
	}
	return (struct stat_figure){ .value = NAN };
}

static struct roofline_point point_of(struct roofline *roofline, const struct stat_result *result,
				      const struct stat_row *row)
{
	struct stat_figure flops = figure_of(result, row, "gflops");
	struct stat_figure traffic = figure_of(result, row, "dram_gb_s");
	bool is_region = row->place.scope == STAT_SCOPE_REGION;
	bool reads_only = is_region || isnan(traffic.value);
	struct roofline_point point;

	if (reads_only && !is_region && traffic.reason && !isnan(flops.value))
		note_list_add(roofline->notes, "no_controllers",
			      "The memory controllers were not counted: %s.", traffic.reason);
	if (reads_only)
		traffic = figure_of(result, row, "dram_fill_gb_s");
	point = (struct roofline_point){
		.name = is_region ? row->place.name : result->target,
		.is_region = is_region,
		.gflops = flops.value,
		.gb_s = traffic.value,
		.reads_only = reads_only,
		.estimated = MIN(flops.counted, traffic.counted) < STAT_COUNTED_THROUGHOUT,
	};
	if (isnan(point.gflops) || isnan(point.gb_s))
		point.reason = roofline->refusal      ?:
				       flops.reason   ?:
				       traffic.reason ?:
							"it took no time";
	else if (!point.gflops)
		point.reason = "it did no SSE or AVX arithmetic";
	return point;
}

int roofline_take_counts(const struct stat_result *result, void *roofline_arg)
{
	g_autoptr(GArray) notes = stat_result_notes(result);
	struct roofline *roofline = roofline_arg;

	roofline->counted = true;
	roofline->cpus_utilized = stat_result_value(result, "cpus_utilized");
	note_list_add_all(roofline->notes, notes);
	/* With regions, they have the counters, and the total has none. */
	for (guint i = roofline->per_core; i < result->rows->len; i++) {
		struct roofline_point point =
			point_of(roofline, result, stat_result_row(result, i));

		g_array_append_val(roofline->points, point);
	}
	return 0;
}

static void explain(struct roofline *roofline, const struct roofline_point *point)
{
	note_list_add(
		roofline->notes, point->reads_only ? "fills_only" : "machine_wide",
		point->reads_only ?
			"Bytes marked \"fills\" are the lines that the code's own cores fetched from DRAM. They leave out what it wrote back, so it is held against the roof for reading." :
			"The memory controllers count the whole machine's traffic, so other work lowers the intensity.");
	if (point->gflops < FAR_BELOW * point->ceiling)
		note_list_add(
			roofline->notes, "far_below_roof",
			"Far below its roof, code is held back by something else, such as latency or scalar arithmetic; `zibs stat` tells what.");
	if (point->gflops > ABOVE * point->ceiling)
		note_list_add(
			roofline->notes, "above_roof",
			point->memory_bound ?
				"A point lies above the DRAM roof: it had more cores, or fewer others beside it, than the roofs were measured with; see --cores." :
				"A point lies above the compute roof: it had more cores than the roofs (--cores), works in single precision (--precision), or keeps the add pipes busy too.");
}

static void place(struct roofline *roofline, struct roofline_point *point)
{
	double peak = roofline_roof(roofline, roofline->peak);
	double dram = roofline_roof(roofline, ROOF_DRAM_READ);

	point->flop_per_byte = point->ceiling = NAN;
	if (point->reason)
		return;
	if (!point->reads_only)
		dram = fmax(dram, roofline_roof(roofline, ROOF_DRAM_UPDATE));
	point->flop_per_byte = point->gb_s ? point->gflops / point->gb_s : INFINITY;
	point->memory_bound = point->flop_per_byte * dram < peak;
	point->ceiling = fmin(peak, point->flop_per_byte * dram);
	explain(roofline, point);
}

void roofline_place(struct roofline *roofline)
{
	if (roofline->roofs.disturbed)
		note_list_add(
			roofline->notes, "disturbed",
			"Other tasks kept taking the cores, so the roofs are too low; measure on a quiet machine.");
	for (guint i = 0; i < roofline->points->len; i++)
		place(roofline, &g_array_index(roofline->points, struct roofline_point, i));
}
