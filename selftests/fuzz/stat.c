// SPDX-License-Identifier: GPL-2.0-or-later
/* The text that `zibs stat` and its comparison read: metrics, lists of events, saved results. */
#include <math.h>

#include "counters/stat/document.h"
#include "views/diff/comparison_document.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whatever was accepted can be planned, and gives a number or a reason. */
static void count(struct stat_plan *plan)
{
	g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
	struct stat_result result;
	struct stat_part *part;

	stat_plan_finish(plan);
	part = stat_part_new(plan, STAT_PLACE(STAT_SCOPE_TOTAL));
	for (size_t slot = 0; slot < plan->slot_count; slot++)
		stat_count_add(&part->counts[slot], (double)slot, 10, 5);
	g_ptr_array_add(parts, part);
	stat_result_init(&result, plan);
	stat_result_add(&result, parts);
	for (guint i = 0; i < plan->items->len; i++) {
		const struct stat_figure *figure = &stat_result_row(&result, 0)->figures[i];

		g_assert_true(figure->runs ? isfinite(figure->value) : figure->reason != NULL);
	}
	g_free(stat_openmetrics(&result, 1));
	stat_result_release(&result);
}

static void read_names(const char *bytes, size_t size)
{
	struct stat_caps caps = { .pmu = zibs_pmu_at(size % 21), .counters = 1 + size % 6 };
	g_autofree char *text = g_strndup(bytes, size);
	struct stat_catalog catalog;
	struct stat_plan plan;
	struct zibs_error err;

	stat_catalog_init(&catalog, &caps);
	stat_catalog_parse(&catalog, "file", bytes, size, &err);
	stat_plan_init(&plan, &catalog);
	for (size_t i = catalog.own_groups; i < catalog.groups->len; i++)
		stat_plan_add_metrics(
			&plan, ((struct zibs_metric_group *)catalog.groups->pdata[i])->name, &err);
	stat_plan_add_events(&plan, text, &err);
	count(&plan);
	stat_plan_release(&plan);
	stat_catalog_release(&catalog);
}

static void compare(const char *bytes, size_t size)
{
	struct comparison comparison;
	struct zibs_error err;
	int ret = 0;

	comparison_init(&comparison);
	for (int side = 0; !ret && side < SIDES; side++) {
		g_ptr_array_add(comparison.scenarios, scenario_new());
		ret = scenario_parse(comparison.scenarios->pdata[side], "file", bytes, size, &err);
	}
	if (!ret && !comparison_build(&comparison, NULL, &err))
		g_ptr_array_unref(comparison_charts(&comparison, size % 2));
	comparison_release(&comparison);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *bytes = size ? (const char *)data : "";

	if (size > 1 && bytes[0] == '{' && bytes[1] == '"')
		compare(bytes, size);
	else
		read_names(bytes, size);
	return 0;
}
