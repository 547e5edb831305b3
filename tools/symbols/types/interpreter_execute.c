// SPDX-License-Identifier: GPL-2.0-or-later
/* What the instructions that compute addresses do. Any other just spoils what it writes. */
#include "symbols/binary/object_files.h"
#include "symbols/types/code.h"
#include "symbols/types/containers.h"
#include "symbols/types/interpreter.h"

/*
 * A call changes the registers that hold its results: rax and rdx, or in Go also rcx, rbx, rsi, rdi
 * and r8 to r11. Code reads any other register after a call only if the callee keeps it.
 */
#define RESULTS 0x0003
#define GO_RESULTS 0x0f3f
/* Keeps the name of what an instruction loads apart from the one that it gives to its index. */
#define RELOADED (1U << 31)
/* A stack pointer that was aligned is at no known distance from the frame's top, so far from it. */
#define ALIGNED_FRAME (-(1LL << 40))

/* Return: the register, if the operand is all or the lower half of a general one. */
static int whole_register(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->size >= 32 ?
		       register_number(operand->reg.value) :
		       NO_REGISTER;
}

/* Half of an address is none; of an index, it is that index. */
static struct value narrowed(struct value value, unsigned int bits)
{
	return bits == 64 || value.kind == VALUE_NUMBER ? value : VALUE_ANY;
}

static struct value read_operand(const struct abstract_state *state, const struct step *step,
				 size_t index)
{
	const ZydisDecodedOperand *operand = &step->instruction->operands[index];

	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return value_exact(VALUE_NUMBER, operand->imm.value.s);
	if (whole_register(operand) != NO_REGISTER)
		return narrowed(state->registers[whole_register(operand)], operand->size);
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->size == 64)
		return interpreter_load(state, step, interpreter_address(state, step, operand));
	return VALUE_ANY;
}

/* Before a number is copied or added to itself, so that its copies and multiples can be told. */
static void name_unknown(struct abstract_state *state, const struct step *step)
{
	const ZydisDecodedOperand *source = &step->instruction->operands[1];
	int number = source->type == ZYDIS_OPERAND_TYPE_MEMORY ?
			     register_number(source->mem.index ?: source->mem.base) :
			     whole_register(source);
	struct value *value = number == NO_REGISTER ? NULL : &state->registers[number];

	if (value && value->kind == VALUE_NUMBER && value->position.stride && !value->unknown)
		value->unknown = step->number;
}

/* If a register that was loaded from the frame turns out to be a pointer, its slot is one too. */
static struct value name_reloaded(struct abstract_state *state, const struct step *step)
{
	const ZydisDecodedOperand *source = &step->instruction->operands[1];
	struct value value = VALUE_ANY, address;

	if (source->type != ZYDIS_OPERAND_TYPE_MEMORY || source->size != 64)
		return value;
	address = interpreter_address(state, step, source);
	if (value_is_exact(&address, VALUE_FRAME)) {
		value.unknown = step->number | RELOADED;
		interpreter_store(state, step, address, sizeof(uint64_t), value);
	}
	return value;
}

/* Of what a number is sure to be a multiple. */
static int64_t factor_of(struct value value)
{
	value = value_join(value, value_exact(VALUE_NUMBER, 0), true);
	return value.kind == VALUE_NUMBER ? (int64_t)value.position.stride : 1;
}

static struct value product(struct value a, struct value b)
{
	if (value_is_exact(&b, VALUE_NUMBER))
		return value_multiply(a, b.position.offset);
	if (value_is_exact(&a, VALUE_NUMBER))
		return value_multiply(b, a.position.offset);
	return value_multiply(value_multiply(VALUE_ANY, factor_of(a)), factor_of(b));
}

static struct value shifted(struct value value, struct value count)
{
	if (!value_is_exact(&count, VALUE_NUMBER) || (uint64_t)count.position.offset > 31)
		return VALUE_ANY;
	return value_multiply(value, 1LL << count.position.offset);
}

/* A mask that clears low bits leaves a multiple: (i & 255) << 4 is often (i << 4) & 0xff0. */
static struct value masked(struct value value, struct value mask)
{
	if (value.kind != VALUE_NUMBER)
		return VALUE_CONTRADICTED;
	if (!value_is_exact(&mask, VALUE_NUMBER) || mask.position.offset <= 0)
		return VALUE_ANY;
	return value_multiply(VALUE_ANY, mask.position.offset & -mask.position.offset);
}

/* What setcc leaves in a register: 0 or 1. */
#define VALUE_FLAG ((struct value){ .choice = 1 })

static struct value zero_extended(const struct abstract_state *state,
				  const ZydisDecodedOperand *source)
{
	int number = source->type == ZYDIS_OPERAND_TYPE_REGISTER ?
			     register_number(source->reg.value) :
			     NO_REGISTER;

	return number != NO_REGISTER && value_equal(&state->registers[number], &VALUE_FLAG) ?
		       VALUE_FLAG :
		       VALUE_ANY;
}

static struct value compute(const struct abstract_state *state, const struct step *step)
{
	const struct instruction *instruction = step->instruction;
	size_t count = instruction->decoded.operand_count_visible;

