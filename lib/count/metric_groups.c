// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>

#include "lib/count/core_metrics.h"
#include "lib/util.h"

static const struct zibs_metric_group groups[] = {
	{ "time", "Time",
	  "seconds cpu_seconds user_seconds system_seconds cpus_utilized frequency_ghz", NULL },
	{ "ipc", "Instructions and ops per cycle",
	  "ipc cpi speculated_ipc ops_per_cycle dispatched_ops_per_cycle ops_per_instruction",
	  NULL },
	{ "topdown", "Top-down, level 1: shares of the dispatch slots",
	  "frontend_bound backend_bound smt_contention bad_speculation retiring "
	  "frontend_bound_cycles backend_bound_cycles",
	  "pipeline" },
	{ "topdown2", "Top-down, levels 1 and 2: shares of the dispatch slots",
	  "frontend_bound frontend_bound_latency frontend_bound_bandwidth backend_bound "
	  "backend_bound_memory backend_bound_core smt_contention bad_speculation "
	  "bad_speculation_mispredicts bad_speculation_restarts retiring retiring_fastpath "
	  "retiring_microcode retiring_light retiring_heavy frontend_bound_cycles "
	  "backend_bound_cycles",
	  "pipeline" },
	{ "pipeline", "Pipeline indicators: they overlap, and do not add up to 100%",
	  "retire_utilization frontend_stall_rate wasted_op_share branch_mpki l3_mpki dram_read_pki",
	  NULL },
	{ "privilege", "User mode and kernel",
	  "user_cycle_share kernel_cycle_share kernel_instruction_share user_ipc kernel_ipc",
	  NULL },
	{ "mix", "Instruction mix",
	  "load_pki store_pki branch_pki conditional_branch_pki indirect_branch_pki return_pki "
	  "fp_op_pki microcode_op_pki exception_pki load_share store_share integer_share "
	  "scalar_fp_share simd_share crypto_share branch_share direct_branch_share "
	  "indirect_branch_share return_share isb_share dsb_share dmb_share",
	  NULL },
	{ "stalls", "Stalls, which overlap",
	  "frontend_stall_rate backend_stall_rate load_queue_stall_rate store_queue_stall_rate "
	  "retire_queue_stall_rate integer_register_stall_rate fp_scheduler_stall_rate",
	  NULL },
	{ "ilp", "Instruction-level parallelism", "ilp_0 ilp_1 ilp_2 ilp_3 ilp_4 ilp_5_or_more",
	  "ipc" },
	{ "ports", "Execution ports",
	  "port_0_ops_per_cycle port_1_ops_per_cycle port_5_ops_per_cycle port_6_ops_per_cycle "
	  "load_port_ops_per_cycle store_port_ops_per_cycle core_share",
	  "ipc" },
	{ "branch", "Branches",
	  "branch_pki branch_mpki branch_miss_rate taken_branch_share "
	  "conditional_branch_miss_rate indirect_branch_miss_rate indirect_branch_mpki "
	  "return_miss_rate",
	  NULL },
	{ "l1d", "L1 data cache",
	  "l1d_mpki l1d_miss_rate l1d_read_miss_rate l1d_write_miss_rate l1d_outer_fill_share "
	  "l1d_mean_misses_in_flight l1d_miss_parallelism",
	  NULL },
	{ "l1i", "L1 instruction cache", "l1i_mpki l1i_miss_rate", NULL },
	{ "l2", "L2 cache", "l2_mpki l2_miss_rate l2_code_mpki l2_data_mpki", "l3" },
	{ "l3", "L3 cache",
	  "l3_mpki l3_demand_miss_rate l3_miss_rate l3_miss_latency_ns l3_miss_latency_cycles",
	  NULL },
	{ "fills", "Where L1 data misses were served",
	  "l2_fill_pki l3_fill_pki other_ccx_fill_pki dram_fill_pki remote_fill_pki", "l3" },
	{ "opcache", "Op cache", "op_cache_miss_rate op_cache_mpki op_cache_op_share", "l1i" },
	{ "dtlb", "Data TLB",
	  "dtlb_mpki dtlb_miss_rate dtlb_read_miss_rate dtlb_write_miss_rate dtlb_l2_miss_rate "
	  "l2_tlb_miss_rate l2_tlb_read_miss_rate l2_tlb_write_miss_rate dtlb_walk_pki "
	  "dtlb_walk_4k_share",
	  NULL },
	{ "itlb", "Instruction TLB", "itlb_mpki itlb_miss_rate itlb_l2_miss_rate itlb_walk_pki",
	  NULL },
	{ "swprefetch", "Software prefetch",
	  "sw_prefetch_pki sw_prefetch_needless_share sw_prefetch_dram_share", "l1d" },
	{ "hwprefetch", "Hardware prefetch",
	  "hw_prefetch_pki hw_prefetch_coverage hw_prefetch_dram_share l2_prefetch_pki "
	  "l2_prefetch_l3_miss_share",
	  "l1d" },
	{ "loadstore", "Loads and stores",
	  "load_pki store_pki forwarded_load_share blocked_forward_pki misaligned_pki "
	  "bus_locks_per_second memory_ops_1 memory_ops_2 memory_ops_3_or_more",
	  NULL },
	{ "flops", "Floating point",
	  "gflops flop_per_cycle fma_flop_share fp_scalar_share fp_128_share fp_256_share "
	  "fp_512_share",
	  "ipc" },
	{ "memory", "Memory traffic", "dram_gb_s dram_read_gb_s dram_write_gb_s dram_fill_gb_s",
	  "l3" },
	{ "sockets", "Traffic within and between sockets",
	  "local_read_gb_s remote_read_gb_s local_write_gb_s remote_write_gb_s link_send_gb_s "
	  "link_receive_gb_s directory_snoop_rate directory_update_gb_s mesh_saturation",
	  "l3" },
	{ "tsx", "Transactional memory",
	  "transaction_pki transaction_abort_rate transaction_cycle_share", "loadstore" },
	{ "roofline", "Arithmetic against memory traffic", "gflops dram_gb_s flop_per_byte", "l3" },
	{ "idle", "Idle time", "idle_share cores_in_c0 cores_in_c6", NULL },
	{ "switches", "Context switches",
	  "context_switches_per_second migrations_per_second page_faults_per_second "
	  "instructions_per_switch cycles_per_switch smis_per_second",
	  NULL },
	{ "power", "Power", "package_watts package_joules core_watts core_joules dram_watts",
	  NULL },
	{ "l1", "Both L1 caches", "@l1d @l1i", NULL },
	{ "cache", "Every cache", "@l1 @l2 @l3", NULL },
	{ "tlb", "Both TLBs", "@dtlb @itlb", NULL },
	{ "prefetch", "Both kinds of prefetch", "@swprefetch @hwprefetch", "l1d" },
	{ "all", "Everything",
	  "@time @ipc @topdown2 @pipeline @privilege @mix @stalls @ilp @ports @branch @cache @fills "
	  "@opcache @tlb @prefetch @loadstore @flops @memory @sockets @tsx @roofline @idle @switches @power",
	  NULL },
};

