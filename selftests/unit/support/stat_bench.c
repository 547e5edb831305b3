// SPDX-License-Identifier: GPL-2.0-or-later
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include "support/stat_bench.h"

#define WHOLE_NS 1000000

void bench_begin(struct bench *bench, struct stat_caps caps)
{
	bench->caps = caps;
	stat_catalog_init(&bench->catalog, &bench->caps);
	stat_plan_init(&bench->plan, &bench->catalog);
	stat_result_init(&bench->result, &bench->plan);
	bench->result.target_args = "-- ./a";
}

void bench_plan(struct bench *bench, struct stat_caps caps, const char *metrics)
{
	bench_begin(bench, caps);
	if (metrics)
		assert_int_equal(stat_plan_add_metrics(&bench->plan, metrics, NULL), 0);
	else
		stat_plan_add_summary(&bench->plan);
	stat_plan_finish(&bench->plan);
}

void bench_end(struct bench *bench)
{
	stat_result_release(&bench->result);
	stat_plan_release(&bench->plan);
	stat_catalog_release(&bench->catalog);
}

void bench_run(struct bench *bench, bench_count_fn count, const void *arg, double drift)
{
	g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
	struct stat_part *part = stat_part_new(&bench->plan, STAT_PLACE(STAT_SCOPE_TOTAL));

	for (guint i = 0; i < bench->plan.groups->len; i++) {
		const struct stat_group *group = stat_plan_group(&bench->plan, i);
		bool core = i < bench->plan.core_groups;
		uint64_t running_ns = core ? WHOLE_NS / bench->plan.core_groups : WHOLE_NS;
		double share = (double)running_ns / WHOLE_NS * (core ? 1 + i * drift : 1);

		for (size_t j = 0; j < group->count; j++)
			stat_count_add(&part->counts[group->first_slot + j],
				       share * count(&bench->plan, group->events[j], arg), WHOLE_NS,
				       running_ns);
	}
	g_ptr_array_add(parts, part);
	stat_result_add(&bench->result, parts);
}

const struct stat_figure *bench_figure(const struct bench *bench, const char *name)
{
	for (guint i = 0; i < bench->plan.items->len; i++) {
		if (!strcmp(stat_plan_item(&bench->plan, i)->term->name, name))
			return &stat_result_row(&bench->result, 0)->figures[i];
	}
	fail_msg("there is no %s", name);
	return NULL;
}
