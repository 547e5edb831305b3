// SPDX-License-Identifier: LGPL-2.1-or-later
/* The PMUs of Intel's Xeons from Skylake on, and the events that their metrics are made of. */
#include <string.h>

#include "lib/count/events.h"
#include "lib/count/pmu.h"

#define EDGE_BIT (1ULL << 18)
#define AT_LEAST_SHIFT 24
#define IN_TRANSACTION_BIT (1ULL << 32)
#define INSTRUCTIONS 0x00c0
#define SLOTS 0x0400
#define FIRST_SLOT_SHARE 0x8000
#define LAST_SLOT_SHARE 0x8700

enum {
	SKX = 1, /* Skylake, Cascade Lake and Cooper Lake */
	ICX,
	SPR, /* Sapphire Rapids and Emerald Rapids */
	GNR,
};

#define ON ZIBS_ONWARD
#define EDGE ZIBS_CORE_EDGE
#define LISTED ZIBS_CORE_LISTED

static const struct zibs_core_event events[] = {
	{ "cycles", SKX, ON, 0x3c, 0x00, 0, "cpu_clk_unhalted.thread_p" },
	{ "instructions", SKX, ON, 0xc0, 0x00, 0, "inst_retired.any_p" },
	{ "ops", SKX, SKX, 0xc2, 0x02, 0, "uops_retired.retire_slots" },
	{ "ops", ICX, ON, 0xc2, 0x02, 0, "uops_retired.slots" },
	{ "dispatched_ops", SKX, ICX, 0x0e, 0x01, 0, "uops_issued.any" },
	{ "dispatched_ops", SPR, ON, 0xae, 0x01, 0, "uops_issued.any" },
	{ "cycles_retiring_1", SKX, ON, 0xc0, 0x00, 1, NULL },
	{ "cycles_retiring_2", SKX, ON, 0xc0, 0x00, 2, NULL },
	{ "cycles_retiring_3", SKX, ON, 0xc0, 0x00, 3, NULL },
	{ "cycles_retiring_4", SKX, ON, 0xc0, 0x00, 4, NULL },
	{ "cycles_retiring_5", SKX, ON, 0xc0, 0x00, 5, NULL },

	/* The core keeps these as shares of the slots, and Linux turns them into counts of slots.
	 */
	{ "slots", ICX, ON, 0x00, 0x04, 0, "slots topdown.slots", LISTED },
	{ "topdown_retiring", ICX, ON, 0x00, 0x80, 0, "topdown_retiring", LISTED },
	{ "topdown_bad_spec", ICX, ON, 0x00, 0x81, 0, "topdown_bad_spec", LISTED },
	{ "topdown_fe_bound", ICX, ON, 0x00, 0x82, 0, "topdown_fe_bound", LISTED },
	{ "topdown_be_bound", ICX, ON, 0x00, 0x83, 0, "topdown_be_bound", LISTED },
	{ "topdown_heavy_ops", SPR, ON, 0x00, 0x84, 0, "topdown_heavy_ops", LISTED },
	{ "topdown_br_mispredict", SPR, ON, 0x00, 0x85, 0, "topdown_br_mispredict", LISTED },
	{ "topdown_fetch_lat", SPR, ON, 0x00, 0x86, 0, "topdown_fetch_lat", LISTED },
	{ "topdown_mem_bound", SPR, ON, 0x00, 0x87, 0, "topdown_mem_bound", LISTED },

	{ "frontend_empty_slots", SKX, ON, 0x9c, 0x01, 0, "idq_uops_not_delivered.core" },
	{ "frontend_stall_cycles", SKX, SKX, 0x9c, 0x01, 4,
	  "idq_uops_not_delivered.cycles_0_uops_deliv.core" },
	{ "frontend_stall_cycles", ICX, ICX, 0x9c, 0x01, 5,
	  "idq_uops_not_delivered.cycles_0_uops_deliv.core" },
	{ "frontend_stall_cycles", SPR, ON, 0x9c, 0x01, 6,
	  "idq_uops_not_delivered.cycles_0_uops_deliv.core" },
	{ "dropped_slots", ICX, ICX, 0x0d, 0x10, 0, "int_misc.uop_dropping" },
	{ "dropped_slots", SPR, ON, 0xad, 0x10, 0, "int_misc.uop_dropping" },
	{ "recovery_cycles", SKX, SKX, 0x0d, 0x01, 0, "int_misc.recovery_cycles" },
	{ "recoveries", ICX, ICX, 0x0d, 0x01, 1, "int_misc.clears_count", EDGE },
	{ "pipeline_restarts", SKX, ON, 0xc3, 0x01, 1, "machine_clears.count", EDGE },
	{ "crystal_ticks", SKX, SKX, 0x3c, 0x01, 0, "cpu_clk_unhalted.ref_xclk" },
	{ "crystal_ticks_alone", SKX, SKX, 0x3c, 0x02, 0, "cpu_clk_unhalted.one_thread_active" },
	{ "cycles_executing_0", SKX, ON, 0xa3, 0x04, 4, "cycle_activity.stalls_total" },
	{ "cycles_executing_1", SKX, ON, 0xa6, 0x02, 0, "exe_activity.1_ports_util" },
	{ "cycles_executing_2", SKX, ON, 0xa6, 0x04, 0, "exe_activity.2_ports_util" },
	{ "load_stall_cycles", SKX, ICX, 0xa3, 0x14, 20, "cycle_activity.stalls_mem_any" },
	{ "store_queue_stall_cycles", SKX, SKX, 0xa6, 0x40, 0, "exe_activity.bound_on_stores" },
	{ "store_queue_stall_cycles", ICX, ON, 0xa6, 0x40, 2, "exe_activity.bound_on_stores" },
	{ "fused_ops", SKX, SKX, 0xc2, 0x04, 0, "uops_retired.macro_fused" },
	{ "sequencer_ops", ICX, ICX, 0x79, 0x30, 0, "idq.ms_uops" },
	{ "decoder_ops", ICX, ICX, 0x79, 0x04, 0, "idq.mite_uops" },
	{ "first_decoder_ops", ICX, ICX, 0x56, 0x01, 0, "uops_decoded.dec0" },
	{ "first_decoder_cycles", ICX, ICX, 0x56, 0x01, 1, NULL },

	{ "port_0_ops", SKX, SKX, 0xa1, 0x01, 0, "uops_dispatched_port.port_0" },
	{ "port_0_ops", ICX, ICX, 0xa1, 0x01, 0, "uops_dispatched.port_0" },
	{ "port_0_ops", SPR, ON, 0xb2, 0x01, 0, "uops_dispatched.port_0" },
	{ "port_1_ops", SKX, SKX, 0xa1, 0x02, 0, "uops_dispatched_port.port_1" },
	{ "port_1_ops", ICX, ICX, 0xa1, 0x02, 0, "uops_dispatched.port_1" },
	{ "port_1_ops", SPR, ON, 0xb2, 0x02, 0, "uops_dispatched.port_1" },
	{ "port_2_ops", SKX, SKX, 0xa1, 0x04, 0, "uops_dispatched_port.port_2" },
	{ "port_3_ops", SKX, SKX, 0xa1, 0x08, 0, "uops_dispatched_port.port_3" },
	{ "load_port_ops", ICX, ICX, 0xa1, 0x04, 0, "uops_dispatched.port_2_3" },
	{ "load_port_ops", SPR, ON, 0xb2, 0x04, 0, "uops_dispatched.port_2_3_10" },
	{ "store_port_ops", SKX, SKX, 0xa1, 0x10, 0, "uops_dispatched_port.port_4" },
	{ "store_port_ops", ICX, ICX, 0xa1, 0x10, 0, "uops_dispatched.port_4_9" },
	{ "store_port_ops", SPR, ON, 0xb2, 0x10, 0, "uops_dispatched.port_4_9" },
	{ "port_5_ops", SKX, SKX, 0xa1, 0x20, 0, "uops_dispatched_port.port_5" },
	{ "port_5_ops", ICX, ICX, 0xa1, 0x20, 0, "uops_dispatched.port_5" },
	{ "port_5_ops", SPR, ON, 0xb2, 0x20, 0, "uops_dispatched.port_5_11" },
	{ "port_6_ops", SKX, SKX, 0xa1, 0x40, 0, "uops_dispatched_port.port_6" },
	{ "port_6_ops", ICX, ICX, 0xa1, 0x40, 0, "uops_dispatched.port_6" },
	{ "port_6_ops", SPR, ON, 0xb2, 0x40, 0, "uops_dispatched.port_6" },

	{ "branches", SKX, ON, 0xc4, 0x00, 0, "br_inst_retired.all_branches" },
	{ "branch_misses", SKX, ON, 0xc5, 0x00, 0, "br_misp_retired.all_branches" },
	{ "taken_branches", SKX, ON, 0xc4, 0x20, 0, "br_inst_retired.near_taken" },
	{ "returns", SKX, ON, 0xc4, 0x08, 0, "br_inst_retired.near_return" },
	{ "return_misses", SKX, ON, 0xc5, 0x08, 0, "br_misp_retired.ret" },
	{ "indirect_branches", ICX, ON, 0xc4, 0x80, 0, "br_inst_retired.indirect" },
	{ "indirect_branch_misses", ICX, ON, 0xc5, 0x80, 0, "br_misp_retired.indirect" },
	{ "conditional_branches", SKX, SKX, 0xc4, 0x01, 0, "br_inst_retired.conditional" },
	{ "conditional_branches", ICX, ON, 0xc4, 0x11, 0, "br_inst_retired.cond" },
	{ "conditional_branch_misses", SKX, SKX, 0xc5, 0x01, 0, "br_misp_retired.conditional" },
	{ "conditional_branch_misses", ICX, ON, 0xc5, 0x11, 0, "br_misp_retired.cond" },

	{ "retired_loads", SKX, ON, 0xd0, 0x81, 0, "mem_inst_retired.all_loads" },
	{ "retired_stores", SKX, ON, 0xd0, 0x82, 0, "mem_inst_retired.all_stores" },
	{ "split_loads", SKX, ON, 0xd0, 0x41, 0, "mem_inst_retired.split_loads" },
	{ "split_stores", SKX, ON, 0xd0, 0x42, 0, "mem_inst_retired.split_stores" },
	{ "blocked_forwards", SKX, ICX, 0x03, 0x02, 0, "ld_blocks.store_forward" },
	{ "blocked_forwards", SPR, ON, 0x03, 0x82, 0, "ld_blocks.store_forward" },
	{ "sw_prefetches", SKX, ICX, 0x32, 0x0f, 0, "sw_prefetch_access.any" },
	{ "sw_prefetches", SPR, ON, 0x40, 0x0f, 0, "sw_prefetch_access.any" },

	{ "l1d_misses", SKX, ON, 0x51, 0x01, 0, "l1d.replacement" },
	{ "l1d_misses_in_flight", SKX, ON, 0x48, 0x01, 0, "l1d_pend_miss.pending" },
	{ "l1d_miss_cycles", SKX, ON, 0x48, 0x01, 1, "l1d_pend_miss.pending_cycles" },
	{ "l1i_misses", SKX, ON, 0x24, 0xe4, 0, "l2_rqsts.all_code_rd" },
	{ "l2_accesses", SKX, SKX, 0x24, 0xe7, 0, "l2_rqsts.all_demand_references" },
	{ "l2_accesses", ICX, ICX, 0x24, 0xe7, 0, NULL },
	{ "l2_accesses", SPR, ON, 0x24, 0xe7, 0, "l2_rqsts.all_demand_references" },
	{ "l2_misses", SKX, ON, 0x24, 0x27, 0, "l2_rqsts.all_demand_miss" },
	{ "l2_code_misses", SKX, ON, 0x24, 0x24, 0, "l2_rqsts.code_rd_miss" },
	{ "l2_data_misses", SKX, ON, 0x24, 0x23, 0, NULL },
	{ "l3_read_misses", SKX, ICX, 0xb0, 0x10, 0, "offcore_requests.l3_miss_demand_data_rd" },
	{ "l3_read_misses", SPR, ON, 0x21, 0x10, 0, "offcore_requests.l3_miss_demand_data_rd" },
	{ "l3_read_misses_in_flight", SKX, SKX, 0x60, 0x10, 0,
	  "offcore_requests_outstanding.l3_miss_demand_data_rd" },
	{ "l3_read_misses_in_flight", SPR, ON, 0x20, 0x10, 0,
	  "offcore_requests_outstanding.l3_miss_demand_data_rd" },

	/* These count retired loads, where a Zen's count the fills of stores too. */
	{ "demand_fills_l2", SKX, ON, 0xd1, 0x02, 0, "mem_load_retired.l2_hit" },
	{ "demand_fills_l3", SKX, ON, 0xd1, 0x04, 0, "mem_load_retired.l3_hit" },
	{ "demand_fills_past_l3", SKX, ON, 0xd1, 0x20, 0, "mem_load_retired.l3_miss" },
	{ "demand_fills_dram", SKX, ON, 0xd3, 0x03, 0, NULL },
	{ "demand_fills_remote", SKX, ON, 0xd3, 0x0e, 0, NULL },

	{ "dtlb_read_l2_hits", SKX, ICX, 0x08, 0x20, 0, "dtlb_load_misses.stlb_hit" },
	{ "dtlb_read_l2_hits", SPR, ON, 0x12, 0x20, 0, "dtlb_load_misses.stlb_hit" },
	{ "dtlb_write_l2_hits", SKX, ICX, 0x49, 0x20, 0, "dtlb_store_misses.stlb_hit" },
	{ "dtlb_write_l2_hits", SPR, ON, 0x13, 0x20, 0, "dtlb_store_misses.stlb_hit" },
	{ "dtlb_read_walks", SKX, ICX, 0x08, 0x0e, 0, "dtlb_load_misses.walk_completed" },
	{ "dtlb_read_walks", SPR, ON, 0x12, 0x0e, 0, "dtlb_load_misses.walk_completed" },
	{ "dtlb_write_walks", SKX, ICX, 0x49, 0x0e, 0, "dtlb_store_misses.walk_completed" },
	{ "dtlb_write_walks", SPR, ON, 0x13, 0x0e, 0, "dtlb_store_misses.walk_completed" },
	{ "itlb_l2_hits", SKX, ICX, 0x85, 0x20, 0, "itlb_misses.stlb_hit" },
	{ "itlb_l2_hits", SPR, ON, 0x11, 0x20, 0, "itlb_misses.stlb_hit" },
	{ "itlb_walks", SKX, ICX, 0x85, 0x0e, 0, "itlb_misses.walk_completed" },
	{ "itlb_walks", SPR, ON, 0x11, 0x0e, 0, "itlb_misses.walk_completed" },

	/* Arithmetic instructions, by their width or their lanes. A multiply-add counts twice. */
	{ "fp_ops", SKX, ON, 0xc7, 0xff, 0, NULL },
	{ "fp_ops_scalar", SKX, ON, 0xc7, 0x03, 0, "fp_arith_inst_retired.scalar" },
	{ "fp_ops_128", SKX, ON, 0xc7, 0x0c, 0, NULL },
	{ "fp_ops_256", SKX, ON, 0xc7, 0x30, 0, NULL },
	{ "fp_ops_512", SKX, ON, 0xc7, 0xc0, 0, NULL },
	{ "fp_ops_2_lanes", SKX, ON, 0xc7, 0x04, 0, "fp_arith_inst_retired.128b_packed_double" },
	{ "fp_ops_4_lanes", SKX, ON, 0xc7, 0x18, 0, "fp_arith_inst_retired.4_flops" },
	{ "fp_ops_8_lanes", SKX, SKX, 0xc7, 0x60, 0, NULL },
	{ "fp_ops_8_lanes", ICX, ON, 0xc7, 0x60, 0, "fp_arith_inst_retired.8_flops" },
	{ "fp_ops_16_lanes", SKX, ON, 0xc7, 0x80, 0, "fp_arith_inst_retired.512b_packed_single" },

	/* Most machines have TSX turned off, and Linux then lists none of these. */
	{ "transactions", SKX, ON, 0xc9, 0x01, 0, "tx_start rtm_retired.start", LISTED },
	{ "transaction_aborts", SKX, ON, 0xc9, 0x04, 0, "tx_abort rtm_retired.aborted", LISTED },
	{ "transaction_cycles", SKX, ON, 0x3c, 0x00, 0, "cycles_t",
	  LISTED | ZIBS_CORE_IN_TRANSACTION },
	{ 0 },
};

