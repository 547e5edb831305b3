// SPDX-License-Identifier: GPL-2.0-or-later
/* Tallies what the core does while one of its counters counts. pmu_events.c makes events of that.
 */
#include "zen.h"

static enum zen_source source_of_fill(const struct zen_access *access)
{
	switch (access->level) {
	case ZEN_L2:
		return ZEN_FROM_L2;
	case ZEN_L3:
		return ZEN_FROM_CCX;
	case ZEN_OTHER_CCX:
		return access->remote_node ? ZEN_FROM_FAR_CCX : ZEN_FROM_NEAR_CCX;
	default:
		return access->remote_node ? ZEN_FROM_FAR_DRAM : ZEN_FROM_NEAR_DRAM;
	}
}

/* @cause is the first of its tallies. */
static void count_fill(struct zen_cpu *cpu, enum zen_event cause, const struct zen_access *access)
{
	cpu->events[cause + source_of_fill(access)]++;
	if (cause < ZEN_EVENT_l2_prefetch_from_l2)
		zen_counted(cpu, miss_cycles) += access->miss_cycles;
}

/* Two misses in ascending order fetch the next line into L1, and at times one more into L2. */
static void prefetch_stream(struct zen_cpu *cpu, uint32_t line)
{
	uint32_t *previous = &cpu->streams[line / ZEN_PAGE_LINES % ARRAY_SIZE(cpu->streams)];
	bool ascending = line - *previous - 1 < 2;
	struct zen_access access;

	*previous = line;
	if (!ascending || line % ZEN_PAGE_LINES >= ZEN_PAGE_LINES - 2)
		return;
	zen_cache_prefetch(cpu, &access, line + 1, ZEN_L1);
	if (access.level != ZEN_L1)
		count_fill(cpu, ZEN_EVENT_l1_prefetch_from_l2, &access);
	if (line % 4 < 2) {
		zen_cache_prefetch(cpu, &access, line + 2, ZEN_L2);
		count_fill(cpu, ZEN_EVENT_l2_prefetch_from_l2, &access);
	}
}

static void count_access(struct zen_cpu *cpu, const struct zen_access *access, unsigned int flags,
			 enum zen_event cause)
{
	bool fills = access->level != ZEN_L1 && access->level != ZEN_DEVICE && !access->joined &&
		     !(flags & (ZEN_STREAMING | ZEN_EVICT));

	if (access->tlb_level != ZEN_TLB_L1)
		cpu->events[(access->tlb_level == ZEN_TLB_L2 ? ZEN_EVENT_dtlb_l2_hits_4k :
							       ZEN_EVENT_dtlb_walks_4k) +
			    zen_page_size_code(access)]++;
	if (!fills)
		return;
	count_fill(cpu, cause, access);
	if (!(flags & ZEN_PREFETCH))
		prefetch_stream(cpu, access->physical >> ZEN_LINE_SHIFT);
}

static void count_software_prefetch(struct zen_cpu *cpu, const struct zen_op *op)
{
	unsigned int flags = op->insn->flags;

	if (flags & ZEN_FOR_WRITING)
		zen_counted(cpu, prefetches_for_writing)++;
	else if (flags & ZEN_NON_TEMPORAL)
		zen_counted(cpu, prefetches_non_temporal)++;
	else
		zen_counted(cpu, prefetches)++;
	zen_counted(cpu, prefetches_in_l1) += op->load.mapped && op->load.level == ZEN_L1;
	zen_counted(cpu, prefetches_in_flight) += op->load.joined;
	count_access(cpu, &op->load, flags, ZEN_EVENT_software_prefetch_from_l2);
}

static void count_load(struct zen_cpu *cpu, const struct zen_op *op)
{
	const struct zen_access *load = &op->load;
	unsigned int bytes = op->insn->load_bytes;

	if (load->linear == cpu->last_store)
		cpu->events[bytes <= cpu->last_store_bytes ? ZEN_EVENT_loads_forwarded :
							     ZEN_EVENT_loads_blocked]++;
	if (unlikely(load->linear % ZEN_LINE_BYTES + bytes > ZEN_LINE_BYTES)) {
		bool two_pages = load->linear % TARGET_PAGE_SIZE + bytes > TARGET_PAGE_SIZE;

		cpu->events[two_pages ? ZEN_EVENT_loads_across_pages :
					ZEN_EVENT_loads_across_lines]++;
		zen_counted(cpu, bus_locks) += !!(op->insn->flags & ZEN_LOCKED);
	}
	count_access(cpu, load, op->insn->flags, ZEN_EVENT_load_from_l2);
}

