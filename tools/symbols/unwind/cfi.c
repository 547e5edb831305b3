// SPDX-License-Identifier: GPL-2.0-or-later
#include <dwarf.h>
#include <glib.h>
#include <string.h>

#include "base/intern.h"
#include "symbols/unwind/cfi.h"

#define EXPRESSION_DEPTH 16

const struct cfi_rule *cfi_rule_intern(const struct cfi_rule *rule)
{
	return intern_bytes(rule, offsetof(struct cfi_rule, saved) +
					  rule->saved_count * sizeof(*rule->saved));
}

/* Where an operation lies in its expression matters only to branches, which are not evaluated. */
static struct cfi_formula expression(uint32_t reg, const Dwarf_Op *ops, size_t count)
{
	g_autofree Dwarf_Op *plain = g_new0(Dwarf_Op, count);

	for (size_t i = 0; i < count; i++) {
		plain[i].atom = ops[i].atom;
		plain[i].number = ops[i].number;
	}
	return (struct cfi_formula){ 0, intern_bytes(plain, count * sizeof(*plain)), count, reg };
}

static struct cfi_formula saved_formula(uint32_t reg, const Dwarf_Op *ops, size_t count)
{
	if (count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst)
		return (struct cfi_formula){ .offset = (int64_t)ops[1].number, .reg = reg };
	return expression(reg, ops, count);
}

const struct cfi_rule *cfi_rule_of_frame(Dwarf_Frame *frame)
{
	struct cfi_rule rule = {};
	Dwarf_Op room[3], *ops;
	size_t count;
	bool signal;

	if (dwarf_frame_info(frame, NULL, NULL, &signal) != CFI_IP ||
	    dwarf_frame_cfa(frame, &ops, &count) || !count)
		return NULL;
	rule.flags = signal ? CFI_SIGNAL : 0;
	if (count == 1 && ops->atom == DW_OP_bregx && ops->number < ZIBS_STACK_USER_REGS)
		rule.address =
			(struct cfi_formula){ .offset = (int64_t)ops->number2, .reg = ops->number };
	else
		rule.address = expression(ZIBS_STACK_USER_REGS, ops, count);
	for (uint32_t reg = 0; reg < ZIBS_STACK_USER_REGS; reg++) {
		if (reg == CFI_SP || dwarf_frame_register(frame, (int)reg, room, &ops, &count))
			continue;
		if (count)
			rule.saved[rule.saved_count++] = saved_formula(reg, ops, count);
		else if (reg == CFI_IP)
			rule.flags |= CFI_FIRST_FRAME;
	}
	return cfi_rule_intern(&rule);
}

const struct cfi_rule cfi_frame_pointer_rule = {
	.saved_count = 2,
	.address = { .offset = 16, .reg = CFI_BP },
	.saved = { { .offset = -16, .reg = CFI_BP }, { .offset = -8, .reg = CFI_IP } },
};

/* A function that realigns its stack has an expression, and keeps a frame pointer too. */
bool cfi_rule_uses_frame_pointer(const struct cfi_rule *rule)
{
	return rule->flags & CFI_KEEPS_FRAME_POINTER || rule->address.reg == CFI_BP ||
	       (rule->address.ops && rule->address.ops->atom == DW_OP_breg0 + CFI_BP);
}

enum cfi_result cfi_load(const struct cfi_state *state, uint64_t address, uint64_t *value)
{
	uint64_t at = address - state->copy_start;

	if (address < state->copy_start)
		return CFI_FAILED;
	if (at >= state->copy_bytes || state->copy_bytes - at < sizeof(*value))
		return CFI_PAST_COPY;
	memcpy(value, state->copy + at, sizeof(*value));
	return CFI_STEPPED;
}

