// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The formulas and verdicts of `zibs stat`, on counts that others published from a Ryzen 7940HS
 * (Zen 4) and a Ryzen 9700X (Zen 5). Each ran a compiler, once for each event.
 */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include "counters/stat/bottleneck.h"
#include "lib/count/events.h"
#include "lib/count/formula.h"
#include "support/outside.h"
#include "support/perf_tables.h"
#include "support/stat_bench.h"

#define MASK_BITS 0xff00
#define CMASK_SHIFT 24

struct count {
	uint64_t config;
	double value;
};

/* @columns are an event's code, its mask, its counter mask if @has_cmask, and its count. */
static struct count parse_count(char **columns, bool has_cmask)
{
	uint64_t cmask = has_cmask ? strtoul(columns[2], NULL, 0) : 0;

	return (struct count){
		zibs_event_select(strtoul(columns[0], NULL, 0), strtoul(columns[1], NULL, 0)) |
			cmask << CMASK_SHIFT,
		g_ascii_strtod(columns[2 + has_cmask], NULL),
	};
}

static GArray *read_counts(unsigned int zen)
{
	g_auto(GStrv) lines = outside_data_lines(zen == 4 ? "silicon/zen4-core-counts.tsv" :
							    "silicon/zen5-core-counts.tsv");
	GArray *counts = g_array_new(FALSE, FALSE, sizeof(struct count));

	for (char **line = lines + 1; *line; line++) {
		g_auto(GStrv) row = g_strsplit(*line, "\t", 0);
		struct count count = parse_count(row + 1, false);

		g_array_append_val(counts, count);
	}
	return counts;
}

static double first_count(const GArray *counts, uint64_t config)
{
	for (guint i = 0; i < counts->len; i++) {
		if (g_array_index(counts, struct count, i).config == config)
			return g_array_index(counts, struct count, i).value;
	}
	return NAN;
}

/* A mask that was not published whole is the sum of those of its bits that were. */
static double count_of(const GArray *counts, uint64_t config)
{
	double whole = first_count(counts, config), sum = NAN;

	for (uint64_t bit = 1 << 8; isnan(whole) && bit & MASK_BITS; bit <<= 1) {
		double part = first_count(counts, (config & ~(uint64_t)MASK_BITS) | bit);

		if ((config & bit) && !isnan(part))
			sum = isnan(sum) ? part : sum + part;
	}
	return isnan(whole) ? sum : whole;
}

/* The runs' lengths were not published, so each is taken to be a second on a CPU. */
static double published_count(const struct stat_plan *plan, const struct stat_event *event,
			      const void *counts)
{
	if (!strcmp(event->unit, "ns"))
		return 1e9;
	if (event->source != STAT_SOURCE_CORE || event->code.exclude)
		return NAN;
	return count_of(counts, event->code.config[0]);
}

static void assert_close(const char *name, double ours, double theirs, double most_error)
{
	if (!(fabs(ours - theirs) <= most_error))
		fail_msg("%s is %.9g, not %.9g", name, ours, theirs);
}

/* What `perf stat -M` printed on the Zen 5, in our names. It gave six decimals. */
static const char *const printed_as[][2] = {
	{ "frontend_bound_by_latency", "frontend_bound_latency" },
	{ "frontend_bound_by_bandwidth", "frontend_bound_bandwidth" },
	{ "bad_speculation_from_mispredicts", "bad_speculation_mispredicts" },
	{ "bad_speculation_from_pipeline_restarts", "bad_speculation_restarts" },
	{ "backend_bound_by_memory", "backend_bound_memory" },
	{ "backend_bound_by_cpu", "backend_bound_core" },
	{ "retiring_from_fastpath", "retiring_fastpath" },
	{ "retiring_from_microcode", "retiring_microcode" },
	{ "insn_per_cycle", "ipc" },
	{ "branch_misprediction_rate", "branch_miss_rate / 100" },
	{ "ic_fetch_miss_ratio", "l1i_miss_rate" },
	{ "op_cache_fetch_miss_ratio", "op_cache_miss_rate" },
	{ "all_l2_cache_accesses_pti", "l2_prefetch_pki + 1000 * r0f160 / instructions" },
	{ "all_l2_cache_misses_pti",
	  "l2_mpki + l2_prefetch_pki - 1000 * l2_prefetch_l2_hits / instructions" },
	{ "l1_dtlb_misses_pti", "dtlb_mpki" },
};

