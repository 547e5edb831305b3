// SPDX-License-Identifier: GPL-2.0-or-later
#include "lib/errors.h"
#include "probes/variables.h"
#include "symbols/binary/instruction.h"
#include "symbols/types/locals.h"
#include "symbols/unwind/rules.h"

#define FLOAT_REGISTERS 8
#define WORD ((int64_t)sizeof(uint64_t))

const int argument_registers[ARGUMENT_REGISTERS] = { 5, 4, 1, 2, 8, 9 };

/*
 * The first instruction of a function may belong to a call that was inlined there, and that of an
 * inlined copy to any block. So the innermost scope is the one that the place names.
 */
void variable_scope_init(struct variable_scope *scope, struct object *object,
			 const struct code_place *place)
{
	*scope = (struct variable_scope){ object, .kind = place->kind, .address = place->address };
	types_init(&scope->types, object);
	scope->count = object ? object_scopes(object, place->address, scope->scopes) : 0;
	if (scope->count < 2)
		scope->count = 0;
	else if (place->kind != PLACE_LINE)
		scope->count = 2;
	if (scope->count && place->kind == PLACE_INLINED)
		scope->scopes[scope->count++] = place->copy;
}

void variable_scope_release(struct variable_scope *scope)
{
	types_release(&scope->types);
}

/* Appends the names of the others to @names, unless that is NULL. */
static bool find_in(Dwarf_Die *parent, const char *name, Dwarf_Die *variable, GString *names)
{
	die_for_each_child(variable, parent) {
		int tag = dwarf_tag(variable);

		if ((tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) ||
		    !die_name(variable) || dwarf_hasattr(variable, DW_AT_declaration))
			continue;
		if (!strcmp(die_name(variable), name))
			return true;
		if (names)
			g_string_append_printf(names, "%s%s", names->len ? ", " : "there are ",
					       die_name(variable));
	}
	return false;
}

int variable_find(struct variable_scope *scope, const char *name, Dwarf_Die *variable,
		  struct zibs_error *err)
{
	g_autoptr(GString) names = g_string_new(NULL);

	if (!scope->count)
		return zibs_fail(
			err, -ENOENT,
			"build it with -g or install its debug package, or read $arg1 to $arg6",
			"there is no debug info to find %s with", name);
	for (size_t i = scope->count; --i;) {
		if (find_in(&scope->scopes[i], name, variable, names))
			return 0;
		if (dwarf_tag(&scope->scopes[i]) != DW_TAG_lexical_block)
			break;
	}
	if (find_in(&scope->scopes[0], name, variable, NULL))
		return 0;
	return zibs_fail(err, -ENOENT, names->len ? names->str : "it has no variables",
			 "there is no variable %s there", name);
}

/*
 * Unoptimised code copies its arguments to the stack, and its debug info tells only of those
 * copies. At the entry they are still where the calling convention has put them.
 */
static bool locate_by_convention(struct variable_scope *scope, Dwarf_Die *variable,
				 struct fetch *fetch)
{
	const struct type *result = type_of(&scope->types, &scope->scopes[1]);
	size_t integers = 0, floats = 0;
	int64_t stack_offset = 0;
	Dwarf_Die parameter;

	if (result && result->kind == TYPE_RECORD)
		return false;
	die_for_each_child(&parameter, &scope->scopes[1]) {
		const struct type *type;

		if (dwarf_tag(&parameter) != DW_TAG_formal_parameter)
			continue;
		type = type_of(&scope->types, &parameter);
		if (!type || type->kind == TYPE_RECORD || type->size > WORD)
			return false;
		if (type_is_floating(type) && floats++ < FLOAT_REGISTERS)
			continue;
		if (!type_is_floating(type) && integers < ARGUMENT_REGISTERS)
			*fetch = (struct fetch){ .base = argument_registers[integers++] };
		else
			*fetch = (struct fetch){ .in_memory = true,
						 .base = CFI_SP,
						 .offsets = { stack_offset += WORD } };
		if (parameter.addr == variable->addr)
			return true;
	}
	return false;
}