	if (instruction->decoded.meta.category == ZYDIS_CATEGORY_CMOV)
		return value_join(read_operand(state, step, 0), read_operand(state, step, 1),
				  false);
	switch (instruction->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_CDQE:
		return read_operand(state, step, 1);
	case ZYDIS_MNEMONIC_MOVZX:
		return zero_extended(state, &instruction->operands[1]);
	case ZYDIS_MNEMONIC_LEA:
		return interpreter_address(state, step, &instruction->operands[1]);
	case ZYDIS_MNEMONIC_ADD:
		return value_add(read_operand(state, step, 0), read_operand(state, step, 1));
	case ZYDIS_MNEMONIC_SUB:
		return value_subtract(read_operand(state, step, 0), read_operand(state, step, 1));
	case ZYDIS_MNEMONIC_INC:
		return value_add(read_operand(state, step, 0), value_exact(VALUE_NUMBER, 1));
	case ZYDIS_MNEMONIC_DEC:
		return value_add(read_operand(state, step, 0), value_exact(VALUE_NUMBER, -1));
	case ZYDIS_MNEMONIC_NEG:
		return value_subtract(value_exact(VALUE_NUMBER, 0), read_operand(state, step, 0));
	case ZYDIS_MNEMONIC_NOT:
		return value_subtract(value_exact(VALUE_NUMBER, -1), read_operand(state, step, 0));
	case ZYDIS_MNEMONIC_SHL:
		return shifted(read_operand(state, step, 0), read_operand(state, step, 1));
	case ZYDIS_MNEMONIC_IMUL:
		return count < 2 ? VALUE_ANY :
				   product(read_operand(state, step, count - 2),
					   read_operand(state, step, count - 1));
	case ZYDIS_MNEMONIC_AND:
		if (whole_register(&instruction->operands[0]) == REGISTER_RSP)
			return value_exact(VALUE_FRAME, ALIGNED_FRAME);
		return masked(read_operand(state, step, 0), read_operand(state, step, 1));
	case ZYDIS_MNEMONIC_XOR:
		return instruction_is_with_itself(instruction) ? value_exact(VALUE_NUMBER, 0) :
								 VALUE_ANY;
	default:
		return VALUE_ANY;
	}
}

static void spoil(struct abstract_state *state, unsigned int registers)
{
	for (; registers; registers &= registers - 1)
		state->registers[__builtin_ctz(registers)] = VALUE_ANY;
}

/* A record of two words, such as a pair of an iterator and a flag, comes back in rax and rdx. */
static void take_results(struct abstract_state *state, const struct step *step)
{
	struct types *types = &step->variables->types;
	uint64_t target = step->instruction->target;
	Dwarf_Die scopes[SCOPES_MAX];
	const struct type *result;

	spoil(state, step->variables->object->go.size ? GO_RESULTS : RESULTS);
	if (!target || object_scopes(step->variables->object, target, scopes) < 2)
		return;
	result = type_of(types, &scopes[1]);
	if (!result || result->size > 2 * sizeof(uint64_t) || !type_pointer_at(result, 0))
		return;
	for (size_t word = 0; word < 2; word++) {
		const struct type *pointee =
			type_target(types, type_pointer_at(result, word * sizeof(uint64_t)));

		state->registers[REGISTER_RAX + word] =
			value_pointer(container_result(types, &scopes[1], pointee), NULL);
	}
}

static void push_or_pop(struct abstract_state *state, const struct step *step, bool push)
{
	struct value *top = &state->registers[REGISTER_RSP];
	struct value value =
		push ? read_operand(state, step, 0) : interpreter_load(state, step, *top);
	int number = whole_register(&step->instruction->operands[0]);

	*top = value_add(*top, value_exact(VALUE_NUMBER, push ? -8 : 8));
	if (push)
		interpreter_store(state, step, *top, sizeof(uint64_t), value);
	else if (number != NO_REGISTER)
		state->registers[number] = value;
}

static void write_memory(struct abstract_state *state, const struct step *step)
{
	const struct instruction *instruction = step->instruction;

	for (size_t i = 0; i < instruction->decoded.operand_count; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			interpreter_store(state, step, interpreter_address(state, step, operand),
					  operand->size / 8,
					  !i && operand->size == 64 ? compute(state, step) :
								      VALUE_ANY);
	}
}

void interpreter_execute(struct abstract_state *state, const struct step *step)
{
	const struct instruction *instruction = step->instruction;
	const ZydisDecodedOperand *first = &instruction->operands[0];
	ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
	int number = instruction->decoded.operand_count ? whole_register(first) : NO_REGISTER;
	struct value result;

	if (instruction->flow == FLOW_CALL) {
		take_results(state, step);
	} else if (mnemonic == ZYDIS_MNEMONIC_PUSH || mnemonic == ZYDIS_MNEMONIC_POP) {
		push_or_pop(state, step, mnemonic == ZYDIS_MNEMONIC_PUSH);
	} else if (instruction->decoded.meta.category == ZYDIS_CATEGORY_SETCC &&
		   instruction->written) {
		state->registers[__builtin_ctz(instruction->written)] = VALUE_FLAG;
	} else if (number == NO_REGISTER || !(first->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)) {
		if (mnemonic == ZYDIS_MNEMONIC_MOV)
			name_unknown(state, step);
		write_memory(state, step);
		/* Zydis does not list the result of a system call. */
		spoil(state, instruction->written | (mnemonic == ZYDIS_MNEMONIC_SYSCALL));
	} else {
		name_unknown(state, step);
		result = narrowed(compute(state, step), first->size);
		if (mnemonic == ZYDIS_MNEMONIC_MOV && value_equal(&result, &VALUE_ANY))
			result = name_reloaded(state, step);
		write_memory(state, step);
		spoil(state, instruction->written);
		state->registers[number] = result;
	}
}