static void check_printed(const char *name, double printed, const GArray *counts)
{
	g_autofree char *text = NULL;
	const char *formula = name;
	struct bench bench;

	for (size_t i = 0; i < G_N_ELEMENTS(printed_as); i++) {
		if (!strcmp(name, printed_as[i][0]))
			formula = printed_as[i][1];
	}
	text = g_strdup_printf("ours = %s\n", formula);
	bench_begin(&bench, ZEN(5, 6));
	assert_int_equal(stat_catalog_parse(&bench.catalog, "", text, strlen(text), NULL), 0);
	assert_int_equal(stat_plan_add_metrics(&bench.plan, "ours", NULL), 0);
	stat_plan_finish(&bench.plan);
	bench_run(&bench, published_count, counts, 0);
	assert_close(name, bench_figure(&bench, "ours")->value, printed, 1e-6);
	bench_end(&bench);
}

/* A metric's own run comes first. An event that only our formula names cancels out of it. */
static void test_metrics_are_what_perf_printed(void **state)
{
	g_auto(GStrv) lines = outside_data_lines("silicon/zen5-metrics.tsv");
	g_autoptr(GArray) counts = read_counts(5);
	unsigned int checked = 0;

	for (char **line = lines + 1; *line; line++) {
		g_auto(GStrv) row = g_strsplit(*line, "\t", 0);
		struct count count = parse_count(row + 4, true);

		g_array_prepend_val(counts, count);
		if (line[1] && !strncmp(line[0], line[1], strlen(row[0]) + 1))
			continue;
		check_printed(row[0], g_ascii_strtod(row[1], NULL), counts);
		checked++;
	}
	assert_int_equal(checked, 20);
}

#define PKI(events) "1000 * (" events ") / ex_ret_instr"
#define PERCENT(part, whole) "100 * (" part ") / (" whole ")"
#define OF_CYCLES(events) PERCENT(events, "ls_not_halted_cyc")
#define LOADS "ls_dispatch.ld_dispatch + ls_dispatch.ld_st_dispatch"
#define ACCESSES LOADS " + ls_dispatch.store_dispatch"
#define DEMAND "ls_dmnd_fills_from_sys."
#define DEMAND_DRAM DEMAND "dram_io_near + " DEMAND "dram_io_far"
#define WALKS "ls_l1_d_tlb_miss.all_l2_miss"
#define ITLB_MISSES "bp_l1_tlb_miss_l2_tlb_hit + bp_l1_tlb_miss_l2_tlb_miss.all"
#define WIDTH(bits) \
	PERCENT("fp_ops_retired_by_width." bits "_uops_retired", "fp_ops_retired_by_width.all")
/* Zen 4's tables name each of the L2's prefetchers, and have no name for the five together. */
#define L2_PREFETCHERS(event)                                                           \
	"(" event ".l2_stream + " event ".l2_next_line + " event ".l2_up_down + " event \
	".l2_burst + " event ".l2_stride)"
#define L2_PREFETCHES4                 \
	L2_PREFETCHERS("l2_pf_hit_l2") \
	" + " L2_PREFETCHERS("l2_pf_miss_l2_hit_l3") " + " L2_PREFETCHERS("l2_pf_miss_l2_l3")
#define L2_PREFETCHES5 \
	"l2_pf_hit_l2.l2_hwpf + l2_pf_miss_l2_hit_l3.l2_hwpf + l2_pf_miss_l2_l3.l2_hwpf"
#define DRAM_LINES4 "(ls_any_fills_from_sys.dram_io_all + " L2_PREFETCHERS("l2_pf_miss_l2_l3") ")"
#define DRAM_LINES5 "(l2_fill_rsp_src.dram_io_near + l2_fill_rsp_src.dram_io_far)"

/*
 * Each of our metrics in the names of perf's tables: by perf's own metric where it has one, else by
 * other events that count the same thing, else by the same events. Those of other runs differ a
 * little, by at most @percent.
 */
