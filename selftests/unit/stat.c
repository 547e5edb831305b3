// SPDX-License-Identifier: GPL-2.0-or-later
/* `zibs stat` from names to figures, on described machines and with made-up counts. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include "counters/stat/document.h"
#include "counters/stat/bottleneck.h"
#include "support/stat_bench.h"

struct fake {
	const char *event;
	double count;
};

static double fake_count(const struct stat_plan *plan, const struct stat_event *event,
			 const void *fakes)
{
	for (const struct fake *fake = fakes; fake->event; fake++) {
		const struct stat_term *term = stat_plan_term(plan, fake->event);

		if (term && term->event == event)
			return fake->count;
	}
	return 0;
}

static void run(struct bench *bench, const struct fake *fakes, double drift)
{
	bench_run(bench, fake_count, fakes, drift);
}

static void assert_value(const struct bench *bench, const char *name, double wanted)
{
	double value = bench_figure(bench, name)->value;

	if (!(fabs(value - wanted) <= 1e-6 * fabs(wanted)))
		fail_msg("%s is %g, not %g", name, value, wanted);
}

/* Of 6,000 slots on Zen 4: 10% front end, 50% back end, 5% sibling, 15% wasted, 20% retired. */
static const struct fake slots[] = {
	{ "cycles", 1000 },
	{ "instructions", 1100 },
	{ "frontend_empty_slots", 600 },
	{ "frontend_empty_cycles", 75 },
	{ "backend_stalled_slots", 3000 },
	{ "sibling_slots", 300 },
	{ "dispatched_ops", 2100 },
	{ "ops", 1200 },
	{ "microcode_ops", 120 },
	{ "retire_wait_cycles", 500 },
	{ "retire_load_wait_cycles", 400 },
	{ "branch_misses", 40 },
	{ "pipeline_restarts", 10 },
	{ "duration_time", 1e9 },
	{ "task_clock", 1e9 },
	{ NULL, 0 },
};

static void test_topdown_is_right_however_the_turns_differ(void **state)
{
	static const struct fake wanted[] = {
		{ "frontend_bound", 10 },
		{ "frontend_bound_latency", 7.5 },
		{ "frontend_bound_bandwidth", 2.5 },
		{ "backend_bound", 50 },
		{ "backend_bound_memory", 40 },
		{ "backend_bound_core", 10 },
		{ "smt_contention", 5 },
		{ "bad_speculation", 15 },
		{ "bad_speculation_mispredicts", 12 },
		{ "bad_speculation_restarts", 3 },
		{ "retiring", 20 },
		{ "retiring_microcode", 2 },
		{ "retiring_fastpath", 18 },
		{ "ipc", 1.1 },
	};
	struct bench bench;

	for (unsigned int counters = 3; counters <= 6; counters++) {
		bench_plan(&bench, ZEN(4, counters), "topdown2,ipc");
		run(&bench, slots, 0.5);
		for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
			assert_value(&bench, wanted[i].event, wanted[i].count);
		assert_true(stat_figure_is_estimate(bench_figure(&bench, "retiring")));
		bench_end(&bench);
	}
	bench_plan(&bench, ZEN(5, 6), "retiring");
	run(&bench, slots, 0);
	assert_value(&bench, "retiring", 15);
	assert_false(stat_figure_is_estimate(bench_figure(&bench, "retiring")));
	bench_end(&bench);
}

static void assert_groups_fit(const struct bench *bench)
{
	for (guint i = 0; i < bench->plan.core_groups; i++) {
		const struct stat_group *group = stat_plan_group(&bench->plan, i);
		unsigned int taken = 0;

		for (size_t j = 0; j < group->count; j++)
			taken += stat_event_counters(&bench->caps, group->events[j]);
		assert_in_range(taken, 1, bench->caps.counters);
	}
}

