// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "symbols/binary/instruction.h"
#include "symbols/types/locals.h"
#include "symbols/types/members.h"

#define GENERAL_REGISTERS 16
#define LOCALS_MAX (1U << 20)

struct reading {
	struct types *types;
	GArray *locals;
	int frame_base;	 /* a register, REGISTER_CFA or NO_REGISTER */
	bool in_library; /* the function that is being read, which may be an inlined one */
};

/* The part of a variable that one expression places. */
struct piece {
	const Dwarf_Op *ops;
	size_t count;
	uint64_t offset;
	uint64_t size; /* 0 for the whole */
};

int register_in(const Dwarf_Op *op, uint8_t first_atom)
{
	return op->atom >= first_atom && op->atom < first_atom + GENERAL_REGISTERS ?
		       op->atom - first_atom :
		       NO_REGISTER;
}

bool constant_in(const Dwarf_Op *op, uint64_t *constant)
{
	bool literal = op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31;

	*constant = literal ? (uint64_t)op->atom - DW_OP_lit0 : op->number;
	return literal || (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts);
}

/* Return: how many operations at the start come to a register plus a constant. */
static size_t read_sum(const struct reading *reading, const struct piece *piece,
		       struct local *local)
{
	const Dwarf_Op *ops = piece->ops;
	uint64_t sum = ops->number, constant;
	size_t at = 1;

	local->base =
		ops->atom == DW_OP_fbreg ? reading->frame_base : register_in(ops, DW_OP_breg0);
	for (; at < piece->count; at++) {
		uint8_t next = at + 1 < piece->count ? ops[at + 1].atom : 0;

		if (ops[at].atom == DW_OP_plus_uconst) {
			sum += ops[at].number;
			continue;
		}
		if (!constant_in(&ops[at], &constant) ||
		    (next != DW_OP_plus && next != DW_OP_minus))
			break;
		sum += next == DW_OP_plus ? constant : -constant;
		at++;
	}
	local->offset = (int64_t)sum;
	return local->base == NO_REGISTER || local->offset != (int32_t)sum ? 0 : at;
}

static void add_local(struct reading *reading, struct local local)
{
	if (local.type && local.base != NO_REGISTER && reading->locals->len < LOCALS_MAX)
		g_array_append_val(reading->locals, local);
}

/* Code steps through an array of unknown length with a pointer to its elements. */
static const struct type *as_target(struct types *types, const struct type *type)
{
	return type->kind == TYPE_ARRAY && !type->size ? type_in_array(types, type->element) : type;
}

/*
 * A reference to a number is as likely to lead into a struct as into an array, and the `this` of an
 * empty class leads into something else for sure.
 */
static const struct type *telling_target(struct types *types, const struct type *pointer)
{
	const struct type *target = type_target(types, pointer);
	Dwarf_Die entry;

	if (!target || (target->kind == TYPE_RECORD && !target->member_count && target->size <= 1))
		return NULL;
	entry = pointer->entry;
	if (target->kind == TYPE_SCALAR && !pointer->holder && entry.addr &&
	    (dwarf_tag(&entry) != DW_TAG_pointer_type || *pointer->name == '&'))
		return NULL;
	return as_target(types, target);
}

static void add_in_memory(struct reading *reading, const struct piece *piece, struct local local)
{
	if (piece->size)
		local.type = type_pointer_at(local.type, piece->offset);
	local.in_memory = !local.type || local.type->size;
	if (!local.in_memory)
		local.type = as_target(reading->types, local.type);
	add_local(reading, local);
}

static void add_piece(struct reading *reading, const struct piece *piece, struct local local)
{
	size_t used = piece->count ? read_sum(reading, piece, &local) : 0;
	uint8_t last = used && used + 1 == piece->count ? piece->ops[used].atom : 0;

	if (used && used == piece->count) {
		add_in_memory(reading, piece, local);
		return;
	}
	/* Its address is kept in memory, as that of a Fortran argument is. */
	if (last == DW_OP_deref && !piece->size) {
		local.type = type_pointer_to(reading->types, as_target(reading->types, local.type));
		add_in_memory(reading, piece, local);
		return;
	}
	if (piece->count == 1) {
		local.base = register_in(piece->ops, DW_OP_reg0);
		local.offset = 0;
	} else if (last != DW_OP_stack_value) {
		return;
	}
	local.type = telling_target(reading->types, type_pointer_at(local.type, piece->offset));
	add_local(reading, local);
}