static const struct oracle {
	const char *metric;
	const char *formula;
	const char *zen5; /* if it differs */
	double percent;
} oracles[] = {
	{ "ipc", .formula = "ex_ret_instr / ls_not_halted_cyc" },
	{ "cpi", .formula = "ls_not_halted_cyc / ex_ret_instr" },
	{ "ops_per_cycle", .formula = "macro_ops_retired / ls_not_halted_cyc" },
	{ "ops_per_instruction", .formula = "macro_ops_retired / ex_ret_instr" },
	{ "dispatched_ops_per_cycle", .formula = "macro_ops_dispatched / ls_not_halted_cyc" },
	{ "frontend_bound", .formula = "100 * frontend_bound" },
	{ "backend_bound", .formula = "100 * backend_bound" },
	{ "smt_contention", .formula = "100 * smt_contention" },
	{ "bad_speculation", .formula = "100 * bad_speculation" },
	{ "retiring", .formula = "100 * retiring" },
	{ "retire_utilization", .formula = "100 * retiring" },
	/* In the Zen 5's separate runs, more cycles waited for a load than waited at all. */
	{ "backend_bound_memory", .formula = "100 * backend_bound_memory",
	  "100 * min(backend_bound_by_memory, backend_bound)" },
	{ "backend_bound_core", .formula = "100 * backend_bound_cpu",
	  "100 * max(backend_bound_by_cpu, 0)" },
	{ "bad_speculation_mispredicts", .formula = "100 * bad_speculation_mispredicts",
	  "100 * bad_speculation_from_mispredicts" },
	{ "bad_speculation_restarts", .formula = "100 * bad_speculation_pipeline_restarts",
	  "100 * bad_speculation_from_pipeline_restarts" },
	{ "retiring_microcode", .formula = "100 * retiring_microcode",
	  "100 * retiring_from_microcode" },
	{ "retiring_fastpath", .formula = "100 * retiring_fastpath",
	  "100 * retiring_from_fastpath" },
	{ "wasted_op_share", .formula = PERCENT("bad_speculation", "bad_speculation + retiring") },
	{ "frontend_stall_rate", .formula = OF_CYCLES("de_op_queue_empty") },
	{ "backend_stall_rate", .formula = "100 * backend_bound" },
	{ "load_queue_stall_rate", .formula = OF_CYCLES("stalls1.load_queue_rsrc_stall") },
	{ "store_queue_stall_rate", .formula = OF_CYCLES("stalls1.store_queue_rsrc_stall") },
	{ "integer_register_stall_rate",
	  .formula = OF_CYCLES("stalls1.int_phy_reg_file_rsrc_stall") },
	{ "fp_scheduler_stall_rate", .formula = OF_CYCLES("stalls1.fp_sch_rsrc_stall") },
	{ "retire_queue_stall_rate", .formula = OF_CYCLES("stalls2.retire_token_stall"),
	  OF_CYCLES("stalls2.retq") },

	{ "load_pki", .formula = PKI(LOADS) },
	{ "store_pki", .formula = PKI("ls_dispatch.store_dispatch + ls_dispatch.ld_st_dispatch") },
	{ "branch_pki", .formula = PKI("ex_ret_brn") },
	{ "conditional_branch_pki", .formula = PKI("ex_ret_cond") },
	{ "indirect_branch_pki", .formula = PKI("ex_ret_ind_brch_instr") },
	{ "return_pki", .formula = PKI("ex_ret_near_ret") },
	{ "fp_op_pki", .formula = PKI("fp_ops_retired_by_width.all") },
	{ "microcode_op_pki", .formula = PKI("ex_ret_ucode_ops") },
	{ "branch_mpki",
	  .formula = PKI(
		  "ex_ret_msprd_brnch_instr_dir_msmtch + ex_ret_brn_ind_misp + ex_ret_near_ret_mispred"),
	  .percent = 1 },
	{ "branch_miss_rate", .formula = "100 * branch_misprediction_ratio",
	  "100 * branch_misprediction_rate" },
	{ "taken_branch_share", .formula = PERCENT("ex_ret_brn_tkn", "ex_ret_brn") },
	{ "conditional_branch_miss_rate",
	  .formula = PERCENT("ex_ret_brn_misp - ex_ret_brn_ind_misp - ex_ret_near_ret_mispred",
			     "ex_ret_cond"),
	  .percent = 1 },
	{ "indirect_branch_miss_rate",
	  .formula = PERCENT("ex_ret_brn_ind_misp", "ex_ret_ind_brch_instr") },
	{ "indirect_branch_mpki", .formula = PKI("ex_ret_brn_ind_misp") },
	{ "return_miss_rate", .formula = PERCENT("ex_ret_near_ret_mispred", "ex_ret_near_ret") },

	{ "l1d_mpki", .formula = PKI("ls_any_fills_from_sys.all"), .percent = 1 },
	{ "l1d_miss_rate", .formula = PERCENT("ls_any_fills_from_sys.all", ACCESSES),
	  .percent = 3 },
	{ "l1d_mean_misses_in_flight", .formula = "ls_alloc_mab_count / ls_not_halted_cyc" },
	{ "l1i_mpki", .formula = PKI("l2_cache_req_stat.ic_access_in_l2"), .percent = 1 },
	{ "l1i_miss_rate", .formula = "100 * ic_fetch_miss_ratio" },
	{ "l2_mpki", .formula = PKI("l2_cache_req_stat.all - l2_cache_req_stat.ic_dc_hit_in_l2"),
	  .percent = 8 },
	{ "l2_miss_rate",
	  .formula = PERCENT("l2_cache_req_stat.ic_dc_miss_in_l2", "l2_cache_req_stat.all"),
	  .percent = 3 },
	{ "l2_code_mpki", .formula = PKI("l2_cache_misses_from_l1_ic_miss"),
	  "1000 * l2_cache_misses_from_l1_ic_miss_pti" },
	{ "l2_data_mpki", .formula = PKI("l2_cache_misses_from_l1_dc_miss"),
	  "1000 * l2_cache_misses_from_l1_dc_miss_pti" },
	{ "l3_mpki", .formula = PKI(DEMAND_DRAM) },
	{ "l3_demand_miss_rate",
	  .formula = PERCENT(DEMAND_DRAM, DEMAND_DRAM " + " DEMAND "local_ccx") },
	{ "l2_fill_pki", .formula = PKI(DEMAND "local_l2") },
	{ "l3_fill_pki", .formula = PKI(DEMAND "local_ccx") },
	{ "other_ccx_fill_pki", .formula = PKI(DEMAND "near_cache + " DEMAND "far_cache") },
	{ "dram_fill_pki", .formula = PKI(DEMAND_DRAM), .percent = 3 },
	{ "remote_fill_pki", .formula = PKI(DEMAND "far_cache + " DEMAND "dram_io_far") },
	/* Zen 5 has an event for all that the L2 takes from DRAM. */
	{ "dram_fill_gb_s", .formula = "64 * " DRAM_LINES4 " / 1e9", "64 * " DRAM_LINES5 " / 1e9",
	  2 },
	{ "dram_read_pki", .formula = PKI(DRAM_LINES4), PKI(DRAM_LINES5), 2 },
	{ "op_cache_miss_rate", .formula = "100 * op_cache_fetch_miss_ratio" },
	{ "op_cache_mpki", .formula = PKI("op_cache_hit_miss.op_cache_miss") },
	{ "op_cache_op_share",
	  .formula = PERCENT("de_src_op_disp.op_cache", "macro_ops_dispatched") },

	{ "dtlb_mpki", .formula = PKI("l1_dtlb_misses"), "1000 * l1_dtlb_misses_pti" },
	{ "dtlb_miss_rate", .formula = PERCENT("ls_l1_d_tlb_miss.all", ACCESSES), .percent = 2 },
	{ "dtlb_l2_miss_rate", .formula = PERCENT(WALKS, "ls_l1_d_tlb_miss.all") },
	{ "dtlb_walk_pki", .formula = PKI("l2_dtlb_misses"), "1000 * l2_dtlb_misses_pti" },
	{ "dtlb_walk_4k_share",
	  .formula = PERCENT(
		  "ls_l1_d_tlb_miss.tlb_reload_4k_l2_miss + ls_l1_d_tlb_miss.tlb_reload_coalesced_page_miss",
		  WALKS) },
	{ "itlb_mpki", .formula = PKI("l1_itlb_misses"), "1000 * l1_itlb_misses_pti" },
	{ "itlb_miss_rate",
	  .formula = PERCENT(ITLB_MISSES, ITLB_MISSES " + bp_l1_tlb_fetch_hit.all") },
	{ "itlb_l2_miss_rate", .formula = PERCENT("bp_l1_tlb_miss_l2_tlb_miss.all", ITLB_MISSES) },
	{ "itlb_walk_pki", .formula = PKI("l2_itlb_misses"), "1000 * l2_itlb_misses_pti" },

	{ "sw_prefetch_pki", .formula = PKI("ls_pref_instr_disp.all") },
	{ "sw_prefetch_needless_share",
	  .formula = PERCENT("ls_inef_sw_pref.all", "ls_pref_instr_disp.all") },
	{ "sw_prefetch_dram_share",
	  .formula = PERCENT("ls_sw_pf_dc_fills.dram_io_near", "ls_pref_instr_disp.all"),
	  .percent = 1 },
	{ "hw_prefetch_pki",
	  .formula = PKI("ls_any_fills_from_sys.all - " DEMAND "all - ls_sw_pf_dc_fills.all"),
	  .percent = 1 },
	{ "hw_prefetch_coverage",
	  .formula = PERCENT("ls_hw_pf_dc_fills.all",
			     "ls_any_fills_from_sys.all - ls_sw_pf_dc_fills.all"),
	  .percent = 1 },
	{ "hw_prefetch_dram_share",
	  .formula = PERCENT("ls_hw_pf_dc_fills.dram_io_near", "ls_hw_pf_dc_fills.all"),
	  .percent = 4 },
	{ "l2_prefetch_pki", .formula = PKI(L2_PREFETCHES4), PKI(L2_PREFETCHES5) },
	{ "l2_prefetch_l3_miss_share",
	  .formula = PERCENT(L2_PREFETCHERS("l2_pf_miss_l2_l3"), L2_PREFETCHES4),
	  PERCENT("l2_pf_miss_l2_l3.l2_hwpf", L2_PREFETCHES5) },

	{ "forwarded_load_share", .formula = PERCENT("ls_stlf", LOADS) },
	{ "blocked_forward_pki", .formula = PKI("ls_bad_status2.stli_other") },
	{ "misaligned_pki", .formula = PKI("ls_misal_loads.ma64") },
	{ "bus_locks_per_second", .formula = "ls_locks.bus_lock" },
	{ "gflops", .formula = "fp_ret_sse_avx_ops.all / 1e9" },
	{ "flop_per_cycle", .formula = "fp_ret_sse_avx_ops.all / ls_not_halted_cyc" },
	{ "fma_flop_share",
	  .formula = PERCENT("fp_ret_sse_avx_ops.mac_flops", "fp_ret_sse_avx_ops.all") },
	{ "fp_scalar_share", .formula = WIDTH("scalar") },
	{ "fp_128_share", .formula = WIDTH("pack_128") },
	{ "fp_256_share", .formula = WIDTH("pack_256") },
	{ "fp_512_share", .formula = WIDTH("pack_512") },
};

