// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/binary/instruction.h"
#include "symbols/unwind/rules_inferred.h"

#define INSTRUCTIONS_MAX 256
#define BRANCHES_MAX 16
#define WORD 8
#define SET_BP_BYTES 3 /* of mov %rsp,%rbp */

/* One way through the code. Places on the stack count from rsp at its first instruction. */
struct trace {
	uint64_t offset; /* of the next instruction */
	int64_t sp;
	int64_t popped_from[CFI_IP];
	uint16_t popped; /* by register */
	bool bp_on_top;	 /* rbp was the last to be pushed, as far as is known */
};

/* For a return address at @at. Registers that the trace itself has pushed still have their values.
 */
static const struct cfi_rule *rule_returning_from(const struct trace *trace, int64_t at)
{
	struct cfi_rule rule = { .address = { .offset = at + WORD, .reg = CFI_SP } };

	if (at < 0)
		return NULL;
	for (uint32_t reg = 0; reg < CFI_IP; reg++)
		if (trace->popped >> reg & 1 && trace->popped_from[reg] >= 0)
			rule.saved[rule.saved_count++] = (struct cfi_formula){
				.offset = trace->popped_from[reg] - rule.address.offset, .reg = reg
			};
	rule.saved[rule.saved_count++] = (struct cfi_formula){ .offset = -WORD, .reg = CFI_IP };
	return cfi_rule_intern(&rule);
}

static int register_of(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? register_number(operand->reg.value) :
							      NO_REGISTER;
}

static bool sets_frame_pointer(const struct instruction *instruction)
{
	return instruction->decoded.mnemonic == ZYDIS_MNEMONIC_MOV &&
	       register_of(&instruction->operands[0]) == CFI_BP &&
	       register_of(&instruction->operands[1]) == CFI_SP;
}

/* Return: whether it moves the stack pointer by an amount that is known, if at all. */
static bool follow(struct trace *trace, const struct instruction *instruction)
{
	const ZydisDecodedOperand *operands = instruction->operands;
	ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
	int reg = register_of(operands);

	if (instruction->written >> CFI_SP & 1)
		trace->bp_on_top = mnemonic == ZYDIS_MNEMONIC_PUSH && reg == CFI_BP;
	if (mnemonic == ZYDIS_MNEMONIC_PUSH) {
		trace->sp -= WORD;
	} else if (mnemonic == ZYDIS_MNEMONIC_POP && reg != NO_REGISTER && reg != CFI_SP) {
		trace->popped |= 1U << reg;
		trace->popped_from[reg] = trace->sp;
		trace->sp += WORD;
	} else if (reg == CFI_SP && operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
		   (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB)) {
		trace->sp += (mnemonic == ZYDIS_MNEMONIC_ADD ? 1 : -1) * operands[1].imm.value.s;
	} else if (instruction->written >> CFI_SP & 1) {
		return false;
	}
	/* What follows a trap is the next function. */
	return mnemonic != ZYDIS_MNEMONIC_INT3 && mnemonic != ZYDIS_MNEMONIC_UD2 &&
	       mnemonic != ZYDIS_MNEMONIC_HLT;
}

/* The ways through the code that are still to be tried. */
struct search_state {
	const struct object *object;
	int instructions_left;
	size_t branch_count;
	struct trace branches[BRANCHES_MAX];
};

/* It falls through branches, which leaves any loop. A call ends it, since that may never return. */
static const struct cfi_rule *follow_path(struct search_state *search, struct trace trace)
{
	struct instruction next;

	while (search->instructions_left-- > 0 &&
	       instruction_at(&next, search->object, trace.offset)) {
		struct trace taken;

		/* A jump through the GOT is a call that returns straight to our caller. */
		if (next.flow == FLOW_RETURN ||
		    (next.flow == FLOW_JUMP && next.memory.rip_relative))
			return rule_returning_from(&trace, trace.sp);
		if (sets_frame_pointer(&next) && trace.bp_on_top)
			return rule_returning_from(&trace, trace.sp + WORD);
		if (next.flow == FLOW_CALL || !follow(&trace, &next))
			break;
		taken = trace;
		trace.offset += next.length;
		if (next.target && object_offset(search->object, next.target, &taken.offset) &&
		    search->branch_count < BRANCHES_MAX)
			search->branches[search->branch_count++] = taken;
		if (next.flow == FLOW_JUMP)
			break;
	}
	return NULL;
}

const struct cfi_rule *rule_inferred(const struct object *object, uint64_t offset)
{
	struct search_state search = {
		object, INSTRUCTIONS_MAX, 1, { { .offset = offset, .bp_on_top = true } }
	};
	const struct cfi_rule *rule = NULL;

	while (!rule && search.branch_count)
		rule = follow_path(&search, search.branches[--search.branch_count]);
	return rule;
}

int64_t frame_bytes_inferred(const struct object *object, uint64_t offset)
{
	struct trace trace = { .offset = offset };
	struct instruction next;

	if (!instruction_at(&next, object, offset - SET_BP_BYTES) || !sets_frame_pointer(&next))
		return -1;
	for (int left = INSTRUCTIONS_MAX; left && instruction_at(&next, object, trace.offset);
	     left--) {
		if (next.flow != FLOW_NEXT || !follow(&trace, &next))
			break;
		trace.offset += next.length;
	}
	return -trace.sp;
}