/* A formula with a slip in it would pass for one that this CPU cannot give. */
static void test_every_metric_is_in_a_group_and_fits_beside_the_watchdog(void **state)
{
	g_autoptr(GHashTable) formulas = g_hash_table_new(NULL, NULL);
	const struct zibs_pmu *pmu;
	const struct zibs_core_metric *metric;
	struct bench bench;

	for (size_t at = 0; (pmu = zibs_pmu_at(at)); at++) {
		bench_plan(&bench, (struct stat_caps){ pmu, 5 }, "all");
		/* A few of a Xeon's formulas have more events than it has counters. */
		if (!pmu->leader_of) {
			assert_false(bench.plan.split);
			assert_groups_fit(&bench);
		}
		for (guint i = 0; i < bench.plan.items->len; i++) {
			g_hash_table_add(formulas,
					 (void *)stat_plan_item(&bench.plan, i)->term->metric);
			g_hash_table_add(formulas,
					 (void *)stat_plan_item(&bench.plan, i)->term->formula);
		}
		bench_end(&bench);
	}
	for (size_t i = 0; (metric = zibs_core_metric_at(i)); i++) {
		const void *parts[] = { metric, metric->formulas[0], metric->formulas[1] };

		for (size_t j = 0; j < G_N_ELEMENTS(parts); j++) {
			if (!g_hash_table_contains(formulas, parts[j]))
				fail_msg("%s is never used as written", metric->name);
		}
	}
	for (size_t at = 0; (pmu = zibs_pmu_at(at)); at++) {
		for (const struct zibs_pmu_row *row = pmu->formulas; row && row->name; row++) {
			if (!g_hash_table_contains(formulas, row->text))
				fail_msg("%s of %s is never used as written", row->name, pmu->name);
		}
	}
}

static void test_each_generation_has_its_groups(void **state)
{
	static const char *const refused[] = {
		" topdown topdown2 ilp ports l2 fills opcache swprefetch hwprefetch flops memory sockets tsx roofline prefetch",
		" topdown topdown2 ports opcache sockets tsx",
		" topdown topdown2 ports sockets tsx",
		" topdown topdown2 ports sockets tsx",
		" ports sockets tsx",
	};
	const struct zibs_metric_group *group;
	struct zibs_error err;
	struct bench bench;

	for (unsigned int zen = 0; zen <= zibs_zen_newest(); zen++) {
		g_autoptr(GString) names = g_string_new(NULL);

		bench_begin(&bench, ZEN(zen, 6));
		for (size_t i = 0; (group = zibs_metric_group_at(i)); i++) {
			if (!stat_plan_add_metrics(&bench.plan, group->name, &err))
				continue;
			g_string_append_printf(names, " %s", group->name);
			assert_non_null(strstr(err.remedy, group->substitute));
			assert_int_equal(
				stat_plan_add_metrics(&bench.plan, group->substitute, NULL), 0);
		}
		assert_string_equal(names->str, refused[MIN(zen, G_N_ELEMENTS(refused) - 1)]);
		bench_end(&bench);
	}
}

static void test_the_plain_run_takes_few_turns(void **state)
{
	struct bench bench;

	bench_plan(&bench, (struct stat_caps){ ZEN_PMU(4), 6, .no_smt = true }, NULL);
	assert_int_equal(bench.plan.core_groups, 1);
	run(&bench, slots, 0);
	assert_string_equal(stat_bottleneck_of(&bench.result).kind, "backend");
	bench_end(&bench);
	bench_plan(&bench, ZEN(4, 5), NULL);
	assert_int_equal(bench.plan.core_groups, 2);
	run(&bench, slots, 0);
	assert_value(&bench, "instructions", 1100);
	assert_string_equal(stat_bottleneck_of(&bench.result).next,
			    "zibs record -- ./a && zibs mem");
	bench_end(&bench);
}

