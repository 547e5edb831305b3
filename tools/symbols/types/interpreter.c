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
	bool element;	      /* the pointer is known to lead into an array */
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

/* If there is no room, a pointer takes the place of something else. */
static bool add_spill(struct abstract_state *state, struct spill spill)
{
	size_t at = state->spill_count;

	if (value_equal(&spill.value, &VALUE_ANY))
		return false;
	if (at < SPILLS_MAX) {
		state->spills[state->spill_count++] = spill;
		return true;
	}
	while (spill.value.kind == VALUE_POINTER && at--) {
		if (state->spills[at].value.kind == VALUE_NUMBER) {
			state->spills[at] = spill;
			return true;
		}
	}
	return false;
}

bool interpreter_join(struct abstract_state *state, const struct abstract_state *other, bool loop)
{
	size_t count = state->spill_count;
	bool changed = false;

	for (size_t i = 0; i < REGISTER_COUNT; i++)
		changed |= join_into(&state->registers[i], &other->registers[i], loop);
	state->spill_count = 0;
	for (size_t i = 0; i < count; i++) {
		struct spill spill = state->spills[i];

		changed |= join_into(&spill.value, spilled_at(other, spill.offset) ?: &VALUE_ANY,
				     loop);
		add_spill(state, spill);
	}
	for (size_t i = 0; i < other->spill_count; i++) {
		struct spill spill = other->spills[i];

		if (spill.value.kind >= VALUE_POINTER && !spilled_at(state, spill.offset))
			changed |= add_spill(state, spill);
	}
	return changed;
}

static bool is_in_frame(const struct value *value)
{
	return value_is_exact(value, VALUE_FRAME);
}

static void type_if_copy(struct value *value, struct value number, struct value pointer)
{
	if (value->kind == VALUE_NUMBER && value->unknown == number.unknown &&
	    value->position.stride == 1 && !value->choice)
		*value = value_add(pointer, value_exact(VALUE_NUMBER,
							(int64_t)((uint64_t)value->position.offset -
								  number.position.offset)));
}

/* What was a mere @number has turned out to be @pointer, and so have the copies of it. */
static void type_copies(struct abstract_state *state, struct value number, struct value pointer)
{
	if (number.kind != VALUE_NUMBER || !number.unknown || number.position.stride != 1 ||
	    number.choice)
		return;
	for (size_t i = 0; i < REGISTER_COUNT; i++)
		type_if_copy(&state->registers[i], number, pointer);
	for (size_t i = 0; i < state->spill_count; i++)
		type_if_copy(&state->spills[i].value, number, pointer);
}

/* LLVM may go on calling a register a pointer after it has made an index of it. */
static bool is_index(const struct value *value)
{
	return value->kind == VALUE_NUMBER && value->position.stride != 1 &&
	       value->position.offset < LOWEST_ADDRESS;
}