static void add_expression(struct reading *reading, const Dwarf_Op *ops, size_t count,
			   struct local local)
{
	struct piece piece = { .ops = ops };

	if (!count)
		return;
	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		if (op->atom == DW_OP_bit_piece)
			return;
		if (op->atom != DW_OP_piece)
			continue;
		piece.count = op - piece.ops;
		piece.size = op->number;
		if (piece.size == sizeof(uint64_t))
			add_piece(reading, &piece, local);
		piece = (struct piece){ .ops = op + 1, .offset = piece.offset + op->number };
	}
	if (piece.ops == ops)
		add_piece(reading, &(struct piece){ ops, count }, local);
}

/* A name says which array it is, unless the library, the language or the compiler chose it. */
static const char *telling_name(const struct reading *reading, Dwarf_Die *variable)
{
	const char *name = reading->in_library ? NULL : die_name(variable);

	if (!name || g_str_has_prefix(name, "__") || !strcmp(name, "this") || !strcmp(name, "self"))
		return NULL;
	return g_intern_string(name);
}

/* A list of locations says where each holds; a single one holds throughout the scope. */
static void add_variable(struct reading *reading, Dwarf_Die *variable, Dwarf_Die *scope)
{
	struct local local = { .variable = variable->addr };
	Dwarf_Attribute location;
	Dwarf_Addr base;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_attr(variable, DW_AT_location, &location) ||
	    !(local.type = type_of(reading->types, variable)))
		return;
	local.name = telling_name(reading, variable);
	local.in_library = reading->in_library;
	if (!dwarf_getlocation(&location, &ops, &count)) {
		for (ptrdiff_t at = 0;
		     (at = dwarf_ranges(scope, at, &base, &local.start, &local.end)) > 0;)
			add_expression(reading, ops, count, local);
		return;
	}
	die_load_locations(&location);
	for (ptrdiff_t at = 0; (at = dwarf_getlocations(&location, at, &base, &local.start,
							&local.end, &ops, &count)) > 0;) {
		if (local.start <= local.end)
			add_expression(reading, ops, count, local);
	}
}

static void add_scope(struct reading *reading, Dwarf_Die *scope, int depth)
{
	bool in_library = dwarf_tag(scope) == DW_TAG_lexical_block ?
				  reading->in_library :
				  die_is_standard(&reading->types->names, scope);
	Dwarf_Die child;

	die_for_each_child(&child, scope) {
		int tag = dwarf_tag(&child);

		reading->in_library = in_library;
		if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
			add_variable(reading, &child, scope);
		else if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
			 depth < SCOPES_MAX)
			add_scope(reading, &child, depth + 1);
	}
}

/* gcc counts from the frame's top, and clang from the frame pointer or the stack pointer. */
int function_frame_base(Dwarf_Die *function)
{
	Dwarf_Attribute base;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_getlocation(dwarf_attr(function, DW_AT_frame_base, &base), &ops, &count) ||
	    count != 1)
		return NO_REGISTER;
	return ops->atom == DW_OP_call_frame_cfa ? REGISTER_CFA : register_in(ops, DW_OP_reg0);
}

GArray *locals_read(struct types *types, Dwarf_Die *function)
{
	struct reading reading = { types, g_array_new(FALSE, FALSE, sizeof(struct local)),
				   function_frame_base(function) };

	add_scope(&reading, function, 0);
	return reading.locals;
}

static bool is_placed(const GArray *locals, const Dwarf_Die *variable, uint64_t address)
{
	for (size_t i = 0; i < locals->len; i++) {
		const struct local *local = &g_array_index(locals, struct local, i);

		if (local->variable == variable->addr && local->start <= address &&
		    address <= local->end)
			return true;
	}
	return false;
}

bool locals_lack_parameter(struct types *types, Dwarf_Die *function, const GArray *locals,
			   uint64_t entry)
{
	Dwarf_Die child;

	die_for_each_child(&child, function) {
		const struct type *type = dwarf_tag(&child) == DW_TAG_formal_parameter ?
						  type_of(types, &child) :
						  NULL;

		if (type && (type->kind == TYPE_RECORD || telling_target(types, type)) &&
		    !is_placed(locals, &child, entry))
			return true;
	}
	return false;
}