static void assert_bottleneck(unsigned int zen, const char *kind, const struct fake *changes)
{
	g_autoptr(GArray) fakes = g_array_new(FALSE, FALSE, sizeof(struct fake));
	struct bench bench;

	for (; changes->event; changes++)
		g_array_append_vals(fakes, changes, 1);
	g_array_append_vals(fakes, slots, G_N_ELEMENTS(slots));
	bench_plan(&bench, ZEN(zen, 5), NULL);
	run(&bench, (struct fake *)fakes->data, 0);
	assert_string_equal(stat_bottleneck_of(&bench.result).kind ?: "none", kind);
	bench_end(&bench);
}

#define BUT(...) ((struct fake[]){ __VA_ARGS__, { NULL, 0 } })

static void test_bottlenecks(void **state)
{
	assert_bottleneck(4, "core", BUT({ "retire_load_wait_cycles", 100 }));
	assert_bottleneck(4, "frontend",
			  BUT({ "frontend_empty_slots", 3000 }, { "backend_stalled_slots", 600 }));
	assert_bottleneck(4, "bad-speculation",
			  BUT({ "dispatched_ops", 4500 }, { "backend_stalled_slots", 600 }));
	assert_bottleneck(4, "smt-contention",
			  BUT({ "sibling_slots", 3000 }, { "backend_stalled_slots", 300 }));
	assert_bottleneck(
		4, "retiring",
		BUT({ "dispatched_ops", 4800 }, { "ops", 4700 }, { "backend_stalled_slots", 300 }));
	assert_bottleneck(4, "waiting", BUT({ "task_clock", 1e8 }));
	/* A hypervisor lets an event open, and it stays at zero. */
	assert_bottleneck(4, "none", BUT({ "backend_stalled_slots", 0 }));
	assert_bottleneck(3, "memory", BUT({ "demand_fills_past_l3", 50 }));
	assert_bottleneck(3, "memory", BUT({ "l2_prefetch_l3_misses", 50 }));
	/* The prefetchers keep up, so the core retires two thirds of its width. */
	assert_bottleneck(
		3, "none",
		BUT({ "l2_prefetch_l3_misses", 50 }, { "ops", 4000 }, { "branch_misses", 1 }));
	assert_bottleneck(2, "bad-speculation", BUT({ "demand_fills_past_l3", 1 }));
	assert_bottleneck(0, "memory", BUT({ "llc_load_misses", 50 }));
	assert_bottleneck(1, "none", BUT({ "branch_misses", 1 }));
}

static void test_zen3_refuses_misses_in_flight_with_the_reason(void **state)
{
	struct zibs_error err;
	struct bench bench;

	bench_begin(&bench, ZEN(3, 6));
	assert_int_equal(stat_plan_add_metrics(&bench.plan, "l1d_mean_misses_in_flight", &err),
			 -EOPNOTSUPP);
	assert_non_null(strstr(err.cause, "divides each cycle's count by 4"));
	assert_int_equal(stat_plan_add_events(&bench.plan, "ls_alloc_mab_count", &err),
			 -EOPNOTSUPP);
	assert_non_null(strstr(err.cause, "divides each cycle's count by 4"));
	bench_end(&bench);
}

static void test_other_cpus_get_ratios_from_generic_events(void **state)
{
	struct bench bench;

	bench_plan(&bench, ZEN(0, 4), "ipc,branch,l1d,dtlb");
	for (guint i = 0; i < bench.plan.events->len; i++)
		assert_int_not_equal(((struct stat_event *)bench.plan.events->pdata[i])->code.type,
				     PERF_TYPE_RAW);
	run(&bench,
	    BUT({ "cycles", 500 }, { "instructions", 1000 }, { "branches", 200 },
		{ "branch_misses", 4 }, { "l1_dcache_loads", 300 }, { "l1_dcache_load_misses", 30 },
		{ "dtlb_load_misses", 2 }),
	    1);
	assert_value(&bench, "ipc", 2);
	assert_value(&bench, "branch_miss_rate", 2);
	assert_value(&bench, "l1d_miss_rate", 10);
	assert_value(&bench, "dtlb_walk_pki", 2);
	bench_end(&bench);
}

