// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/instruction.h"
#include "symbols/rules_inferred.h"

#define INSTRUCTIONS_MAX 256
#define WORD 8

/* Offsets count from the stack pointer at the first instruction. */
struct trace {
	int64_t sp;
	int64_t popped_from[CFI_IP];
	uint16_t popped; /* by register */
	int last_pushed; /* by the instruction before this one, or NO_REGISTER */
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

	trace->last_pushed = mnemonic == ZYDIS_MNEMONIC_PUSH ? reg : NO_REGISTER;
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

/*
 * Conditional branches are taken to fall through, which leaves any loop. A call ends the search,
 * since it may never return.
 */
const struct cfi_rule *rule_inferred(const struct object *object, uint64_t offset)
{
	struct trace trace = { .last_pushed = NO_REGISTER };
	struct instruction next;

	for (int count = 0; count < INSTRUCTIONS_MAX && instruction_at(&next, object, offset);
	     count++) {
		/* A jump through the GOT is a call that returns straight to our caller. */
		if (next.flow == FLOW_RETURN ||
		    (next.flow == FLOW_JUMP && next.memory.rip_relative))
			return rule_returning_from(&trace, trace.sp);
		if (sets_frame_pointer(&next) && (!count || trace.last_pushed == CFI_BP))
			return rule_returning_from(&trace, trace.sp + WORD);
		if (next.flow == FLOW_CALL || !follow(&trace, &next))
			break;
		offset += next.length;
		if (next.flow == FLOW_JUMP &&
		    (!next.target || !object_offset(object, next.target, &offset)))
			break;
	}
	return NULL;
}
