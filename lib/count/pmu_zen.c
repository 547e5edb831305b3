// SPDX-License-Identifier: LGPL-2.1-or-later
/* The PMUs of AMD's Zen cores, and the events that their metrics are made of. */
#include "lib/count/events.h"
#include "lib/count/pmu.h"

#define AT_LEAST_SHIFT 24
#define FLOP_EVENT 0x003
#define L3_ALL_ZEN1 0xff0f000000000000ULL /* ThreadMask and SliceMask */
#define L3_ALL_ZEN3 0x0300c00000000000ULL /* ThreadMask, all cores, all slices */
#define ON ZIBS_ONWARD

static const struct zibs_core_event events[] = {
	{ "cycles", 1, ON, 0x076, 0x00, 0, "ls_not_halted_cyc" },
	{ "instructions", 1, ON, 0x0c0, 0x00, 0, "ex_ret_instr" },
	{ "ops", 1, ON, 0x0c1, 0x00, 0, "ex_ret_ops ex_ret_cops" },
	{ "microcode_ops", 4, ON, 0x1c2, 0x00, 0, "ex_ret_ucode_ops" },
	{ "dispatched_ops", 1, 2, 0x0aa, 0x03, 0, "uops_dispatched" },
	{ "dispatched_ops", 4, ON, 0x0aa, 0x07, 0, "de_src_op_disp.all" },
	/* Bit 7 counts ops as retirement does. perf's masks lack it, and count them as IBS does. */
	{ "dispatched_integer_ops", 3, 3, 0x0ab, 0x88, 0, NULL },
	{ "dispatched_fp_ops", 3, 3, 0x0ab, 0x84, 0, NULL },
	{ "interrupts", 2, ON, 0x02c, 0x00, 0, "ls_int_taken" },

	{ "cycles_retiring_1", 1, ON, 0x0c0, 0x00, 1, NULL },
	{ "cycles_retiring_2", 1, ON, 0x0c0, 0x00, 2, NULL },
	{ "cycles_retiring_3", 1, ON, 0x0c0, 0x00, 3, NULL },
	{ "cycles_retiring_4", 1, ON, 0x0c0, 0x00, 4, NULL },
	{ "cycles_retiring_5", 1, ON, 0x0c0, 0x00, 5, NULL },

	{ "frontend_empty_slots", 4, ON, 0x1a0, 0x01, 0,
	  "de_no_dispatch_per_slot.no_ops_from_frontend" },
	{ "frontend_empty_cycles", 4, 4, 0x1a0, 0x01, 6, NULL },
	{ "frontend_empty_cycles", 5, ON, 0x1a0, 0x01, 8, NULL },
	{ "backend_stalled_slots", 4, ON, 0x1a0, 0x1e, 0,
	  "de_no_dispatch_per_slot.backend_stalls" },
	{ "sibling_slots", 4, ON, 0x1a0, 0x60, 0, "de_no_dispatch_per_slot.smt_contention" },
	{ "pipeline_restarts", 4, 4, 0x096, 0x00, 0, "resyncs_or_nc_redirects" },
	{ "pipeline_restarts", 5, ON, 0x09f, 0x01, 0, "bp_redirects.resync bp_fe_redir.resync" },
	{ "retire_wait_cycles", 4, ON, 0x0d6, 0x02, 0, "ex_no_retire.not_complete" },
	{ "retire_load_wait_cycles", 4, ON, 0x0d6, 0xa2, 0, "ex_no_retire.load_not_complete" },

	{ "frontend_stall_cycles", 1, 1, 0x087, 0x02, 0, "ic_fetch_stall.ic_stall_dq_empty" },
	{ "frontend_stall_cycles", 2, ON, 0x0a9, 0x00, 0,
	  "de_op_queue_empty de_dis_uop_queue_empty_di0" },
	{ "backend_stall_cycles", 1, 1, 0x087, 0x01, 0, "ic_fetch_stall.ic_stall_back_pressure" },
	{ "load_queue_stall_cycles", 2, ON, 0x0ae, 0x02, 0, NULL },
	{ "store_queue_stall_cycles", 2, ON, 0x0ae, 0x04, 0, NULL },
	{ "integer_register_stall_cycles", 2, ON, 0x0ae, 0x01, 0, NULL },
	{ "fp_scheduler_stall_cycles", 2, ON, 0x0ae, 0x40, 0, NULL },
	{ "retire_queue_stall_cycles", 1, 1, 0x0af, 0x40, 0, NULL },
	{ "retire_queue_stall_cycles", 2, 5, 0x0af, 0x20, 0, NULL },
	{ "retire_queue_stall_cycles", 6, ON, 0x0af, 0x80, 0, NULL },

	{ "branches", 1, ON, 0x0c2, 0x00, 0, "ex_ret_brn" },
	{ "branch_misses", 1, ON, 0x0c3, 0x00, 0, "ex_ret_brn_misp" },
	{ "taken_branches", 1, ON, 0x0c4, 0x00, 0, "ex_ret_brn_tkn" },
	{ "taken_branch_misses", 1, ON, 0x0c5, 0x00, 0, "ex_ret_brn_tkn_misp" },
	{ "returns", 1, ON, 0x0c8, 0x00, 0, "ex_ret_near_ret" },
	{ "return_misses", 1, ON, 0x0c9, 0x00, 0, "ex_ret_near_ret_mispred" },
	{ "indirect_branches", 3, ON, 0x0cc, 0x00, 0, "ex_ret_ind_brch_instr ex_ret_brn_ind" },
	{ "indirect_branch_misses", 1, ON, 0x0ca, 0x00, 0, "ex_ret_brn_ind_misp" },
	{ "conditional_branches", 1, ON, 0x0d1, 0x00, 0, "ex_ret_cond ex_ret_brn_cond" },
	{ "conditional_branch_misses", 2, 2, 0x0d2, 0x00, 0, "ex_ret_cond_misp" },
	{ "conditional_branch_misses", 3, ON, 0x1c7, 0x00, 0,
	  "ex_ret_msprd_brnch_instr_dir_msmtch ex_ret_brn_cond_misp" },

	{ "loads", 1, ON, 0x029, 0x01, 0, "ls_dispatch.ld_dispatch ls_dispatch.pure_ld" },
	{ "stores", 1, ON, 0x029, 0x02, 0, "ls_dispatch.store_dispatch ls_dispatch.pure_st" },
	{ "load_op_stores", 1, ON, 0x029, 0x04, 0, "ls_dispatch.ld_st_dispatch ls_dispatch.ld_st" },
	{ "forwarded_loads", 1, ON, 0x035, 0x00, 0, "ls_stlf" },
	{ "blocked_forwards", 2, ON, 0x024, 0x02, 0, "ls_bad_status2.stli_other" },
	{ "bus_locks", 1, ON, 0x025, 0x01, 0, "ls_locks.bus_lock" },
	{ "misaligned_accesses", 1, 2, 0x047, 0x00, 0, "ls_misal_accesses" },
	{ "misaligned_accesses", 3, ON, 0x047, 0x01, 0, "ls_misal_loads.ma64" },
	{ "cycles_accessing_1", 1, ON, 0x029, 0x07, 1, NULL },
	{ "cycles_accessing_2", 1, ON, 0x029, 0x07, 2, NULL },
	{ "cycles_accessing_3", 1, ON, 0x029, 0x07, 3, NULL },

	{ "l1d_accesses", 1, ON, 0x029, 0x07, 0,
	  "ls_dispatch.all all_data_cache_accesses all_dc_accesses" },
	{ "l1d_misses", 1, 2, 0x060, 0xc8, 0, "l2_cache_accesses_from_dc_misses" },
	{ "l1d_misses", 3, 4, 0x060, 0xe8, 0,
	  "l2_request_g1.all_dc l2_cache_accesses_from_dc_misses" },
	{ "l1d_misses", 5, ON, 0x060, 0xe0, 0, "l2_request_g1.all_dc l2_request_g1.dc_all" },
	{ "l1d_misses_in_flight", 4, ON, 0x05f, 0x00, 0, "ls_alloc_mab_count" },
	{ "l1i_misses", 1, ON, 0x060, 0x10, 0, "l2_request_g1.cacheable_ic_read" },
	{ "l1i_fetches", 1, 2, 0x080, 0x00, 0, "ic_fw32" },
	{ "l1i_fetches", 3, 5, 0x18e, 0x1f, 0, "ic_tag_hit_miss.all_instruction_cache_accesses" },
	{ "l1i_fetch_misses", 1, 2, 0x081, 0x00, 0, "ic_fw32_miss" },
	{ "l1i_fetch_misses", 3, 5, 0x18e, 0x18, 0, "ic_tag_hit_miss.instruction_cache_miss" },
	{ "op_cache_accesses", 3, ON, 0x28f, 0x07, 0,
	  "op_cache_hit_miss.all_op_cache_accesses op_cache_hit_miss.all" },
	{ "op_cache_misses", 3, ON, 0x28f, 0x04, 0,
	  "op_cache_hit_miss.op_cache_miss op_cache_hit_miss.miss" },
	{ "op_cache_ops", 2, 2, 0x0aa, 0x02, 0, "de_dis_uops_from_decoder.opcache_dispatched" },
	{ "op_cache_ops", 4, ON, 0x0aa, 0x02, 0, "de_src_op_disp.op_cache" },

	{ "l2_hits", 1, ON, 0x064, 0xf6, 0, "l2_cache_req_stat.ic_dc_hit_in_l2" },
	{ "l2_misses", 1, ON, 0x064, 0x09, 0, "l2_cache_req_stat.ic_dc_miss_in_l2" },
	{ "l2_code_misses", 1, ON, 0x064, 0x01, 0, "l2_cache_req_stat.ic_fill_miss" },
	{ "l2_data_misses", 1, ON, 0x064, 0x08, 0, "l2_cache_req_stat.ls_rd_blk_c" },

	/* Bits 4:0 are the L2's prefetchers. Bits 7:5 are the L1's, whose lines are fills below. */
	{ "l2_prefetch_l2_hits", 1, 1, 0x070, 0xff, 0, "l2_pf_hit_l2" },
	{ "l2_prefetch_l2_hits", 2, ON, 0x070, 0x1f, 0, "l2_pf_hit_l2.l2_hwpf" },
	{ "l2_prefetch_l3_hits", 1, 1, 0x071, 0xff, 0, "l2_pf_miss_l2_hit_l3" },
	{ "l2_prefetch_l3_hits", 2, ON, 0x071, 0x1f, 0, "l2_pf_miss_l2_hit_l3.l2_hwpf" },
	{ "l2_prefetch_l3_misses", 1, 1, 0x072, 0xff, 0, "l2_pf_miss_l2_l3" },
	{ "l2_prefetch_l3_misses", 2, ON, 0x072, 0x1f, 0, "l2_pf_miss_l2_l3.l2_hwpf" },
	{ "all_prefetch_l2_hits", 2, ON, 0x070, 0xff, 0,
	  "l2_pf_hit_l2 l2_pf_hit_l2.all l2_pf_hit_l2.l1_dc_l2_hwpf" },
	{ "all_prefetch_l3_hits", 2, ON, 0x071, 0xff, 0,
	  "l2_pf_miss_l2_hit_l3 l2_pf_miss_l2_hit_l3.all l2_pf_miss_l2_hit_l3.l1_dc_l2_hwpf" },
	{ "all_prefetch_l3_misses", 2, ON, 0x072, 0xff, 0,
	  "l2_pf_miss_l2_l3 l2_pf_miss_l2_l3.all l2_pf_miss_l2_l3.l1_dc_l2_hwpf" },

	/* The L1's fills, by what asked for the line and where it came from. */
	{ "demand_fills", 1, 2, 0x043, 0x5b, 0, NULL },
	{ "demand_fills", 3, 3, 0x043, 0x5f, 0, NULL },
	{ "demand_fills", 4, ON, 0x043, 0xdf, 0, NULL },
	{ "demand_fills_l2", 1, ON, 0x043, 0x01, 0, "ls_dmnd_fills_from_sys.local_l2" },
	{ "demand_fills_l3", 1, ON, 0x043, 0x02, 0, "ls_dmnd_fills_from_sys.local_ccx" },
	{ "demand_fills_other_ccx", 1, 2, 0x043, 0x10, 0, NULL },
	{ "demand_fills_other_ccx", 3, ON, 0x043, 0x14, 0, "ls_dmnd_fills_from_sys.remote_cache" },
	{ "demand_fills_dram", 1, ON, 0x043, 0x48, 0, "ls_dmnd_fills_from_sys.dram_io_all" },
	{ "demand_fills_remote", 1, ON, 0x043, 0x50, 0, "ls_dmnd_fills_from_sys.far_all" },
	{ "demand_fills_past_l3", 1, 2, 0x043, 0x58, 0, NULL },
	{ "demand_fills_past_l3", 3, 3, 0x043, 0x5c, 0, NULL },
	{ "demand_fills_past_l3", 4, ON, 0x043, 0xdc, 0, NULL },
	{ "sw_prefetches", 1, ON, 0x04b, 0x07, 0, "ls_pref_instr_disp.all" },
	{ "sw_prefetches_needless", 1, ON, 0x052, 0x03, 0, "ls_inef_sw_pref.all" },
	{ "sw_prefetch_fills_dram", 1, ON, 0x059, 0x48, 0, "ls_sw_pf_dc_fills.dram_io_all" },
	{ "hw_prefetch_fills", 1, 2, 0x05a, 0x5b, 0, NULL },
	{ "hw_prefetch_fills", 3, 3, 0x05a, 0x5f, 0, NULL },
	{ "hw_prefetch_fills", 4, ON, 0x05a, 0xdf, 0, "ls_hw_pf_dc_fills.all" },
	{ "hw_prefetch_fills_dram", 1, ON, 0x05a, 0x48, 0, "ls_hw_pf_dc_fills.dram_io_all" },

	{ "dtlb_misses", 1, ON, 0x045, 0xff, 0, "ls_l1_d_tlb_miss.all" },
	{ "dtlb_walks", 1, ON, 0x045, 0xf0, 0,
	  "ls_l1_d_tlb_miss.all_l2_miss ls_l1_d_tlb_miss.l2_miss_all l2_dtlb_misses" },
	{ "dtlb_walks_4k", 1, ON, 0x045, 0x10, 0, "ls_l1_d_tlb_miss.tlb_reload_4k_l2_miss" },
	/* Neighbouring 4 KiB pages that the TLB keeps as one entry. */
	{ "dtlb_walks_coalesced", 1, ON, 0x045, 0x20, 0,
	  "ls_l1_d_tlb_miss.tlb_reload_coalesced_page_miss ls_l1_d_tlb_miss.tlb_reload_32k_l2_miss" },
	{ "itlb_hits", 1, 1, 0x094, 0x00, 0, "bp_l1_tlb_fetch_hit" },
	{ "itlb_hits", 2, 3, 0x094, 0xff, 0, "bp_l1_tlb_fetch_hit" },
	{ "itlb_hits", 4, ON, 0x094, 0x07, 0, "bp_l1_tlb_fetch_hit.all" },
	{ "itlb_l2_hits", 1, ON, 0x084, 0x00, 0,
	  "bp_l1_tlb_miss_l2_tlb_hit bp_l1_tlb_miss_l2_hit" },
	{ "itlb_walks", 1, 1, 0x085, 0x00, 0, "bp_l1_tlb_miss_l2_miss" },
	{ "itlb_walks", 2, 3, 0x085, 0xff, 0, "bp_l1_tlb_miss_l2_tlb_miss" },
	{ "itlb_walks", 4, ON, 0x085, 0x0f, 0, "bp_l1_tlb_miss_l2_tlb_miss.all" },

	{ "flop", 1, 3, FLOP_EVENT, 0xff, 0, "fp_ret_sse_avx_ops.all" },
	{ "flop", 4, 4, FLOP_EVENT, 0x1f, 0, "fp_ret_sse_avx_ops.all" },
	{ "flop", 5, ON, FLOP_EVENT, 0x0f, 0, "fp_ret_sse_avx_ops.all" },
	{ "fma_flop", 1, 1, FLOP_EVENT, 0x88, 0, NULL },
	{ "fma_flop", 2, ON, FLOP_EVENT, 0x08, 0, "fp_ret_sse_avx_ops.mac_flops" },
	{ "fp_ops", 4, ON, 0x008, 0x3f, 0, "fp_ops_retired_by_width.all fp_ops_ret_by_width.all" },
	{ "fp_ops_scalar", 4, ON, 0x008, 0x04, 0, NULL },
	{ "fp_ops_128", 4, ON, 0x008, 0x08, 0, NULL },
	{ "fp_ops_256", 4, ON, 0x008, 0x10, 0, NULL },
	{ "fp_ops_512", 4, ON, 0x008, 0x20, 0, NULL },
	{ 0 },
};

