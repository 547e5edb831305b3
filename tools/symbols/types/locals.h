/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where DWARF puts a function's variables, instruction by instruction. It needs the object's lock.
 */
#ifndef ZIBS_LOCALS_H
#define ZIBS_LOCALS_H

#include "symbols/types/types.h"

#define REGISTER_CFA (-2) /* as a base: the stack pointer before the call */

/* From @start to before @end, register @base plus @offset is the address of a @type.
 * If @start is @end, that holds for a moment between two instructions, of code that came to
 * nothing.
 */
struct local {
	uint64_t start, end;
	int base;
	int64_t offset;
	const struct type *type;
	const char *name;     /* interned; NULL if it has none, or is the library's */
	const void *variable; /* its entry's address */
	bool in_library;
	bool in_memory; /* the variable itself lies there; else it is a pointer, and points there */
};

/* Of struct local, with those of the function's blocks and inlined calls. */
GArray *locals_read(struct types *types, Dwarf_Die *function);
/* Whether a parameter that may lead to data is nowhere among @locals at the function's @entry. */
bool locals_lack_parameter(struct types *types, Dwarf_Die *function, const GArray *locals,
			   uint64_t entry);

/* Return: a register, REGISTER_CFA or NO_REGISTER. */
int function_frame_base(Dwarf_Die *function);
/* The general register of an operation in the family that starts at @first_atom, or NO_REGISTER. */
int register_in(const Dwarf_Op *op, uint8_t first_atom);
/* Return: whether the operation pushes a constant. */
bool constant_in(const Dwarf_Op *op, uint64_t *constant);

#endif