static void test_what_is_not_measured_is_not_zero(void **state)
{
	g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
	struct bench bench;

	bench_plan(&bench, (struct stat_caps){ ZEN_PMU(4), 6, .user_only = true },
		   "branch_miss_rate,kernel_ipc");
	assert_int_equal(stat_plan_term(&bench.plan, "branches")->event->code.exclude,
			 ZIBS_EXCLUDE_KERNEL);
	run(&bench, slots, 0);
	assert_non_null(strstr(bench_figure(&bench, "kernel_ipc")->reason, "perf_event_paranoid"));
	assert_non_null(strstr(bench_figure(&bench, "branch_miss_rate")->reason, "was zero"));

	stat_result_clear(&bench.result);
	g_ptr_array_add(parts, stat_part_new(&bench.plan, STAT_PLACE(STAT_SCOPE_TOTAL)));
	stat_count_add(((struct stat_part *)parts->pdata[0])->counts, 0, 100, 0);
	stat_result_add(&bench.result, parts);
	assert_true(isnan(bench_figure(&bench, "branch_misses")->value));
	assert_non_null(strstr(bench_figure(&bench, "branch_misses")->reason, "no turn"));

	/* One CPU counted half of the time, one all of it, and the one above never. */
	stat_result_clear(&bench.result);
	stat_count_add(((struct stat_part *)parts->pdata[0])->counts, 5, 100, 50);
	stat_count_add(((struct stat_part *)parts->pdata[0])->counts, 30, 100, 100);
	stat_result_add(&bench.result, parts);
	assert_value(&bench, "branch_misses", 60);
	assert_float_equal(bench_figure(&bench, "branch_misses")->counted, 0.5, 1e-6);
	bench_end(&bench);
}

static void test_events_that_a_hypervisor_filters_give_no_bottleneck(void **state)
{
	g_autoptr(GArray) notes = NULL;
	struct bench bench;

	bench_plan(&bench, (struct stat_caps){ ZEN_PMU(4), 6, .id.hypervisor = true }, "topdown2");
	run(&bench,
	    BUT({ "cycles", 1000 }, { "frontend_empty_slots", 600 },
		{ "backend_stalled_slots", 3300 }, { "dispatched_ops", 2100 }, { "ops", 1200 }),
	    0);
	assert_value(&bench, "backend_bound", 55);
	assert_true(isnan(bench_figure(&bench, "backend_bound_memory")->value));
	assert_true(isnan(bench_figure(&bench, "backend_bound_core")->value));
	assert_true(isnan(bench_figure(&bench, "bad_speculation_restarts")->value));
	assert_string_equal(stat_bottleneck_of(&bench.result).kind, "backend");
	notes = stat_result_notes(&bench.result);
	assert_non_null(strstr(note_at(notes, 0)->text, "microcode_ops"));
	assert_null(strstr(note_at(notes, 0)->text, "dispatched_ops"));
	bench_end(&bench);
}

static void test_repeats_give_mean_and_spread(void **state)
{
	const struct stat_figure *ipc;
	struct bench bench;

	bench_plan(&bench, ZEN(3, 6), "ipc");
	for (int i = 0; i <= 3; i++)
		run(&bench, BUT({ "cycles", i ? 1000 : 0 }, { "instructions", 200 * i }), 0);
	ipc = bench_figure(&bench, "ipc");
	assert_value(&bench, "ipc", 0.4);
	assert_int_equal(ipc->runs, 3);
	assert_float_equal(stat_figure_stddev(ipc), 0.2, 1e-6);
	assert_float_equal(ipc->most - ipc->least, 0.4, 1e-6);
	assert_true(stat_figure_flagged(ipc, stat_plan_term(&bench.plan, "ipc")));
	bench_end(&bench);
}