static const struct zibs_named_text zen3_flaws[] = {
	{ "l1d_misses_in_flight",
	  "it divides each cycle's count by 4 and rounds down, unless two counters are merged, which Linux does not do for this event" },
	{ 0 },
};

/* These hold even where a hypervisor hides the PMU from sysfs. */
static const struct zibs_named_text formats[] = {
	{ "event", "config:0-7,32-35" }, { "umask", "config:8-15" }, { "cmask", "config:24-31" },
	{ "inv", "config:23" },		 { "edge", "config:18" },    { 0 },
};

static bool is_in(const struct zibs_pmu *pmu, const struct zibs_cpu *cpu)
{
	return cpu->zen == pmu->generation;
}

static uint64_t encode(const struct zibs_core_event *event)
{
	uint64_t at_least = event->at_least;

	return zibs_event_select(event->number, event->mask) | at_least << AT_LEAST_SHIFT;
}

/* A counter adds at most 15 a cycle, so Linux merges two for the one event that goes past that. */
static unsigned int counters_taken(uint64_t config)
{
	return (config & zibs_event_select(0xfff, 0)) == FLOP_EVENT ? 2 : 1;
}

#define ZEN(number)                                                                      \
	.name = "zen" #number, .title = "Zen " #number, .vendor = "amd", .is_in = is_in, \
	.events = events, .generation = (number), .encode = encode, .formats = formats,  \
	.counters = 6, .counters_taken = counters_taken, .has_ibs = true, .has_constant_tsc = true