static const struct zibs_pmu_row machine_events[] = {
	{ "imc_reads", SKX, SKX, "uncore_imc/config=0x0304/" },
	{ "imc_reads", ICX, ICX, "uncore_imc/config=0x0f04/" },
	{ "imc_reads", SPR, ON, "uncore_imc/config=0xcf05/" },
	{ "imc_writes", SKX, SKX, "uncore_imc/config=0x0c04/" },
	{ "imc_writes", ICX, ICX, "uncore_imc/config=0x3004/" },
	{ "imc_writes", SPR, ON, "uncore_imc/config=0xf005/" },
	/* Each of its channels has two halves, and the events above count only the first. */
	{ "imc_second_reads", GNR, ON, "uncore_imc/config=0xcf06/" },
	{ "imc_second_writes", GNR, ON, "uncore_imc/config=0xf006/" },
	{ "local_reads", SKX, ON, "uncore_cha/config=0x0150/" },
	{ "remote_reads", SKX, ON, "uncore_cha/config=0x0250/" },
	{ "local_writes", SKX, ON, "uncore_cha/config=0x0450/" },
	{ "remote_writes", SKX, ON, "uncore_cha/config=0x0850/" },
	{ "directory_snoops", SKX, ON, "uncore_cha/config=0x0153/" },
	{ "directory_clean_lookups", SKX, ON, "uncore_cha/config=0x0253/" },
	{ "directory_home_updates", SKX, ON, "uncore_cha/config=0x0154/" },
	{ "directory_queue_updates", SKX, ON, "uncore_cha/config=0x0254/" },
	{ "mesh_cycles", SKX, ICX, "uncore_cha/config=0x0000/" },
	{ "mesh_cycles", SPR, ON, "uncore_cha/config=0x0001/" },
	{ "mesh_distress_cycles", SKX, SKX, "uncore_cha/config=0x01a5/" },
	{ "mesh_distress_cycles", ICX, ICX, "uncore_cha/config=0x01af/" },
	{ "mesh_distress_cycles", SPR, SPR, "uncore_cha/config=0x08af/" },
	{ "mesh_distress_cycles", GNR, ON, "uncore_cha/config=0x0359/" },
	{ "link_flits_sent", SKX, ON, "uncore_upi/config=0x0f02/" },
	{ "link_flits_received", SKX, ON, "uncore_upi/config=0x0f03/" },
	/* Granite Rapids has several such units in a socket, each with some of the cores. */
	{ "power_unit_cycles", SKX, ICX, "uncore_pcu/config=0x0000/" },
	{ "power_unit_cycles", SPR, SPR, "uncore_pcu/config=0x0001/" },
	{ "c0_core_cycles", SKX, ICX, "uncore_pcu/config=0x4080/" },
	{ "c0_core_cycles", SPR, SPR, "uncore_pcu/config=0x0035/" },
	{ "c6_core_cycles", SKX, ICX, "uncore_pcu/config=0xc080/" },
	{ "c6_core_cycles", SPR, SPR, "uncore_pcu/config=0x0037/" },
	{ "dram_energy", SKX, ON, "power/energy-ram/" },
	{ "smis", SKX, ON, "msr/smi/" },
	{ 0 },
};

