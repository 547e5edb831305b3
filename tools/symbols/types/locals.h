/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where DWARF puts a function's variables, instruction by instruction. It needs the object's lock.
 */
#ifndef ZIBS_LOCALS_H
#define ZIBS_LOCALS_H

#include "symbols/types/types.h"

#define REGISTER_CFA (-2) /* as a base: the stack pointer before the call */

/* From @start to before @end, register @base plus @offset is the address of a @type. */
struct local {
	uint64_t start, end;
	int base;
	int64_t offset;
	const struct type *type;
	const char *name; /* interned, or NULL */
	bool in_memory; /* the variable itself lies there; else it is a pointer, and points there */
};

/* Of struct local, with those of the function's blocks and inlined calls. */
GArray *locals_read(struct types *types, Dwarf_Die *function);

#endif