static void test_spellings_are_perfs(void **state)
{
	static const struct {
		const char *text;
		struct zibs_perf_code code;
	} cases[] = {
		{ "cpu-cycles:u", { PERF_TYPE_RAW, ZIBS_EXCLUDE_KERNEL, { 0x76 } } },
		{ "EX_RET_BRN_MISP:kH",
		  { PERF_TYPE_RAW, ZIBS_EXCLUDE_USER | ZIBS_EXCLUDE_GUEST, { 0xc3 } } },
		{ "instructions:uk", { PERF_TYPE_RAW, 0, { 0xc0 } } },
		{ "r0cb", { PERF_TYPE_RAW, 0, { 0xcb } } },
		{ "r100001EA0", { PERF_TYPE_RAW, 0, { 0x100001ea0 } } },
		{ "cpu/event=0x1a0, umask=1,cmask=6/k",
		  { PERF_TYPE_RAW, ZIBS_EXCLUDE_USER, { 0x1060001a0 } } },
		{ "cpu/ex_ret_instr,cmask=2,inv,edge/", { PERF_TYPE_RAW, 0, { 0x28400c0 } } },
		{ "cache-misses", { PERF_TYPE_HARDWARE, 0, { PERF_COUNT_HW_CACHE_MISSES } } },
		{ "dTLB-store-misses", { PERF_TYPE_HW_CACHE, 0, { 0x10103 } } },
		{ "faults", { PERF_TYPE_SOFTWARE, 0, { PERF_COUNT_SW_PAGE_FAULTS } } },
	};
	static const char *const mistakes[] = { "cycles:p",
						"cpu/umask=0x100/",
						"cpu/event=c0/",
						"cpu/event=1",
						"cpu//",
						"l3_misses:u",
						"" };
	struct stat_event event;

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		assert_int_equal(stat_event_parse(&ZEN(4, 6), cases[i].text, &event, NULL), 0);
		assert_memory_equal(&event.code, &cases[i].code, sizeof(event.code));
	}
	for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++)
		assert_int_equal(stat_event_parse(&ZEN(4, 6), mistakes[i], &event, NULL), -EINVAL);
	assert_int_equal(stat_event_parse(&ZEN(4, 6), "race", &event, NULL), -ENOENT);
	assert_int_equal(stat_event_parse(&ZEN(3, 6), "sibling_slots", &event, NULL), -EOPNOTSUPP);
}

static void test_a_formula_too_large_for_the_counters_says_so(void **state)
{
	const char *text =
		"event far = cpu/event=0x43,umask=0x40/\nsum = cycles + ops + far:u + flop\n";
	struct bench bench;

	for (unsigned int counters = 4; counters <= 5; counters++) {
		bench_begin(&bench, ZEN(4, counters));
		assert_int_equal(stat_catalog_parse(&bench.catalog, "", text, strlen(text), NULL),
				 0);
		assert_int_equal(stat_plan_add_metrics(&bench.plan, "custom", NULL), 0);
		stat_plan_finish(&bench.plan);
		assert_int_equal(bench.plan.split, counters == 4);
		assert_groups_fit(&bench);
		run(&bench, BUT({ "cycles", 1 }, { "ops", 20 }, { "far:u", 300 }, { "flop", 4000 }),
		    0);
		assert_value(&bench, "sum", 4321);
		bench_end(&bench);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_topdown_is_right_however_the_turns_differ),
		cmocka_unit_test(test_every_metric_is_in_a_group_and_fits_beside_the_watchdog),
		cmocka_unit_test(test_each_generation_has_its_groups),
		cmocka_unit_test(test_the_plain_run_takes_few_turns),
		cmocka_unit_test(test_bottlenecks),
		cmocka_unit_test(test_zen3_refuses_misses_in_flight_with_the_reason),
		cmocka_unit_test(test_other_cpus_get_ratios_from_generic_events),
		cmocka_unit_test(test_what_is_not_measured_is_not_zero),
		cmocka_unit_test(test_events_that_a_hypervisor_filters_give_no_bottleneck),
		cmocka_unit_test(test_repeats_give_mean_and_spread),
		cmocka_unit_test(test_spellings_are_perfs),
		cmocka_unit_test(test_a_formula_too_large_for_the_counters_says_so),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