#define EARLY_DF .df_approximate = true, .df_models = { { 0x00, 0xff } }

/*
 * From Zen 4, DF events number the parts of one product's fabric, and only EPYC's are published.
 * On a desktop they count other things, several times the true traffic.
 */
const struct zibs_pmu zibs_zen_pmus[] = {
	{ ZEN(1), .uncore = { L3_ALL_ZEN1, EARLY_DF } },
	{ ZEN(2), .uncore = { L3_ALL_ZEN1, EARLY_DF } },
	{ ZEN(3), .flaws = zen3_flaws, .uncore = { L3_ALL_ZEN3, EARLY_DF } },
	{ ZEN(4), .dispatch_width = 6,
	  .uncore = { L3_ALL_ZEN3, .df_wide_masks = true,
		      .df_models = { { 0x10, 0x17 }, { 0xa0, 0xaf } },
		      .lpddr_models = { { 0x70, 0x7f } } } },
	{ ZEN(5), .dispatch_width = 8,
	  .uncore = { L3_ALL_ZEN3, .df_wide_masks = true,
		      .df_models = { { 0x00, 0x07 }, { 0x10, 0x17 } },
		      .lpddr_models = { { 0x20, 0x2f }, { 0x60, 0x7f } } } },
	{ ZEN(6), .dispatch_width = 8, .uncore = { L3_ALL_ZEN3, .df_wide_masks = true } },
	{ 0 },
};

unsigned int zibs_pmu_zen(const struct zibs_pmu *pmu)
{
	return pmu->events == events ? pmu->generation : 0;
}
