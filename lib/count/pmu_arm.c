// SPDX-License-Identifier: LGPL-2.1-or-later
/* The PMUs of Arm's Neoverse cores, and the events that their metrics are made of. */
#include "lib/count/pmu.h"

#define ARM_LIMITED 0x41
#define MICROSOFT 0x6d
#define COBALT_100 0xd49 /* an early Neoverse N2 under Microsoft's name */

/* In an order that lets each row below name its cores as a range. */
enum {
	ANY = 1, /* a core that zibs does not know, which has the common events that Linux lists */
	N1,
	V1,
	EARLY_N2, /* up to r0p2, it counts one stalled slot of the front end too many in each cycle
		   */
	N2,
	V2,
	V3,
	N3,
};

#define ON ZIBS_ONWARD
/* The architecture defines these, and a core says which it has. The others are Arm's own choice. */
#define COMMON(name, number, perf_name)                                  \
	{                                                                \
		name, ANY, ON, number, 0, 0, perf_name, ZIBS_CORE_LISTED \
	}

static const struct zibs_core_event events[] = {
	COMMON("cycles", 0x11, "cpu_cycles"),
	COMMON("instructions", 0x08, "inst_retired"),
	COMMON("speculated_instructions", 0x1b, "inst_spec"),
	COMMON("exceptions", 0x09, "exc_taken"),
	COMMON("branches", 0x21, "br_retired"),
	COMMON("branch_misses", 0x22, "br_mis_pred_retired"),
	COMMON("speculated_branch_misses", 0x10, "br_mis_pred"),
	COMMON("frontend_stall_cycles", 0x23, "stall_frontend"),
	COMMON("backend_stall_cycles", 0x24, "stall_backend"),

	{ "ops", V1, ON, 0x3a, 0, 0, "op_retired", ZIBS_CORE_LISTED },
	{ "dispatched_ops", V1, ON, 0x3b, 0, 0, "op_spec", ZIBS_CORE_LISTED },
	{ "stalled_slots", V1, ON, 0x3f, 0, 0, "stall_slot", ZIBS_CORE_LISTED },
	{ "frontend_empty_slots", V1, ON, 0x3e, 0, 0, "stall_slot_frontend", ZIBS_CORE_LISTED },
	{ "backend_stalled_slots", V1, ON, 0x3d, 0, 0, "stall_slot_backend", ZIBS_CORE_LISTED },
	{ "recovery_cycles", V3, ON, 0x8162, 0, 0, "stall_frontend_flush" },
	{ "memory_stall_cycles", V3, ON, 0x8164, 0, 0, "stall_backend_membound" },

	COMMON("l1i_fetches", 0x14, "l1i_cache"),
	COMMON("l1i_misses", 0x01, "l1i_cache_refill"),
	COMMON("l1d_accesses", 0x04, "l1d_cache"),
	COMMON("l1d_misses", 0x03, "l1d_cache_refill"),
	{ "l1d_reads", N1, ON, 0x40, 0, 0, "l1d_cache_rd" },
	{ "l1d_writes", N1, ON, 0x41, 0, 0, "l1d_cache_wr" },
	{ "l1d_read_misses", N1, V3, 0x42, 0, 0, "l1d_cache_refill_rd" },
	{ "l1d_write_misses", N1, V3, 0x43, 0, 0, "l1d_cache_refill_wr" },
	{ "l1d_outer_fills", N1, ON, 0x45, 0, 0, "l1d_cache_refill_outer" },
	COMMON("l2_accesses", 0x16, "l2d_cache"),
	COMMON("l2_misses", 0x17, "l2d_cache_refill"),
	COMMON("l3_reads", 0x36, "ll_cache_rd"),
	COMMON("l3_read_misses", 0x37, "ll_cache_miss_rd"),

	COMMON("itlb_accesses", 0x26, "l1i_tlb"),
	COMMON("itlb_misses", 0x02, "l1i_tlb_refill"),
	COMMON("itlb_walks", 0x35, "itlb_walk"),
	COMMON("dtlb_accesses", 0x25, "l1d_tlb"),
	COMMON("dtlb_misses", 0x05, "l1d_tlb_refill"),
	COMMON("dtlb_walks", 0x34, "dtlb_walk"),
	{ "dtlb_read_misses", N1, V3, 0x4c, 0, 0, "l1d_tlb_refill_rd" },
	{ "dtlb_write_misses", N1, V3, 0x4d, 0, 0, "l1d_tlb_refill_wr" },
	{ "dtlb_reads", N1, V3, 0x4e, 0, 0, "l1d_tlb_rd" },
	{ "dtlb_writes", N1, V3, 0x4f, 0, 0, "l1d_tlb_wr" },
	COMMON("l2_tlb_accesses", 0x2f, "l2d_tlb"),
	COMMON("l2_tlb_misses", 0x2d, "l2d_tlb_refill"),
	{ "l2_tlb_read_misses", N1, V3, 0x5c, 0, 0, "l2d_tlb_refill_rd" },
	{ "l2_tlb_write_misses", N1, V3, 0x5d, 0, 0, "l2d_tlb_refill_wr" },
	{ "l2_tlb_reads", N1, V3, 0x5e, 0, 0, "l2d_tlb_rd" },
	{ "l2_tlb_writes", N1, V3, 0x5f, 0, 0, "l2d_tlb_wr" },

	/* Each of these counts on wrong paths too. */
	{ "loads", N1, ON, 0x70, 0, 0, "ld_spec" },
	{ "stores", N1, ON, 0x71, 0, 0, "st_spec" },
	{ "speculated_integer_ops", N1, ON, 0x73, 0, 0, "dp_spec" },
	{ "speculated_simd_ops", N1, ON, 0x74, 0, 0, "ase_spec" },
	{ "speculated_fp_ops", N1, ON, 0x75, 0, 0, "vfp_spec" },
	{ "speculated_branches", N1, ON, 0x76, 0, 0, "pc_write_spec" },
	{ "speculated_crypto_ops", N1, ON, 0x77, 0, 0, "crypto_spec" },
	{ "speculated_direct_branches", N1, V3, 0x78, 0, 0, "br_immed_spec" },
	{ "speculated_returns", N1, V3, 0x79, 0, 0, "br_return_spec" },
	{ "speculated_indirect_branches", N1, V3, 0x7a, 0, 0, "br_indirect_spec" },
	{ "speculated_isbs", N1, ON, 0x7c, 0, 0, "isb_spec" },
	{ "speculated_dsbs", N1, ON, 0x7d, 0, 0, "dsb_spec" },
	{ "speculated_dmbs", N1, ON, 0x7e, 0, 0, "dmb_spec" },
	{ "misaligned_accesses", N1, V3, 0x6a, 0, 0, "unaligned_ldst_spec" },
	{ 0 },
};