static void count_memory(struct zen_cpu *cpu, const struct zen_op *op)
{
	if (op->loads && op->stores && op->load.linear == op->store.linear) {
		zen_counted(cpu, load_stores)++;
	} else {
		zen_counted(cpu, loads) += op->loads;
		zen_counted(cpu, stores) += op->stores;
		if (op->stores)
			count_access(cpu, &op->store, op->insn->flags, ZEN_EVENT_store_from_l2);
	}
	if (op->loads && (op->insn->flags & ZEN_PREFETCH))
		count_software_prefetch(cpu, op);
	else if (op->loads)
		count_load(cpu, op);
	if (op->stores) {
		cpu->last_store = op->store.linear;
		cpu->last_store_bytes = op->insn->store_bytes;
	}
}

static void count_branch(struct zen_cpu *cpu, const struct zen_op *op)
{
	unsigned int flags = op->insn->flags;
	enum zen_event kind = flags & ZEN_CONDITIONAL ? ZEN_EVENT_conditionals :
			      flags & ZEN_RETURN      ? ZEN_EVENT_returns :
			      flags & ZEN_INDIRECT    ? ZEN_EVENT_indirects :
							0;

	zen_counted(cpu, branches)++;
	zen_counted(cpu, taken) += op->taken;
	zen_counted(cpu, far_branches) += !!(flags & ZEN_MICROCODE);
	if (kind)
		cpu->events[kind]++;
	if (!op->mispredicted)
		return;
	zen_counted(cpu, branches_mispredicted)++;
	zen_counted(cpu, taken_mispredicted) += op->taken;
	cpu->events[kind + 1]++;
}

/* For an instruction that is not plain. */
void zen_activity_op(struct zen_cpu *cpu, const struct zen_op *op)
{
	unsigned int waited = op->loads ? op->load_cycles : 0;

	zen_counted(cpu, load_stall_cycles) += waited;
	zen_counted(cpu, other_stall_cycles) += op->stall_cycles - waited;
	zen_counted(cpu, microcoded) += !!(op->insn->flags & ZEN_MICROCODE);
	if (op->loads || op->stores)
		count_memory(cpu, op);
	if (op->insn->flags & ZEN_BRANCH)
		count_branch(cpu, op);
}

/* @access is NULL if the line is that of the fetch before. */
void zen_activity_fetch(struct zen_cpu *cpu, const struct zen_access *access)
{
	cpu->decoding = access && access->op_cache_miss;
	cpu->events[cpu->decoding ? ZEN_EVENT_op_cache_misses : ZEN_EVENT_op_cache_hits]++;
	if (!access || !access->mapped)
		return;
	if (access->tlb_level == ZEN_TLB_L2)
		zen_counted(cpu, itlb_l2_hits)++;
	else
		cpu->events[(access->tlb_level == ZEN_TLB_L1 ? ZEN_EVENT_itlb_hits_4k :
							       ZEN_EVENT_itlb_walks_4k) +
			    zen_page_size_code(access)]++;
	zen_counted(cpu, fetch_stall_cycles) += access->tlb_cycles + access->miss_cycles;
	if (access->level != ZEN_L1)
		count_fill(cpu, ZEN_EVENT_code_from_l2, access);
	else
		zen_counted(cpu, icache_hits) += access->op_cache_miss;
}

/* The running block has been played up to instruction @end. */
void zen_activity_retire(struct zen_cpu *cpu, unsigned int end)
{
	unsigned int fused = 0;

	for (unsigned int i = cpu->played; cpu->block->fused && i < end; i++)
		fused += cpu->block->insns[i].pairing == ZEN_FUSED;
	zen_counted(cpu, retired) += end - cpu->played;
	zen_counted(cpu, fused) += fused;
	if (cpu->decoding)
		zen_counted(cpu, decoded) += end - cpu->played - fused;
	for (unsigned int i = cpu->played; cpu->block->floating && i < end; i++) {
		const struct zen_insn *insn = &cpu->block->insns[i];

		if (insn->width_event)
			cpu->events[insn->width_event]++;
		if (insn->flop_event)
			cpu->events[insn->flop_event] += insn->flops;
	}
}