struct perfs_view {
	unsigned int zen;
	GHashTable *events;
	GHashTable *metrics;
	const GArray *counts;
};

static double evaluate_as_perf(const char *expression, const struct perfs_view *perf);

/* "stalls" stands for the start of names that are too long for our evaluator. */
static char *perfs_name(const char *spelling, unsigned int zen)
{
	const char *stalls = zen == 4 ? "de_dis_dispatch_token_stalls" :
					"de_dispatch_stall_cycle_dynamic_tokens_part";
	char *name = g_str_has_prefix(spelling, "stalls") ?
			     g_strconcat(stalls, spelling + strlen("stalls"), NULL) :
			     g_strdup(spelling);

	return g_strdelimit(name, "X", '.');
}

static bool look_up(const char *spelling, double *value, void *arg)
{
	const struct perfs_view *perf = arg;
	g_autofree char *name = perfs_name(spelling, perf->zen);
	struct json_object *metric = g_hash_table_lookup(perf->metrics, name);
	struct json_object *event = g_hash_table_lookup(
		perf->events, strcmp(name, "instructions") ? name : "ex_ret_instr");

	if (metric)
		*value = evaluate_as_perf(
			json_object_get_string(json_object_object_get(metric, "MetricExpr")), perf);
	else if (event)
		*value = count_of(perf->counts,
				  zibs_event_select(perf_tables_number(event, "EventCode"),
						    perf_tables_number(event, "UMask")));
	return metric || event;
}

