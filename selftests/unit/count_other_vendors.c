// SPDX-License-Identifier: GPL-2.0-or-later
/* Intel's and Arm's PMUs: encodings against their makers' tables, groups, and top-down. */
#include <json.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include "support/outside.h"
#include "support/perf_tables.h"
#include "support/stat_bench.h"

#define SLOTS 0x400

#define for_each_pmu(pmu, table) for (const struct zibs_pmu *(pmu) = (table); (pmu)->name; (pmu)++)
#define for_each_event(event, pmu)                                                            \
	for (const struct zibs_core_event *(event) = (pmu)->events; (event)->name; (event)++) \
		if (zibs_pmu_event(pmu, (event)->name) == (event))

/* Adds a file's events to @table, by their names in lower case. */
static void read_table(GHashTable *table, const char *file, const char *list_key,
		       const char *name_key)
{
	g_autofree char *path = outside_data_path(file);
	struct json_object *root = json_object_from_file(path);
	struct json_object *list = json_object_object_get(root, list_key);

	for (size_t i = 0; i < json_object_array_length(list); i++) {
		struct json_object *entry = json_object_array_get_idx(list, i);
		const char *name = json_object_get_string(json_object_object_get(entry, name_key));

		if (name)
			g_hash_table_replace(table, g_ascii_strdown(name, -1),
					     json_object_get(entry));
	}
	json_object_put(root);
}

static GHashTable *new_table(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (void *)json_object_put);
}

static GHashTable *intel_table(const struct zibs_pmu *pmu)
{
	static const char *const kinds[] = { "core", "uncore", "uncore_experimental" };
	GHashTable *table = new_table();

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		read_table(table, intern_printf("intel-perfmon/%s_%s.json", pmu->name, kinds[i]),
			   "Events", "EventName");
	return table;
}

static uint64_t intel_config(struct json_object *entry)
{
	return perf_tables_number(entry, "EventCode") | perf_tables_number(entry, "UMask") << 8 |
	       perf_tables_number(entry, "EdgeDetect") << 18 |
	       perf_tables_number(entry, "AnyThread") << 21 |
	       perf_tables_number(entry, "Invert") << 23 |
	       perf_tables_number(entry, "CounterMask") << 24;
}

/* Intel has no name for it, so its mask must be made of those of events that Intel does name. */
static void check_by_parts(GHashTable *table, const struct zibs_core_event *event)
{
	uint64_t covered = 0;
	bool found = false;
	GHashTableIter iterator;
	void *entry;

	g_hash_table_iter_init(&iterator, table);
	while (g_hash_table_iter_next(&iterator, NULL, &entry)) {
		uint64_t mask = perf_tables_number(entry, "UMask");

		if (json_object_object_get(entry, "Unit") || (mask & ~event->mask) ||
		    perf_tables_number(entry, "EventCode") != event->number)
			continue;
		covered |= mask;
		found = true;
	}
	if (!found || covered != event->mask)
		fail_msg("%s has a mask that Intel does not explain", event->name);
}

static void check_intel_event(GHashTable *table, const struct zibs_pmu *pmu,
			      const struct zibs_core_event *event)
{
	const char *names = event->perf_names ?: "";
	struct json_object *entry =
		g_hash_table_lookup(table, strchr(names, ' ') ? strchr(names, ' ') + 1 : names);
	const char *counters = json_object_get_string(json_object_object_get(entry, "Counter"));

	/* The shares of the slots have numbers that Linux made up. */
	if (pmu->leader_of(pmu->encode(event)))
		return;
	if (!strchr(names, '.')) {
		check_by_parts(table, event);
		return;
	}
	if (!entry || intel_config(entry) != pmu->encode(event))
		fail_msg("%s of %s is not Intel's %s", event->name, pmu->name, names);
	if (pmu->counters == 8 && !strcmp(counters, "0,1,2,3"))
		assert_int_equal(pmu->counters_taken(pmu->encode(event)), 2);
}

static void intel_core_encodings_are_intels(void **state)
{
	for_each_pmu(pmu, zibs_intel_pmus)
	{
		g_autoptr(GHashTable) table = intel_table(pmu);

		for_each_event(event, pmu) check_intel_event(table, pmu, event);
	}
}

