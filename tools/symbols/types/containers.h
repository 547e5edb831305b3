/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sees through the types of a standard library to the user's types in them. A container's debug
 * info does not say what it holds: its nodes are linked by pointers to a base class, its values
 * lie in arrays of bytes, and Rust's pointers lead to bytes. Its template arguments do say it.
 */
#ifndef ZIBS_CONTAINERS_H
#define ZIBS_CONTAINERS_H

#include "symbols/types/types.h"

/*
 * Completes a record of the library, whose @members have just been read. The library's records
 * among them give way to their own members, and each pointer learns that @record holds it.
 */
void container_complete(struct types *types, struct type *record, GArray *members);
/* What a pointer that has a holder leads to, or NULL. */
const struct type *container_target(struct types *types, const struct type *pointer);
/* What a result of @function leads to, if it is declared to lead to @target, which may be NULL. */
const struct type *container_result(struct types *types, Dwarf_Die *function,
				    const struct type *target);

#endif