/* Our evaluator has no d_ratio(A, B), and no dots in names: X stands for them. */
static double evaluate_as_perf(const char *expression, const struct perfs_view *perf)
{
	g_autoptr(GRegex) ratio = g_regex_new("d_ratio\\(([^,]*), ", 0, 0, NULL);
	g_autofree char *formula = g_regex_replace(ratio, expression, -1, 0, "(\\1) / (", 0, NULL);
	struct zibs_error err;
	double value;

	if (zibs_formula_evaluate(g_strdelimit(formula, ".", 'X'), look_up, (void *)perf, &value,
				  &err))
		fail_msg("%s: %s", expression, err.cause);
	return value;
}

static bool has_core_event(const struct stat_term *term)
{
	bool found = term->event && term->event->source == STAT_SOURCE_CORE;

	for (guint i = 0; i < term->inputs->len; i++)
		found |= has_core_event(term->inputs->pdata[i]);
	return found;
}

static const struct oracle *oracle_for(const char *metric)
{
	for (size_t i = 0; i < G_N_ELEMENTS(oracles); i++) {
		if (!strcmp(metric, oracles[i].metric))
			return &oracles[i];
	}
	fail_msg("the published counts give %s, and nothing checks it", metric);
	return NULL;
}

static void check_every_metric(unsigned int zen)
{
	g_autoptr(GArray) counts = read_counts(zen);
	g_autoptr(GHashTable) events = perf_tables_read(zen);
	g_autoptr(GHashTable) metrics = perf_tables_read_metrics(zen);
	const struct perfs_view perf = { zen, events, metrics, counts };
	struct bench bench;
	size_t checked = 0;

	bench_plan(&bench, ZEN(zen, 5), "all");
	bench_run(&bench, published_count, counts, 0);
	for (guint i = 0; i < bench.plan.items->len; i++) {
		const struct stat_term *term = stat_plan_item(&bench.plan, i)->term;
		double ours = stat_result_value(&bench.result, term->name), theirs;
		const struct oracle *oracle;

		/* The clock would come from the made-up length of the run. */
		if (!term->metric || isnan(ours) || !has_core_event(term) ||
		    !strcmp(term->name, "frequency_ghz"))
			continue;
		oracle = oracle_for(term->name);
		theirs = evaluate_as_perf(zen == 5 && oracle->zen5 ? oracle->zen5 : oracle->formula,
					  &perf);
		assert_close(term->name, ours, theirs, theirs * (oracle->percent / 100 + 1e-9));
		checked++;
	}
	assert_int_equal(checked, G_N_ELEMENTS(oracles));
	bench_end(&bench);
}