/* The first of Intel's names that a generation has is taken. */
static const char *const uncore_names[][5] = {
	{ "imc_reads", "m_cas_count_sch0.rd", "m_cas_count.rd" },
	{ "imc_writes", "m_cas_count_sch0.wr", "m_cas_count.wr" },
	{ "imc_second_reads", "m_cas_count_sch1.rd" },
	{ "imc_second_writes", "m_cas_count_sch1.wr" },
	{ "local_reads", "cha_requests.reads_local" },
	{ "remote_reads", "cha_requests.reads_remote" },
	{ "local_writes", "cha_requests.writes_local" },
	{ "remote_writes", "cha_requests.writes_remote" },
	{ "directory_snoops", "cha_dir_lookup.snp" },
	{ "directory_clean_lookups", "cha_dir_lookup.no_snp" },
	{ "directory_home_updates", "cha_dir_update.ha" },
	{ "directory_queue_updates", "cha_dir_update.tor" },
	{ "mesh_cycles", "cha_clockticks" },
	{ "mesh_distress_cycles", "cha_fast_asserted.vert", "cha_distress_asserted.vert",
	  "cha_distress_asserted.dpt_any", "cha_distress_asserted.dpt_nonlocal" },
	{ "link_flits_sent", "upi_txl_flits.all_data" },
	{ "link_flits_received", "upi_rxl_flits.all_data" },
	{ "power_unit_cycles", "p_clockticks" },
	{ "c0_core_cycles", "p_power_state_occupancy_cores_c0",
	  "p_power_state_occupancy.cores_c0" },
	{ "c6_core_cycles", "p_power_state_occupancy_cores_c6",
	  "p_power_state_occupancy.cores_c6" },
};

static void intel_uncore_encodings_are_intels(void **state)
{
	for_each_pmu(pmu, zibs_intel_pmus)
	{
		g_autoptr(GHashTable) table = intel_table(pmu);

		for (size_t i = 0; i < G_N_ELEMENTS(uncore_names); i++) {
			const char *const *names = uncore_names[i];
			const char *ours = zibs_pmu_row_find(pmu, pmu->machine_events, *names);
			struct json_object *entry = NULL;

			for (size_t j = 1; !entry && j < G_N_ELEMENTS(*uncore_names); j++)
				entry = g_hash_table_lookup(
					table, intern_printf("unc_%s", names[j] ?: ""));
			if (ours && (!entry || strtoull(strchr(ours, '=') + 1, NULL, 0) !=
						       intel_config(entry)))
				fail_msg("%s of %s is not Intel's", *names, pmu->name);
		}
	}
}

static const struct zibs_core_event *any_row(const struct zibs_pmu *pmu, const char *perf_name)
{
	for (const struct zibs_core_event *event = pmu->events; event->name; event++) {
		if (!strcmp(event->perf_names, perf_name))
			return event;
	}
	return NULL;
}

/* A core has just those of our events that Arm lists for it. */
static void arm_encodings_are_arms(void **state)
{
	for_each_pmu(pmu, zibs_arm_pmus)
	{
		g_autoptr(GHashTable) table = new_table();
		GHashTableIter iterator;
		void *name, *entry;
		size_t count = 0;

		if (!pmu->parts[0])
			continue;
		read_table(table, intern_printf("arm-pmu-events/%.11s.json", pmu->name), "events",
			   "name");
		g_hash_table_iter_init(&iterator, table);
		while (g_hash_table_iter_next(&iterator, &name, &entry)) {
			if (!any_row(pmu, name))
				continue;
			assert_non_null(zibs_pmu_event(pmu, name));
			assert_int_equal(pmu->encode(zibs_pmu_event(pmu, name)),
					 perf_tables_number(entry, "code"));
			count++;
		}
		for_each_event(event, pmu) count--;
		assert_int_equal(count, 0);
	}
}

static const char *pmu_for(const char *vendor, uint32_t family, uint32_t model, uint32_t stepping)
{
	struct zibs_cpu cpu = { .id = { .family = family, .model = model, .stepping = stepping } };

	g_strlcpy(cpu.id.vendor, vendor, sizeof(cpu.id.vendor));
	return zibs_pmu_of(&cpu)->name;
}

