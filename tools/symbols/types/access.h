/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What an instruction's loads and stores touch, told from the code and its debug info alone. Types
 * start where DWARF puts variables, and are followed through the function's instructions. What is
 * not the same on every way to an instruction stays unknown.
 */
#ifndef ZIBS_ACCESS_H
#define ZIBS_ACCESS_H

#include "symbols/binary/instruction.h"
#include "symbols/types/variables.h"

/* Texts are interned. All zeros says nothing. */
struct access {
	const struct type *type; /* the outermost record; or without one, the scalar */
	const char *member;	 /* in a record */
	uint64_t offset;	 /* of that member */
	const char *origin;	 /* of a scalar: its array, or the pointer to it */
	const char *variable;	 /* a thread-local one */
	bool stack;		 /* it lies in the function's frame */
};

struct accesses {
	struct access load, store;
};

/* Of the instruction at a location's @offset. It takes the object's lock: ask once for each. */
struct accesses object_accesses(struct object *object, uint64_t offset);

#endif