/* A scalar's place may be a member of something else that happens to hold the same value. */
static bool declares_pointer(const struct abstract_state *state, const struct local *local)
{
	const struct type *followed;

	if (local->base < 0 || is_index(&state->registers[local->base]))
		return false;
	if (local->type->kind == TYPE_RECORD)
		return true;
	followed = state->registers[local->base].type;
	/* The library handles a record's parts as numbers, as in its atomic operations. */
	return !local->in_memory && !(local->in_library && followed &&
				      (followed->kind == TYPE_RECORD || followed->part));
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

		if (!declares_pointer(state, local))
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

		if (!(contradicted >> number & 1)) {
			type_copies(state, *value, declared[number]);
			*value = value_declare(*value, declared[number]);
		} else if (value->kind == VALUE_POINTER) {
			*value = VALUE_CONTRADICTED;
		}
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
	address = value_widen(address);
	switch (address.kind) {
	case VALUE_POINTER:
		if (address.type->below && address.position.offset < 0)
			address.type = address.type->below;
		*target = (struct target){ address.type, address.position, address.origin, true,
					   address.type->in_array || address.position.stride };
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
	const struct type *owner = location->owner;
	/* A pointer to one of the library's containers is mostly a reference to just that one. */
	bool indexed = location->indexed ||
		       (location->library ? target->element : target->through_pointer);
	const char *name = target->name;
	g_autofree char *text = NULL;

	if (owner && !owner->library && (target->through_pointer || !name)) {
		name = strchr(owner->name, ' ');
		name = name ? name + 1 : owner->name;
	}
	if (!name || location->part)
		return NULL;
	text = g_strconcat(name, (!owner || owner->library) && indexed ? "[]" : "",
			   *path ? "." : "", path, NULL);
	return g_intern_string(text);
}

/* The pointer that the debug info says is at @address; or anything. */
static struct value declared_at(const struct abstract_state *state, const struct step *step,
				struct value address, struct target *target)
{
	g_autoptr(GString) path = NULL;
	struct member_location location;
	const struct type *pointee;

	if (!find_target(state, step, address, target))
		return VALUE_ANY;
	path = g_string_new(NULL);
	if (!type_locate(target->type, target->position, sizeof(uint64_t), &location, path) ||
	    location.within)
		return VALUE_ANY;
	pointee = type_target(&step->variables->types, location.leaf);
	return value_pointer(pointee, pointee ? origin_of(target, &location, path->str) : NULL);
}

/* One of the two places that a value with a choice may be. */
static struct value chosen(struct value value, bool second)
{
	int64_t offset = second ? value.choice : 0;

	value.choice = 0;
	return value_add(value, value_exact(VALUE_NUMBER, offset));
}

struct value interpreter_load(const struct abstract_state *state, const struct step *step,
			      struct value address)
{
	const struct value *spilled =
		is_in_frame(&address) ? spilled_at(state, address.position.offset) : NULL;
	struct value declared;
	struct target target;

	/* The thread's control block begins with its own address. */
	if (value_is_exact(&address, VALUE_GLOBAL) &&
	    (uint64_t)address.position.offset == step->variables->thread_pointer)
		return address;
	if (address.choice)
		return value_join(interpreter_load(state, step, chosen(address, false)),
				  interpreter_load(state, step, chosen(address, true)), false);
	declared = declared_at(state, step, address, &target);
	if (declared.kind == VALUE_POINTER)
		return spilled && spilled->kind == VALUE_POINTER ?
			       value_declare(*spilled, declared) :
			       declared;
	/* Only what is no variable can be trusted not to change through a pointer. */
	return spilled && !target.type ? *spilled : VALUE_ANY;
}

void interpreter_store(struct abstract_state *state, const struct step *step, struct value address,
		       uint64_t bytes, struct value value)
{
	struct value declared = VALUE_ANY;
	size_t kept = 0;

	/* What is stored in a pointer is one, as the result of malloc() is. */
	if (value.kind == VALUE_NUMBER && value.unknown)
		declared = declared_at(state, step, address, &(struct target){});
	if (declared.kind == VALUE_POINTER)
		type_copies(state, value, declared);
	if (!is_in_frame(&address))
		return;
	for (size_t i = 0; i < state->spill_count; i++) {
		uint64_t after = (uint64_t)state->spills[i].offset - address.position.offset;

		if (after >= bytes && -after >= sizeof(uint64_t))
			state->spills[kept++] = state->spills[i];
	}
	state->spill_count = kept;
	add_spill(state, (struct spill){ address.position.offset,
					 declared.kind == VALUE_POINTER ? declared : value });
}

struct value interpreter_argument(const struct abstract_state *state, const struct step *step,
				  struct value value)
{
	struct target target;

	if (value.kind == VALUE_POINTER)
		return value;
	if (value.kind == VALUE_NUMBER || !find_target(state, step, value, &target))
		return VALUE_ANY;
	value = value_pointer(target.type, target.name);
	value.position = target.position;
	return value;
}

/* A wider access through a pointer to bytes follows a cast, unless it is a vector's. So does a
 * narrow one to a pointer. */
static bool fits(const struct target *target, uint64_t width)
{
	if (target->type->kind == TYPE_POINTER && width < sizeof(uint64_t))
		return false;
	return !target->through_pointer || target->type->size > 1 || width == 1 ||
	       width > sizeof(uint64_t);
}

static struct access access_at(const struct abstract_state *state, const struct step *step,
			       struct value address, uint64_t width)
{
	g_autoptr(GString) path = g_string_new(NULL);
	struct access access = {};
	const char *variable = NULL;
	struct target target;
	struct member_location location;
	bool found = find_target(state, step, address, &target) && fits(&target, width) &&
		     type_locate(target.type, target.position, width, &location, path);

	/* Any other global is better known by the sample's address. */
	if (address.kind == VALUE_GLOBAL && (uint64_t)address.position.offset >> 62 == 1)
		variable = found || !address.position.stride ? target.name : NULL;
	else if (address.kind != VALUE_POINTER && address.kind != VALUE_FRAME)
		return access;
	if (found && (location.owner || location.indexed || target.through_pointer || variable))
		access = access_of(target.type, &location, path->str);
	if (access.type && !access.member && !access.part &&
	    (!location.library || target.element || location.indexed)) {
		access.indexed = true;
		access.origin = target.name;
	}
	access.variable = variable;
	access.stack = address.kind == VALUE_FRAME;
	return access;
}

/* Such as "{left|right}", where the code picks one of two members without a branch. */
static struct access access_to_either(struct access first, struct access second)
{
	g_autofree char *both = NULL;

	if (first.type != second.type || first.part != second.part ||
	    !first.member != !second.member)
		return (struct access){};
	first.into = NO_OFFSET;
	if (first.member == second.member)
		return first;
	both = g_strdup_printf("{%s|%s}", first.member, second.member);
	first.member = g_intern_string(both);
	return first;
}

struct access interpreter_access(const struct abstract_state *state, const struct step *step,
				 const ZydisDecodedOperand *operand)
{
	struct value address = interpreter_address(state, step, operand);
	uint64_t width = MAX(operand->size / 8, 1);

	if (address.kind != VALUE_POINTER || !address.choice)
		return access_at(state, step, value_widen(address), width);
	return access_to_either(access_at(state, step, chosen(address, false), width),
				access_at(state, step, chosen(address, true), width));
}
