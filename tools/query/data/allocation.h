/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names the call that allocated the heap block which a sample touched; see `record --heap`. */
#ifndef ZIBS_ALLOCATION_H
#define ZIBS_ALLOCATION_H

#include "query/data/data.h"
#include "query/resolver.h"

/* Texts are interned. */
struct allocation_names {
	const char *site;   /* the nearest call in own code, as "table.c:5"; or NULL */
	const char *stack;  /* "main+0xe (app.c:7);load+0x1d (table.c:5)" */
	const char *origin; /* for people: the site and its caller, as "table.c:5 via app.c:7" */
};

/* Of the resolver's sample, which has an allocation. They live until the next call. */
const struct allocation_names *resolver_allocation(struct resolver *resolver);
/* Return: @names, which are of that sample's access, with those of its block. */
const struct data_names *resolver_add_block(struct resolver *resolver,
					    const struct data_names *names);

/*
 * Finds the calls of the sample's allocation, innermost first, up to one that is in no binary.
 * Return: how many. @locations has room for ZIBS_ALLOCATION_FRAMES_MAX.
 */
size_t allocation_locate(struct zibs_cursor *cursor, const struct zibs_sample *sample,
			 struct zibs_location *locations);

#endif