#define SLOTS "(dispatch_width * cycles)"
#define ISSUED "(1 - stalled_slots / " SLOTS ")"
#define EARLY_ISSUED "(1 - (stalled_slots - cycles) / " SLOTS ")"
#define WASTED "max(1 - ops / dispatched_ops, 0)"
/* Older cores do not count the cycles after a flush. Arm takes them as four for each. */
#define FLUSHES "speculated_branch_misses / cycles"

static const struct zibs_pmu_row formulas[] = {
	{ "frontend_bound_cycles", ANY, N1, "100 * frontend_stall_cycles / cycles" },
	{ "backend_bound_cycles", ANY, N1, "100 * backend_stall_cycles / cycles" },

	{ "frontend_bound", V1, V1,
	  "100 * max(frontend_empty_slots / " SLOTS " - 4 * " FLUSHES ", 0)" },
	{ "frontend_bound", EARLY_N2, EARLY_N2,
	  "100 * max((frontend_empty_slots - cycles) / " SLOTS " - " FLUSHES ", 0)" },
	{ "frontend_bound", N2, V2,
	  "100 * max(frontend_empty_slots / " SLOTS " - " FLUSHES ", 0)" },
	{ "frontend_bound", V3, ON,
	  "100 * max(frontend_empty_slots / " SLOTS " - recovery_cycles / cycles, 0)" },
	{ "backend_bound", EARLY_N2, V2,
	  "100 * max(backend_stalled_slots / " SLOTS " - 3 * " FLUSHES ", 0)" },
	{ "bad_speculation", EARLY_N2, EARLY_N2,
	  "100 * (" WASTED " * " EARLY_ISSUED " + 4 * " FLUSHES ")" },
	{ "bad_speculation", V1, V2, "100 * (" WASTED " * " ISSUED " + 4 * " FLUSHES ")" },
	{ "bad_speculation", V3, ON, "100 * (" WASTED " * " ISSUED " + recovery_cycles / cycles)" },
	{ "retiring", EARLY_N2, EARLY_N2, "100 * min(ops / dispatched_ops, 1) * " EARLY_ISSUED },
	{ "retiring", V1, ON, "100 * min(ops / dispatched_ops, 1) * " ISSUED },
	{ "backend_bound_memory", V3, ON,
	  "backend_bound * min(memory_stall_cycles / backend_stall_cycles, 1)" },

	{ "load_pki", N1, ON, "1000 * loads / instructions" },
	{ "store_pki", N1, ON, "1000 * stores / instructions" },
	{ "l1i_miss_rate", ANY, ON, "100 * l1i_misses / l1i_fetches" },
	{ "l2_miss_rate", ANY, ON, "100 * l2_misses / l2_accesses" },
	{ "l3_mpki", ANY, ON, "1000 * l3_read_misses / instructions" },
	{ "l3_demand_miss_rate", ANY, ON, "100 * l3_read_misses / l3_reads" },
	{ "dtlb_miss_rate", ANY, ON, "100 * dtlb_misses / dtlb_accesses" },
	{ "itlb_mpki", ANY, ON, "1000 * itlb_misses / instructions" },
	{ "itlb_miss_rate", ANY, ON, "100 * itlb_misses / itlb_accesses" },
	{ "itlb_l2_miss_rate", ANY, ON, "100 * itlb_walks / itlb_misses" },
	{ 0 },
};