/* Skylake counts no slots. A thread has all four of a cycle while it is alone, and else half. */
#define SKX_SLOTS "(4 * cycles * core_share / 100)"
#define MEMORY_STALLS "(load_stall_cycles + store_queue_stall_cycles)"
#define BACKEND_STALLS                                                                   \
	"(cycles_executing_0 + cycles_executing_1 + cycles_executing_2 * retiring / 100" \
	" + store_queue_stall_cycles)"
#define FLOP                                                                            \
	"(fp_ops_scalar + 2 * fp_ops_2_lanes + 4 * fp_ops_4_lanes + 8 * fp_ops_8_lanes" \
	" + 16 * fp_ops_16_lanes)"
#define DTLB_WALKS "(dtlb_read_walks + dtlb_write_walks)"
#define DTLB_MISSES "(dtlb_read_l2_hits + dtlb_write_l2_hits + dtlb_read_walks + dtlb_write_walks)"

static const struct zibs_pmu_row formulas[] = {
	{ "frontend_bound", SKX, SKX, "100 * frontend_empty_slots / " SKX_SLOTS },
	{ "frontend_bound", ICX, ON, "100 * max(topdown_fe_bound - dropped_slots, 0) / slots" },
	{ "backend_bound", SKX, SKX, "max(100 - frontend_bound - bad_speculation - retiring, 0)" },
	{ "backend_bound", ICX, ICX, "100 * (topdown_be_bound + 5 * recoveries) / slots" },
	{ "backend_bound", SPR, ON, "100 * topdown_be_bound / slots" },
	{ "bad_speculation", SKX, SKX,
	  "100 * max(dispatched_ops - ops + 4 * recovery_cycles, 0) / " SKX_SLOTS },
	{ "bad_speculation", ICX, ICX,
	  "100 * max(topdown_bad_spec + dropped_slots - 5 * recoveries, 0) / slots" },
	{ "bad_speculation", SPR, ON, "100 * (topdown_bad_spec + dropped_slots) / slots" },
	{ "retiring", SKX, SKX, "100 * ops / " SKX_SLOTS },
	{ "retiring", ICX, ON, "100 * topdown_retiring / slots" },

	{ "frontend_bound_latency", SKX, SKX,
	  "frontend_bound * min(4 * frontend_stall_cycles / frontend_empty_slots, 1)" },
	{ "frontend_bound_latency", ICX, ICX,
	  "min(100 * max(5 * frontend_stall_cycles - dropped_slots, 0) / slots, frontend_bound)" },
	{ "frontend_bound_latency", SPR, ON,
	  "min(100 * max(topdown_fetch_lat - dropped_slots, 0) / slots, frontend_bound)" },
	{ "backend_bound_memory", SKX, ICX,
	  "backend_bound * min(" MEMORY_STALLS " / " BACKEND_STALLS ", 1)" },
	{ "backend_bound_memory", SPR, ON, "min(100 * topdown_mem_bound / slots, backend_bound)" },
	{ "bad_speculation_mispredicts", SPR, ON,
	  "min(100 * topdown_br_mispredict / slots, bad_speculation)" },
	{ "retiring_heavy", SKX, SKX, "retiring * max(ops + fused_ops - instructions, 0) / ops" },
	{ "retiring_heavy", ICX, ICX,
	  "retiring * min(sequencer_ops / dispatched_ops"
	  " + max(first_decoder_ops - first_decoder_cycles, 0) / decoder_ops, 1)" },
	{ "retiring_heavy", SPR, ON, "min(100 * topdown_heavy_ops / slots, retiring)" },

	{ "load_pki", SKX, ON, "1000 * retired_loads / instructions" },
	{ "store_pki", SKX, ON, "1000 * retired_stores / instructions" },
	{ "misaligned_pki", SKX, ON, "1000 * (split_loads + split_stores) / instructions" },
	{ "load_port_ops_per_cycle", SKX, SKX, "(port_2_ops + port_3_ops) / cycles" },
	{ "l1d_miss_rate", SKX, ON,
	  "min(100 * l1d_misses / (retired_loads + retired_stores), 100)" },
	{ "l2_miss_rate", SKX, ON, "100 * l2_misses / l2_accesses" },
	{ "l3_miss_latency_cycles", SKX, ON, "l3_read_misses_in_flight / l3_read_misses" },
	{ "dtlb_mpki", SKX, ON, "1000 * " DTLB_MISSES " / instructions" },
	{ "dtlb_l2_miss_rate", SKX, ON, "100 * " DTLB_WALKS " / " DTLB_MISSES },
	{ "dtlb_walk_pki", SKX, ON, "1000 * " DTLB_WALKS " / instructions" },
	{ "gflops", SKX, ON, FLOP " / seconds / 1e9" },
	{ "flop_per_cycle", SKX, ON, FLOP " / cycles" },
	{ "flop_per_byte", SKX, ON, "gflops / dram_gb_s" },
	{ "dram_gb_s", SKX, ON, "dram_read_gb_s + dram_write_gb_s" },
	{ "dram_read_gb_s", SKX, SPR, "64 * imc_reads / seconds / 1e9" },
	{ "dram_read_gb_s", GNR, ON, "64 * (imc_reads + imc_second_reads) / seconds / 1e9" },
	{ "dram_write_gb_s", SKX, SPR, "64 * imc_writes / seconds / 1e9" },
	{ "dram_write_gb_s", GNR, ON, "64 * (imc_writes + imc_second_writes) / seconds / 1e9" },
	{ 0 },
};