/* Return: whether @op is one that only pushes. */
static bool operand(const Dwarf_Op *op, const struct cfi_state *state, uint64_t frame,
		    uint64_t *value)
{
	if (op->atom == DW_OP_call_frame_cfa)
		*value = frame;
	else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		*value = op->atom - DW_OP_lit0;
	else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		*value = op->number;
	else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg0 + CFI_IP)
		*value = state->regs[op->atom - DW_OP_breg0] + op->number;
	else if (op->atom == DW_OP_regx && op->number <= CFI_IP)
		*value = state->regs[op->number];
	else
		return false;
	return true;
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
	if (atom == DW_OP_plus)
		*left += right;
	else if (atom == DW_OP_minus)
		*left -= right;
	else if (atom == DW_OP_mul)
		*left *= right;
	else if (atom == DW_OP_and)
		*left &= right;
	else if (atom == DW_OP_shl)
		*left = right < 64 ? *left << right : 0;
	else if (atom == DW_OP_ge)
		*left = (int64_t)*left >= (int64_t)right;
	else
		return atom == DW_OP_drop;
	return true;
}

/* Knows what PLTs, signal trampolines, realigned stacks and assembly routines use. */
static enum cfi_result evaluate(const struct cfi_formula *formula, const struct cfi_state *state,
				uint64_t frame, uint64_t *value)
{
	enum cfi_result result = CFI_STEPPED;
	uint64_t stack[EXPRESSION_DEPTH];
	size_t depth = 0;

	for (size_t i = 0; i < formula->op_count && result == CFI_STEPPED; i++) {
		const Dwarf_Op *op = &formula->ops[i];

		if (depth < EXPRESSION_DEPTH && operand(op, state, frame, &stack[depth]))
			depth++;
		else if (depth && op->atom == DW_OP_plus_uconst)
			stack[depth - 1] += op->number;
		else if (depth && op->atom == DW_OP_deref)
			result = cfi_load(state, stack[depth - 1], &stack[depth - 1]);
		else if (depth > 1 && combine(op->atom, &stack[depth - 2], stack[depth - 1]))
			depth--;
		else if (op->atom != DW_OP_stack_value)
			result = CFI_FAILED;
	}
	if (!depth)
		return CFI_FAILED;
	*value = stack[depth - 1];
	return result;
}

static enum cfi_result restore(const struct cfi_formula *formula, const struct cfi_state *state,
			       uint64_t frame, uint64_t *value)
{
	uint64_t address = frame + formula->offset;

	if (formula->ops) {
		uint8_t last = formula->ops[formula->op_count - 1].atom;
		enum cfi_result result = evaluate(formula, state, frame, &address);

		*value = address;
		if (result != CFI_STEPPED || last == DW_OP_stack_value || last == DW_OP_regx)
			return result;
	}
	/* An epilogue's rules still point at what it has popped. */
	if (address < state->copy_start && formula->reg != CFI_IP) {
		*value = state->regs[formula->reg];
		return CFI_STEPPED;
	}
	return cfi_load(state, address, value);
}

enum cfi_result cfi_step(const struct cfi_rule *rule, struct cfi_state *state)
{
	enum cfi_result result = CFI_STEPPED;
	uint64_t values[ZIBS_STACK_USER_REGS], frame = 0;

	if (rule->flags & CFI_FIRST_FRAME ||
	    (rule->flags & CFI_FIRST_IF_NO_BP && !state->regs[CFI_BP]))
		return CFI_OUTERMOST;
	if (!rule->address.ops)
		frame = state->regs[rule->address.reg] + rule->address.offset;
	else
		result = evaluate(&rule->address, state, 0, &frame);
	for (size_t i = 0; i < rule->saved_count && result == CFI_STEPPED; i++)
		result = restore(&rule->saved[i], state, frame, &values[i]);
	if (result != CFI_STEPPED)
		return result;
	/* Only a signal's handler may have run on another stack than its caller. */
	if (frame < state->regs[CFI_SP] && !(rule->flags & CFI_SIGNAL))
		return CFI_FAILED;
	for (size_t i = 0; i < rule->saved_count; i++)
		state->regs[rule->saved[i].reg] = values[i];
	state->regs[CFI_SP] = frame;
	return state->regs[CFI_IP] ? CFI_STEPPED : CFI_OUTERMOST;
}
