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
	/* The outermost record of the user's. Without one it is a pair or tuple, or else NULL. */
	const struct type *owner;
	const struct type *library; /* the outermost record, if that is the library's */
	const char *part;	 /* of a container, such as "node" or "key", if it has no owner */
	const struct type *leaf; /* a scalar or pointer; NULL where unlike members overlap */
	uint64_t offset;	 /* of that in the type, with every index at 0 */
	uint64_t within;	 /* from its start */
	uint64_t member_offset;	 /* of the last member that the path names, in @owner */
	uint64_t into_owner;	 /* of the access; NO_OFFSET if an index is not known */
	bool indexed;		 /* the type itself is an array */
};

/*
 * Finds what an access of @width bytes begins in. @path, which may be NULL, gets the way from the
 * owner, such as "slots[].key", or "{open|urgent}" for overlapping members. It leaves out
 * the members of the library's records.
 *
 * Return: false outside the type, in padding, or if the stride fits no array on the way.
 */
bool type_locate(const struct type *type, struct strided_offset position, uint64_t width,
		 struct member_location *location, GString *path);
/* The pointer at that offset of @type, such as an iterator's; or NULL. @type may be NULL. */
const struct type *type_pointer_at(const struct type *type, uint64_t offset);
/* Whether a member, element or base class of @outer there, however deep, is an @inner. */
bool type_contains(const struct type *outer, struct strided_offset position,
		   const struct type *inner);
/* Whether @inner lies at the start of @outer, as a base class does. */
bool type_starts_with(const struct type *outer, const struct type *inner);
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