static void cores_are_told_apart(void **state)
{
	assert_string_equal(pmu_for("GenuineIntel", 6, 0x55, 4), "skylakex");
	assert_string_equal(pmu_for("GenuineIntel", 6, 0x55, 7), "cascadelakex");
	assert_string_equal(pmu_for("GenuineIntel", 6, 0x6c, 1), "icelakex");
	assert_string_equal(pmu_for("GenuineIntel", 6, 0x97, 2), "other");
	assert_string_equal(pmu_for("CentaurHauls", 6, 0x8f, 0), "other");
	assert_string_equal(pmu_for("", 0x41, 0xd0c, 0x31), "neoverse-n1");
	assert_string_equal(pmu_for("", 0x41, 0xd49, 2), "neoverse-n2-r0p2");
	assert_string_equal(pmu_for("", 0x6d, 0xd49, 0), "neoverse-n2-r0p2");
	assert_string_equal(pmu_for("", 0x41, 0xd49, 3), "neoverse-n2");
	assert_string_equal(pmu_for("", 0xc0, 0xac3, 0), "pmuv3");
}

static double one_of_each(const struct stat_plan *plan, const struct stat_event *event,
			  const void *arg)
{
	return 1e6;
}

static void neoverse_gives_its_38_ratios_in_one_run(void **state)
{
	const char *ratios =
		"l1i_mpki itlb_walk_pki l2_mpki branch_mpki dtlb_walk_pki l1d_mpki l3_mpki "
		"dtlb_miss_rate dtlb_read_miss_rate dtlb_write_miss_rate l2_tlb_miss_rate "
		"l2_tlb_read_miss_rate l2_tlb_write_miss_rate itlb_miss_rate l1d_miss_rate "
		"l1d_read_miss_rate l1d_write_miss_rate l1i_miss_rate l2_miss_rate "
		"l1d_outer_fill_share frontend_stall_rate backend_stall_rate speculated_ipc ipc "
		"scalar_fp_share dmb_share integer_share isb_share crypto_share branch_share "
		"simd_share direct_branch_share store_share return_share dsb_share load_share "
		"indirect_branch_share exception_pki";
	g_auto(GStrv) names = g_strsplit(ratios, " ", 0);

	assert_int_equal(g_strv_length(names), 38);
	for_each_pmu(pmu, zibs_arm_pmus)
	{
		struct bench bench;

		if (!pmu->parts[0] || !strcmp(pmu->name, "neoverse-n3"))
			continue;
		bench_plan(&bench, (struct stat_caps){ pmu, 6 }, "all");
		/* The program's pace differs in each turn, which only a ratio of one group
		 * survives. */
		bench_run(&bench, one_of_each, NULL, 0.1);
		for (char **name = names; *name; name++) {
			double value = bench_figure(&bench, *name)->value;

			assert_float_equal(log10(value), round(log10(value)), 1e-6);
		}
		bench_end(&bench);
	}
}

static void expect_acceptable(const struct zibs_pmu *pmu, const struct stat_group *group)
{
	unsigned int low = 0, general = 0;

	for (size_t i = 0; i < group->count; i++) {
		uint64_t config = group->events[i]->code.config[0];

		if (pmu->leader_of(config))
			assert_int_equal(group->events[0]->code.config[0], SLOTS);
		low += pmu->counters_taken(config) == 2;
		general += pmu->counters_taken(config) > 0;
	}
	assert_true(low <= 4 && general <= pmu->counters && group->count <= ZIBS_GROUP_EVENTS_MAX);
}

static void every_group_is_one_that_linux_accepts_on_a_xeon(void **state)
{
	for_each_pmu(pmu, zibs_intel_pmus)
	{
		for (unsigned int counters = 2; counters <= pmu->counters; counters++) {
			struct bench bench;

			bench_begin(&bench, (struct stat_caps){ pmu, counters });
			assert_int_equal(stat_plan_add_metrics(&bench.plan, "all", NULL), 0);
			stat_plan_add_events(&bench.plan, "{topdown-retiring,branches,ops,returns}",
					     NULL);
			stat_plan_finish(&bench.plan);
			for (size_t i = 0; i < bench.plan.core_groups; i++)
				expect_acceptable(pmu, stat_plan_group(&bench.plan, i));
			bench_end(&bench);
		}
	}
}

/* NAME=COUNT, with blanks between and around. The others count 1. */
static double count_from(const struct stat_plan *plan, const struct stat_event *event,
			 const void *counts)
{
	const struct zibs_pmu *pmu = plan->catalog->caps->pmu;

	for_each_event(row, pmu)
	{
		const char *at = strstr(counts, intern_printf(" %s=", row->name));

		if (at && pmu->encode(row) == event->code.config[0])
			return g_ascii_strtod(strchr(at, '=') + 1, NULL);
	}
	return 1;
}

