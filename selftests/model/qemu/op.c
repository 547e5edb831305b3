// SPDX-License-Identifier: GPL-2.0-or-later
/* IBS Op: which op is tagged, whether the filters pass it, and what is said of it. */
#include "zen.h"

#define DISPATCH_GROUP 8
/* A published recording on a Zen 5 had 18 in 427,506 samples. */
#define RIP_INVALID_ONE_IN 23750

/* Whenever the op counter starts again by itself, it does so from seven random bits. */
static uint32_t random_count(struct zen_cpu *cpu)
{
	return zen_random_below(cpu, 128);
}

/*
 * The period has ended. If it did so during a stall, the tag falls on any op of the group that is
 * dispatched next, and not on the op that stalled.
 */
ZEN_RARE bool zen_op_is_tagged(struct zen_cpu *cpu)
{
	struct zen_unit *unit = &cpu->units[ZEN_OP];

	if (!unit->ops_to_tag)
		unit->ops_to_tag = unit->left ? 1 + zen_random_below(cpu, DISPATCH_GROUP) : 1;
	return !--unit->ops_to_tag;
}

ZEN_RARE void zen_op_flush(struct zen_cpu *cpu)
{
	zen_tallied(cpu, ZEN_OP, flushed)++;
	zen_unit_restart(cpu, ZEN_OP, random_count(cpu));
}

/* Leaves the access to be reported in @op->load. Hardware has two ops for two addresses. */
static void choose_access(struct zen_cpu *cpu, struct zen_op *op)
{
	if (op->insn->flags & ZEN_EVICT)
		op->loads = false;
	if (op->loads && op->stores && op->load.linear != op->store.linear) {
		op->loads = zen_one_in(cpu, 2);
		op->stores = !op->loads;
	}
	if (op->stores && !op->loads)
		op->load = op->store;
}

static bool passes_latency_filter(struct zen_cpu *cpu, const struct zen_op *op)
{
	uint64_t ctl = zen_defect_control(OP_CTL, cpu->msrs[OP_CTL]);
	unsigned int threshold = (field_get(ctl, OP_CTL_LATENCY_THRESHOLD) + 1) * THRESHOLD_CYCLES;

	if (zen_switch(erratum1606) && !(ctl & OP_CTL_L3_MISS_ONLY) && zen_one_in(cpu, 8))
		return true;
	return op->loads && !(op->insn->flags & ZEN_PREFETCH) && op->load.miss_cycles > threshold;
}

static bool op_passes(struct zen_cpu *cpu, const struct zen_op *op)
{
	uint64_t ctl = cpu->msrs[OP_CTL], ctl2 = cpu->msrs[OP_CTL2];
	bool missed_l3 = (op->loads || op->stores) && op->load.level > ZEN_L3;

	if (ctl2 & (op->rip >> 63 ? OP_CTL2_DROP_KERNEL : OP_CTL2_DROP_USER))
		return false;
	if ((ctl2 & OP_CTL2_STREAMING_ONLY) && !(op->insn->flags & ZEN_STREAMING))
		return false;
	if ((ctl & OP_CTL_L3_MISS_ONLY) && !missed_l3)
		return false;
	return !(ctl & OP_CTL_LATENCY_FILTER) || passes_latency_filter(cpu, op);
}

static void describe_branch(struct zen_cpu *cpu, const struct zen_op *op)
{
	uint64_t *data = &cpu->msrs[OP_DATA];

	*data |= OP_DATA_BRANCH;
	field_put(data, OP_DATA_RETURN, !!(op->insn->flags & ZEN_RETURN));
	field_put(data, OP_DATA_TAKEN, op->taken);
	field_put(data, OP_DATA_MISPREDICTED, op->mispredicted);
	cpu->msrs[BRANCH_TARGET] = op->target;
}

/*
 * Ops retire in order, so none does before the misses ahead of it end. One that needs their data
 * spends that time completing; any other completes early and then waits.
 */
static void describe_times(struct zen_cpu *cpu, const struct zen_op *op)
{
	unsigned int to_complete = 5 + zen_random_below(cpu, 24);
	unsigned int to_retire = 2 + zen_random_below(cpu, 24);
	unsigned int own = op->stall_cycles, behind = zen_window_remaining(cpu);
	bool missed = op->loads && !(op->insn->flags & ZEN_PREFETCH) && op->load.miss_cycles;

	/* A load takes its whole latency, however little of it stalls the core. */
	if (missed)
		own += op->load.tlb_cycles + op->load.miss_cycles - op->load_cycles;
	else if (op->insn->reads & cpu->window.waiting)
		own = MAX(own, behind);
	to_retire += behind - MIN(behind, own);
	field_put(&cpu->msrs[OP_DATA], OP_DATA_COMPLETION_TO_RETIRE, to_retire);
	field_put(&cpu->msrs[OP_DATA], OP_DATA_TAG_TO_RETIRE, to_complete + own + to_retire);
}

/* Every register starts as junk, and only valid fields are then filled in. */
static void describe_op(struct zen_cpu *cpu, const struct zen_op *op)
{
	bool rip_invalid =
		zen_one_in(cpu, RIP_INVALID_ONE_IN) || zen_percent(cpu, zen_switch(rip_invalid));
	uint64_t *data = &cpu->msrs[OP_DATA];

	cpu->msrs[OP_RIP] = rip_invalid ? zen_junk_address(cpu) : op->rip;
	cpu->msrs[BRANCH_TARGET] = zen_junk_address(cpu);
	*data = zen_random(cpu) & ZEN_BITS(36, 32);

	describe_times(cpu, op);
	field_put(data, OP_DATA_FUSED, op->insn->pairing == ZEN_FUSED);
	field_put(data, OP_DATA_RIP_INVALID, rip_invalid);
	field_put(data, OP_DATA_MICROCODE, !!(op->insn->flags & ZEN_MICROCODE));
	if (op->insn->flags & ZEN_BRANCH)
		describe_branch(cpu, op);
	zen_op_describe_access(cpu, op);
}

ZEN_RARE void zen_op_retire(struct zen_cpu *cpu, struct zen_op *op)
{
	uint32_t since_tag;

	choose_access(cpu, op);
	if (!op_passes(cpu, op)) {
		zen_tallied(cpu, ZEN_OP, rejected)++;
		zen_unit_restart(cpu, ZEN_OP, random_count(cpu));
		return;
	}
	describe_op(cpu, op);
	zen_defect_sample(cpu->msrs);

	/* The counter started again at the tag, and ran until now. */
	since_tag = field_get(cpu->msrs[OP_DATA], OP_DATA_TAG_TO_RETIRE);
	if (cpu->msrs[OP_CTL] & OP_CTL_COUNT_OPS)
		since_tag = MIN(since_tag, 256);
	zen_unit_latch(cpu, ZEN_OP, random_count(cpu) + since_tag);
}
