/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What lies at an offset of a type. These functions keep no state, and need no lock. */
#ifndef ZIBS_MEMBERS_H
#define ZIBS_MEMBERS_H

#include "symbols/types/types.h"

/* @offset plus an unknown multiple of @stride, which is 0 if nothing is unknown. */
struct strided_offset {
	int64_t offset;
	uint64_t stride;
};

/* Where in a type an access lands. */
struct member_location {
	const struct type *owner; /* the outermost record, or NULL if there is none */
	const struct type *leaf;  /* a scalar or pointer; NULL where members overlap */
	uint64_t offset;	  /* of the member in @owner, with every index at 0 */
	uint64_t within;	  /* from the member's start */
	bool indexed;		  /* the type itself is an array */
};

/*
 * Finds what an access of @width bytes begins in. @path, which may be NULL, gets the way from the
 * owner, such as "slots[].key", or "{open|urgent}" for overlapping members.
 *
 * Return: false outside the type, in padding, or if the stride fits no array on the way.
 */
bool type_locate(const struct type *type, struct strided_offset position, uint64_t width,
		 struct member_location *location, GString *path);
/* Whether a member, element or base class of @outer there, however deep, is an @inner. */
bool type_contains(const struct type *outer, struct strided_offset position,
		   const struct type *inner);
/*
 * From a position through a pointer to @type, which may point into an array, to one within a single
 * element. Return: false if it may as well lie in something else, as after a cast.
 */
bool type_fold(const struct type *type, struct strided_offset *position);

/* A record's bytes, in order and without overlap. */
struct layout {
	const char *name;
	uint64_t size;
	size_t count;
	struct layout_entry {
		const char *member;
		const char *type;
		uint64_t offset;
		uint64_t size; /* 0 for an array without a length */
	} entries[];
};

/* Interned: equal layouts have one address, and last as long as the program. */
const struct layout *type_layout(const struct type *record);

#endif