static void test_every_metric_on_zen4(void **state)
{
	check_every_metric(4);
}

static void test_every_metric_on_zen5(void **state)
{
	check_every_metric(5);
}

static void test_topdown_adds_up_and_names_memory(void **state)
{
	for (unsigned int zen = 4; zen <= 5; zen++) {
		g_autoptr(GArray) counts = read_counts(zen);
		struct bench bench;
		double sum = 0;

		bench_plan(&bench, ZEN(zen, 6), "topdown");
		bench_run(&bench, published_count, counts, 0);
		for (guint i = 0; stat_plan_item(&bench.plan, i)->asked; i++)
			sum += stat_result_row(&bench.result, 0)->figures[i].value;
		/* The cycles of the separate runs differ by some percent. */
		assert_close("the sum", sum, 100, 2);
		bench_end(&bench);

		bench_plan(&bench, ZEN(zen, 5), NULL);
		bench_run(&bench, published_count, counts, 0);
		assert_string_equal(stat_bottleneck_of(&bench.result).kind, "memory");
		bench_end(&bench);
	}
}

/* Zen 1 to 3 have the events of these indicators too, and must reach top-down's verdict by them. */
static void test_indicators_alone_name_memory(void **state)
{
	for (unsigned int source = 4; source <= 5; source++) {
		g_autoptr(GArray) counts = read_counts(source);

		for (unsigned int zen = 1; zen <= 5; zen++) {
			struct bench bench;

			bench_plan(&bench, ZEN(zen, 5), zen < 4 ? NULL : "pipeline");
			bench_run(&bench, published_count, counts, 0);
			assert_string_equal(stat_bottleneck_of(&bench.result).kind ?: "none",
					    "memory");
			bench_end(&bench);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_metrics_are_what_perf_printed),
		cmocka_unit_test(test_every_metric_on_zen4),
		cmocka_unit_test(test_every_metric_on_zen5),
		cmocka_unit_test(test_topdown_adds_up_and_names_memory),
		cmocka_unit_test(test_indicators_alone_name_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