static bool is_in(const struct zibs_pmu *pmu, const struct zibs_cpu *cpu)
{
	return !strcmp(cpu->id.vendor, "GenuineIntel") && cpu->id.family == 6 &&
	       zibs_pmu_has_part(pmu, &cpu->id);
}

static uint64_t encode(const struct zibs_core_event *event)
{
	uint64_t at_least = event->at_least;

	return zibs_event_select(event->number, event->mask) | at_least << AT_LEAST_SHIFT |
	       (event->flags & ZIBS_CORE_EDGE ? EDGE_BIT : 0) |
	       (event->flags & ZIBS_CORE_IN_TRANSACTION ? IN_TRANSACTION_BIT : 0);
}

static bool is_slot_share(uint64_t config)
{
	return config >= FIRST_SLOT_SHARE && config <= LAST_SLOT_SHARE && !(config & 0xff);
}

static const char *leader_of(uint64_t config)
{
	return is_slot_share(config) ? "slots" : NULL;
}

/* Instructions have a counter of their own. So have cycles, but the NMI watchdog often holds it. */
static unsigned int four_counters_taken(uint64_t config)
{
	return config != INSTRUCTIONS;
}

/* Many events can use only four of the eight. Each counts as two, so that no group has a fifth. */
static unsigned int eight_counters_taken(uint64_t config)
{
	uint64_t number = config & 0xff;

	if (config == INSTRUCTIONS || config == SLOTS || is_slot_share(config))
		return 0;
	if (number == 0x0d || number == 0x0e || number == 0x3c)
		return 1;
	return number < 0x90 || (number >= 0xa8 && number <= 0xb0) || number >= 0xd0 ? 2 : 1;
}

#define XEON(id, words, which, width)                                                         \
	.name = (id), .title = (words), .vendor = "intel", .is_in = is_in, .events = events,  \
	.machine_events = machine_events, .formulas = formulas, .generation = (which),        \
	.encode = encode, .device = "cpu", .dispatch_width = (width), .leader_of = leader_of, \
	.has_constant_tsc = true, .counters = (which) == SKX ? 4 : 8,                         \
	.counters_taken = (which) == SKX ? four_counters_taken : eight_counters_taken

const struct zibs_pmu zibs_intel_pmus[] = {
	{ XEON("skylakex", "Skylake", SKX, 4), .parts = { 0x55 }, .before_stepping = 5 },
	{ XEON("cascadelakex", "Cascade Lake", SKX, 4), .parts = { 0x55 } },
	{ XEON("icelakex", "Ice Lake", ICX, 5), .parts = { 0x6a, 0x6c } },
	{ XEON("sapphirerapids", "Sapphire Rapids", SPR, 6), .parts = { 0x8f } },
	{ XEON("emeraldrapids", "Emerald Rapids", SPR, 6), .parts = { 0xcf } },
	{ XEON("graniterapids", "Granite Rapids", GNR, 6), .parts = { 0xad, 0xae } },
	{ 0 },
};
