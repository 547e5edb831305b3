// SPDX-License-Identifier: GPL-2.0-or-later
/* Registers, the frame, and what addresses lead to. interpreter_execute.c has the instructions. */
#include <string.h>

#include "symbols/types/interpreter.h"

/* Below this, a constant is no address even in a program that is not position-independent. */
#define LOWEST_ADDRESS 0x10000

/* A place in something whose type is known. */
struct target {
	const struct type *type;
	struct strided_offset position;
	const char *name;     /* of the variable that it is, or of the pointer to it */
	bool through_pointer; /* which of the two */
};

void interpreter_reset(struct abstract_state *state)
{
	for (size_t i = 0; i < REGISTER_COUNT; i++)
		state->registers[i] = VALUE_ANY;
	state->spill_count = 0;
}

static const struct value *spilled_at(const struct abstract_state *state, int64_t offset)
{
	for (size_t i = 0; i < state->spill_count; i++) {
		if (state->spills[i].offset == offset)
			return &state->spills[i].value;
	}
	return NULL;
}

static bool join_into(struct value *value, const struct value *other, bool loop)
{
	struct value before = *value;

	if (value_equal(value, other))
		return false;
	*value = value_join(before, *other, loop);
	return !value_equal(value, &before);
}

bool interpreter_join(struct abstract_state *state, const struct abstract_state *other, bool loop)
{
	bool changed = false;
	size_t kept = 0;

	for (size_t i = 0; i < REGISTER_COUNT; i++)
		changed |= join_into(&state->registers[i], &other->registers[i], loop);
	for (size_t i = 0; i < state->spill_count; i++) {
		struct spill spill = state->spills[i];

		changed |= join_into(&spill.value, spilled_at(other, spill.offset) ?: &VALUE_ANY,
				     loop);
		if (spill.value.kind == VALUE_POINTER)
			state->spills[kept++] = spill;
	}
	state->spill_count = kept;
	return changed;
}

static bool is_in_frame(const struct value *value)
{
	return value->kind == VALUE_FRAME && !value->position.stride;
}

/* A scalar's place may be a member of something else that happens to hold the same value. */
static bool declares_pointer(const struct local *local)
{
	return local->base >= 0 && (!local->in_memory || local->type->kind == TYPE_RECORD);
}

void interpreter_prepare(struct abstract_state *state, const struct step *step)
{
	struct value declared[REGISTER_COUNT];
	unsigned int seen = 0, contradicted = 0;

	if (step->cfa_register != NO_REGISTER)
		state->registers[step->cfa_register] = value_exact(VALUE_FRAME, -step->cfa_offset);
	if (state->registers[REGISTER_RSP].kind != VALUE_FRAME)
		state->registers[REGISTER_RSP] =
			(struct value){ .kind = VALUE_FRAME, .position.stride = 1 };
	for (size_t i = 0; step->locals && i < step->locals->len; i++) {
		const struct local *local = step->locals->pdata[i];
		struct value value = value_pointer(local->type, local->name);

		if (!declares_pointer(local))
			continue;
		value.position.offset = -local->offset;
		if (!(seen >> local->base & 1))
			declared[local->base] = value;
		else if (!value_agree(&declared[local->base], value))
			contradicted |= 1U << local->base;
		seen |= 1U << local->base;
	}
	for (; seen; seen &= seen - 1) {
		int number = __builtin_ctz(seen);
		struct value *value = &state->registers[number];

		if (!(contradicted >> number & 1))
			*value = value_declare(*value, declared[number]);
		else if (value->kind == VALUE_POINTER)
			*value = VALUE_ANY;
	}
}

static struct value register_value(const struct abstract_state *state, ZydisRegister name)
{
	int number = register_number(name);

	if (name == ZYDIS_REGISTER_NONE)
		return value_exact(VALUE_NUMBER, 0);
	return number == NO_REGISTER ? VALUE_ANY : state->registers[number];
}

struct value interpreter_address(const struct abstract_state *state, const struct step *step,
				 const ZydisDecodedOperand *operand)
{
	const struct instruction *instruction = step->instruction;
	const ZydisDecodedOperandMem *mem = &operand->mem;
	uint64_t thread_pointer = step->variables->thread_pointer;
	struct value sum = register_value(state, mem->base);

	if (mem->segment == ZYDIS_REGISTER_GS || instruction->decoded.address_width != 64 ||
	    (mem->segment == ZYDIS_REGISTER_FS && !thread_pointer))
		return VALUE_ANY;
	if (mem->base == ZYDIS_REGISTER_RIP)
		sum = value_exact(VALUE_GLOBAL,
				  (int64_t)(instruction->address + instruction->length));
	if (mem->index != ZYDIS_REGISTER_NONE)
		sum = value_add(sum, value_multiply(register_value(state, mem->index), mem->scale));
	if (mem->segment == ZYDIS_REGISTER_FS)
		sum = value_add(sum, value_exact(VALUE_GLOBAL, (int64_t)thread_pointer));
	return value_add(sum, value_exact(VALUE_NUMBER, mem->disp.value));
}

/* The largest variable there, since a smaller one may be a copy of its member. */
static bool find_local(const struct abstract_state *state, const struct step *step,
		       struct strided_offset position, struct target *target)
{
	bool contradicted = false;