static bool is_in(const struct zibs_pmu *pmu, const struct zibs_cpu *cpu)
{
	const struct zibs_cpuid *id = &cpu->id;

	if (*id->vendor || !id->family)
		return false;
	if (id->family == MICROSOFT && id->model == COBALT_100)
		return pmu->generation == EARLY_N2;
	return pmu->generation == ANY || (id->family == ARM_LIMITED && zibs_pmu_has_part(pmu, id));
}

static uint64_t encode(const struct zibs_core_event *event)
{
	return event->number;
}

#define ARM(id, words, which, width)                                                           \
	.name = (id), .title = (words), .vendor = "arm", .is_in = is_in, .events = events,     \
	.formulas = formulas, .generation = (which), .encode = encode, .device = "armv[89]_*", \
	.dispatch_width = (width)

const struct zibs_pmu zibs_arm_pmus[] = {
	{ ARM("neoverse-n1", "Neoverse N1", N1, 0), .parts = { 0xd0c } },
	{ ARM("neoverse-n2-r0p2", "Neoverse N2 up to r0p2", EARLY_N2, 5), .parts = { 0xd49 },
	  .before_stepping = 3 },
	{ ARM("neoverse-n2", "Neoverse N2", N2, 5), .parts = { 0xd49 } },
	{ ARM("neoverse-n3", "Neoverse N3", N3, 5), .parts = { 0xd8e } },
	{ ARM("neoverse-v1", "Neoverse V1", V1, 8), .parts = { 0xd40 } },
	{ ARM("neoverse-v2", "Neoverse V2", V2, 8), .parts = { 0xd4f } },
	{ ARM("neoverse-v3", "Neoverse V3", V3, 10), .parts = { 0xd84, 0xd83 } },
	{ ARM("pmuv3", "this Arm core", ANY, 0) },
	{ 0 },
};
