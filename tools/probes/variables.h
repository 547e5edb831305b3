/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds a variable by its name, and where it lies at one place in the code. */
#ifndef ZIBS_PROBE_VARIABLES_H
#define ZIBS_PROBE_VARIABLES_H

#include "probes/places.h"
#include "probes/probe.h"
#include "symbols/types/types.h"

#define ARGUMENT_REGISTERS 6

/* DWARF's numbers of the registers that pass the first integers and pointers. */
extern const int argument_registers[ARGUMENT_REGISTERS];

struct variable_scope {
	struct object *object;
	struct types types;
	enum place_kind kind;
	uint64_t address;
	Dwarf_Die scopes[SCOPES_MAX]; /* as from object_scopes() */
	size_t count;		      /* 0 without debug info */
};

void variable_scope_init(struct variable_scope *scope, struct object *object,
			 const struct code_place *place);
void variable_scope_release(struct variable_scope *scope);

/* Return: 0, or -ENOENT with the names that there are. */
int variable_find(struct variable_scope *scope, const char *name, Dwarf_Die *variable,
		  struct zibs_error *err);
/*
 * Starts @fetch at the bytes that lie at @offset in the variable, whose pieces may be in several
 * registers. Return: false if the compiler has not kept them there.
 */
bool variable_locate(struct variable_scope *scope, Dwarf_Die *variable, uint64_t offset,
		     struct fetch *fetch);

static inline bool type_is_floating(const struct type *type)
{
	Dwarf_Die entry = type->entry;
	uint64_t encoding = type->kind == TYPE_SCALAR ? die_number(&entry, DW_AT_encoding, 0) : 0;

	return encoding == DW_ATE_float || encoding == DW_ATE_complex_float;
}

#endif