	for (size_t i = 0; step->locals && i < step->locals->len; i++) {
		const struct local *local = step->locals->pdata[i];
		struct value base = local->base == REGISTER_CFA ? value_exact(VALUE_FRAME, 0) :
								  state->registers[local->base];
		uint64_t into = (uint64_t)position.offset - base.position.offset - local->offset;

		if (!local->in_memory || !is_in_frame(&base) || into >= local->type->size)
			continue;
		if (target->type && local->type->size <= target->type->size) {
			contradicted |= local->type->size == target->type->size &&
					!type_same(local->type, target->type);
			continue;
		}
		*target = (struct target){
			local->type, { (int64_t)into, position.stride }, local->name, false
		};
		contradicted = false;
	}
	return target->type && !contradicted;
}

static bool find_global(const struct step *step, struct strided_offset position,
			struct target *target)
{
	const struct function *symbol = symtab_find(step->variables->symbols, position.offset);
	struct variable variable;

	if (!symbol)
		return false;
	variable = variables_describe(step->variables, symbol);
	position.offset = (int64_t)(position.offset - symbol->start);
	*target = (struct target){ variable.type, position, variable.name, false };
	return variable.type;
}

static bool find_target(const struct abstract_state *state, const struct step *step,
			struct value address, struct target *target)
{
	*target = (struct target){ 0 };
	switch (address.kind) {
	case VALUE_POINTER:
		*target = (struct target){ address.type, address.position, address.origin, true };
		return type_fold(target->type, &target->position);
	case VALUE_FRAME:
		return find_local(state, step, address.position, target);
	case VALUE_NUMBER:
		return step->variables->fixed &&
		       (uint64_t)address.position.offset >= LOWEST_ADDRESS &&
		       find_global(step, address.position, target);
	case VALUE_GLOBAL:
		return find_global(step, address.position, target);
	default:
		return false;
	}
}

/* Such as "table", "rows[]", "config.names" or, through a pointer, "matrix.cells". */
static const char *origin_of(const struct target *target, const struct member_location *location,
			     const char *path)
{
	const char *name = target->name;
	g_autofree char *text = NULL;

	if (location->owner && (target->through_pointer || !name)) {
		name = strchr(location->owner->name, ' ');
		name = name ? name + 1 : location->owner->name;
	}
	if (!name)
		return NULL;
	text = g_strconcat(
		name,
		!location->owner && (location->indexed || target->through_pointer) ? "[]" : "",
		*path ? "." : "", path, NULL);
	return g_intern_string(text);
}

struct value interpreter_load(const struct abstract_state *state, const struct step *step,
			      struct value address)
{
	g_autoptr(GString) path = NULL;
	const struct type *pointee;
	struct target target;
	struct member_location location;

	/* The thread's control block begins with its own address. */
	if (address.kind == VALUE_GLOBAL && !address.position.stride &&
	    (uint64_t)address.position.offset == step->variables->thread_pointer)
		return address;
	/* Only what is no variable can be trusted not to change through a pointer. */
	if (!find_target(state, step, address, &target))
		return is_in_frame(&address) && !target.type ?
			       *(spilled_at(state, address.position.offset) ?: &VALUE_ANY) :
			       VALUE_ANY;
	path = g_string_new(NULL);
	if (!type_locate(target.type, target.position, sizeof(uint64_t), &location, path) ||
	    location.within)
		return VALUE_ANY;
	pointee = type_target(&step->variables->types, location.leaf);
	return value_pointer(pointee, pointee ? origin_of(&target, &location, path->str) : NULL);
}

void interpreter_store(struct abstract_state *state, struct value address, uint64_t bytes,
		       struct value value)
{
	size_t kept = 0;

	if (!is_in_frame(&address))
		return;
	for (size_t i = 0; i < state->spill_count; i++) {
		uint64_t after = (uint64_t)state->spills[i].offset - address.position.offset;

		if (after >= bytes && -after >= sizeof(uint64_t))
			state->spills[kept++] = state->spills[i];
	}
	if (value.kind == VALUE_POINTER && kept < SPILLS_MAX)
		state->spills[kept++] = (struct spill){ address.position.offset, value };
	state->spill_count = kept;
}

/* A wider access through a pointer to bytes follows a cast, unless it is a vector's. */
static bool fits(const struct target *target, uint64_t width)
{
	return !target->through_pointer || target->type->size > 1 || width == 1 ||
	       width > sizeof(uint64_t);
}

struct access interpreter_access(const struct abstract_state *state, const struct step *step,
				 const ZydisDecodedOperand *operand)
{
	struct value address = interpreter_address(state, step, operand);
	struct access access = { .stack = address.kind == VALUE_FRAME };
	g_autoptr(GString) path = g_string_new(NULL);
	uint64_t width = MAX(operand->size / 8, 1);
	struct target target;
	struct member_location location;
	bool found = find_target(state, step, address, &target) && fits(&target, width) &&
		     type_locate(target.type, target.position, width, &location, path);

	/* Any other global is better known by the sample's address. */
	if (address.kind == VALUE_GLOBAL && (uint64_t)address.position.offset >> 62 == 1)
		access.variable = found || !address.position.stride ? target.name : NULL;
	else if (address.kind != VALUE_POINTER && address.kind != VALUE_FRAME)
		return access;
	if (!found ||
	    !(location.owner || location.indexed || target.through_pointer || access.variable))
		return access;
	access.type = location.owner ?: location.leaf;
	access.member = location.owner ? g_intern_string(path->str) : NULL;
	access.offset = location.offset;
	access.origin = location.owner ? NULL : target.name;
	return access;
}
