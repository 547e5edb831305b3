/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What an instruction's loads and stores touch, told from the code and its debug info alone. Types
 * start where DWARF puts variables, and are followed through the function's instructions. Where
 * the ways to an instruction contradict each other, nothing is known.
 */
#ifndef ZIBS_ACCESS_H
#define ZIBS_ACCESS_H

#include "symbols/binary/instruction.h"
#include "symbols/types/members.h"
#include "symbols/types/variables.h"

/* Texts are interned. All zeros says nothing. */
struct access {
	/* The user's outermost record; or without one, the library's, or the scalar. */
	const struct type *type;
	const char *member;   /* in a record */
	uint64_t offset;      /* of that member */
	uint64_t into;	      /* of the access itself; NO_OFFSET if an index is not known */
	const char *part;     /* of the type's container, such as "node" or "key" */
	bool indexed;	      /* without member or part: it may be an element of an array */
	const char *origin;   /* that array, or the pointer to it */
	const char *variable; /* a thread-local one */
	bool stack;	      /* it lies in the function's frame */
};

struct accesses {
	struct access load, store;
};

static inline bool access_is_known(const struct access *access)
{
	return access->type || access->variable || access->stack;
}

/* From what type_locate() found in @type. */
struct access access_of(const struct type *type, const struct member_location *location,
			const char *path);
/* Of the instruction at a location's @offset. It takes the object's lock: ask once for each. */
struct accesses object_accesses(struct object *object, uint64_t offset);

#endif