const struct zibs_metric_group *zibs_metric_group_at(size_t index)
{
	return index < ARRAY_SIZE(groups) ? &groups[index] : NULL;
}

/*
 * Caches, TLBs, ops and top-down are left out. Vendors differ in whether they count prefetches,
 * stores and wrong paths, and in what an op and a slot are.
 */
static const char *const portable[] = {
	"seconds",
	"cpu_seconds",
	"user_seconds",
	"system_seconds",
	"cpus_utilized",
	"frequency_ghz",
	"idle_share",
	"ipc",
	"cpi",
	"user_ipc",
	"kernel_ipc",
	"user_cycle_share",
	"kernel_cycle_share",
	"kernel_instruction_share",
	"branch_pki",
	"branch_mpki",
	"branch_miss_rate",
	"taken_branch_share",
	"conditional_branch_pki",
	"conditional_branch_miss_rate",
	"return_pki",
	"return_miss_rate",
	"context_switches_per_second",
	"migrations_per_second",
	"page_faults_per_second",
	"instructions_per_switch",
	"cycles_per_switch",
	"gflops",
	"flop_per_cycle",
	"flop_per_byte",
	"dram_gb_s",
	"dram_read_gb_s",
	"dram_write_gb_s",
	"package_watts",
	"package_joules",
	"cycles",
	"instructions",
	"branches",
	"branch_misses",
};

bool zibs_is_portable(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(portable); i++) {
		if (!strcmp(name, portable[i]))
			return true;
	}
	return false;
}