#define XEON_SLOTS                                                                     \
	" slots=6000 topdown_retiring=2400 topdown_bad_spec=600 topdown_fe_bound=1200" \
	" topdown_be_bound=1800 dropped_slots=60 recoveries=6 branch_misses=3 pipeline_restarts=1"
#define XEON_STALLS                                                                  \
	" load_stall_cycles=200 store_queue_stall_cycles=100 cycles_executing_0=360" \
	" cycles_executing_1=100 cycles_executing_2=100"
#define NEOVERSE \
	" cycles=1000 ops=900 dispatched_ops=1000 speculated_branch_misses=10 recovery_cycles=40"

/* The shares were worked out from Intel's and Arm's own formulas, which are arranged differently.
 */
static void top_down_is_its_makers(void **state)
{
	static const char *const names[] = { "frontend_bound",
					     "backend_bound",
					     "bad_speculation",
					     "retiring",
					     "backend_bound_memory",
					     "frontend_bound_latency",
					     "bad_speculation_mispredicts",
					     "retiring_heavy" };
	static const struct {
		const char *pmu, *counts;
		double shares[G_N_ELEMENTS(names)];
	} cases[] = {
		{ "skylakex",
		  " cycles=1000 crystal_ticks=50 crystal_ticks_alone=50 frontend_empty_slots=800"
		  " ops=1600 dispatched_ops=1800 recovery_cycles=50 frontend_stall_cycles=100"
		  " branch_misses=3 pipeline_restarts=1 fused_ops=100 instructions=1500" XEON_STALLS,
		  { 20, 30, 10, 40, 15, 10, 7.5, 5 } },
		/* With a busy sibling, a thread has two slots of each cycle. */
		{ "cascadelakex",
		  " cycles=2000 crystal_ticks=50 crystal_ticks_alone=0 frontend_empty_slots=800"
		  " ops=1600 dispatched_ops=1800 recovery_cycles=50",
		  { 20, 30, 10, 40 } },
		{ "icelakex",
		  XEON_SLOTS XEON_STALLS
		  " frontend_stall_cycles=132 sequencer_ops=150 dispatched_ops=3000"
		  " first_decoder_ops=300 first_decoder_cycles=200 decoder_ops=1000",
		  { 19, 30.5, 10.5, 40, 15.25, 10, 7.875, 6 } },
		{ "graniterapids",
		  XEON_SLOTS
		  " topdown_mem_bound=1200 topdown_fetch_lat=660 topdown_br_mispredict=480"
		  " topdown_heavy_ops=300",
		  { 19, 30, 11, 40, 20, 10, 8, 5 } },
		{ "neoverse-v1",
		  NEOVERSE
		  " stalled_slots=4000 frontend_empty_slots=1600 backend_stalled_slots=2400",
		  { 16, 30, 9, 45 } },
		{ "neoverse-v2",
		  NEOVERSE
		  " stalled_slots=4000 frontend_empty_slots=1600 backend_stalled_slots=2400",
		  { 19, 27, 9, 45 } },
		{ "neoverse-n2-r0p2",
		  NEOVERSE
		  " stalled_slots=3500 frontend_empty_slots=2000 backend_stalled_slots=1500",
		  { 19, 27, 9, 45 } },
		{ "neoverse-v3",
		  NEOVERSE
		  " stalled_slots=5000 frontend_empty_slots=2000 backend_stalled_slots=3000"
		  " backend_stall_cycles=200 memory_stall_cycles=150",
		  { 16, 30, 9, 45, 22.5 } },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		const struct zibs_pmu *pmu = zibs_pmu_named(cases[i].pmu);
		struct bench bench;

		bench_plan(&bench, (struct stat_caps){ pmu, pmu->counters ?: 6 }, "topdown2");
		bench_run(&bench, count_from, cases[i].counts, 0);
		for (size_t j = 0; j < G_N_ELEMENTS(names) && cases[i].shares[j]; j++)
			assert_float_equal(bench_figure(&bench, names[j])->value,
					   cases[i].shares[j], 1e-3);
		bench_end(&bench);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(intel_core_encodings_are_intels),
		cmocka_unit_test(intel_uncore_encodings_are_intels),
		cmocka_unit_test(arm_encodings_are_arms),
		cmocka_unit_test(cores_are_told_apart),
		cmocka_unit_test(neoverse_gives_its_38_ratios_in_one_run),
		cmocka_unit_test(every_group_is_one_that_linux_accepts_on_a_xeon),
		cmocka_unit_test(top_down_is_its_makers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
