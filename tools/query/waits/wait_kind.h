/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells what a blocked thread waited for, from the names of the functions on its stack. */
#ifndef ZIBS_WAIT_KIND_H
#define ZIBS_WAIT_KIND_H

#include "lib/decode/wall.h"
#include "query/resolver.h"

/* A lock's own functions lie this near to the system call. */
#define LOCK_FRAMES 8

/* By enum zibs_wait_kind; NULL ends them. */
extern const char *const wait_kind_names[];

/*
 * Of the resolver's sample. The cursor must want ZIBS_WANT_STACKS.
 * Return: false unless it is of a blocked thread, and has a stack.
 */
bool resolver_wait_kind(struct resolver *resolver, enum zibs_wait_kind *kind);
/* Whether @symbol, which may be NULL, reads like a function that takes a lock. */
bool is_lock_function(const char *symbol);

#endif