static bool add_frame_base(struct variable_scope *scope, struct fetch *fetch)
{
	struct rules rules = { 0 };
	const struct cfi_rule *rule;
	uint64_t offset;

	fetch->base = function_frame_base(&scope->scopes[1]);
	if (fetch->base != REGISTER_CFA || !object_offset(scope->object, scope->address, &offset))
		return fetch->base >= 0;
	rule = rules_find(&rules, scope->object, offset, RULES_INTERRUPTED);
	rules_release(&rules);
	fetch->base = (int)rule->address.reg;
	fetch->offsets[0] += rule->address.offset;
	return !rule->address.ops && fetch->base < FETCH_IP;
}

/* Of the expressions that name a register, a constant, or a register plus a constant. */
static bool read_expression(struct variable_scope *scope, const Dwarf_Op *ops, size_t count,
			    struct fetch *fetch)
{
	bool is_value = count == 2 && ops[1].atom == DW_OP_stack_value;
	uint64_t constant;

	if (count != 1U + is_value)
		return false;
	*fetch = (struct fetch){ .in_memory = !is_value,
				 .base = register_in(ops, DW_OP_breg0),
				 .offsets = { (int64_t)ops->number } };
	if (ops->atom == DW_OP_fbreg)
		return add_frame_base(scope, fetch);
	if (ops->atom == DW_OP_addr) {
		fetch->base = FETCH_IP;
		fetch->offsets[0] -= (int64_t)scope->address;
	} else if (constant_in(ops, &constant)) {
		fetch->base = FETCH_ZERO;
		fetch->offsets[0] = (int64_t)constant;
		return true;
	} else if (fetch->base == NO_REGISTER) {
		*fetch = (struct fetch){ .base = register_in(ops, DW_OP_reg0) };
	}
	return fetch->base != NO_REGISTER;
}

static bool read_piece(struct variable_scope *scope, const Dwarf_Op *ops, size_t count,
		       uint64_t offset, struct fetch *fetch)
{
	const Dwarf_Op *end = ops;

	for (const Dwarf_Op *last = ops + count; end < last; end++) {
		if (end->atom != DW_OP_piece)
			continue;
		if (offset < end->number)
			break;
		offset -= end->number;
		ops = end + 1;
	}
	if (!read_expression(scope, ops, end - ops, fetch))
		return false;
	fetch->offsets[0] += (int64_t)offset;
	return fetch->in_memory || !offset;
}

static bool read_constant(Dwarf_Attribute *value, struct fetch *fetch)
{
	Dwarf_Word constant;

	if (dwarf_formudata(value, &constant))
		return false;
	*fetch = (struct fetch){ .base = FETCH_ZERO, .offsets = { (int64_t)constant } };
	return true;
}

bool variable_locate(struct variable_scope *scope, Dwarf_Die *variable, uint64_t offset,
		     struct fetch *fetch)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr base, start, end;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_attr(variable, DW_AT_location, &attribute))
		return !offset &&
		       read_constant(dwarf_attr(variable, DW_AT_const_value, &attribute), fetch);
	if (!dwarf_getlocation(&attribute, &ops, &count)) {
		if (scope->kind == PLACE_FUNCTION && count && ops->atom == DW_OP_fbreg)
			return locate_by_convention(scope, variable, fetch);
		return read_piece(scope, ops, count, offset, fetch);
	}
	/* gcc gives a value that lasts for less than an instruction an empty range. */
	die_load_locations(&attribute);
	for (ptrdiff_t at = 0;
	     (at = dwarf_getlocations(&attribute, at, &base, &start, &end, &ops, &count)) > 0;) {
		if (start == scope->address || (start < scope->address && scope->address < end))
			return read_piece(scope, ops, count, offset, fetch);
	}
	return false;
}
