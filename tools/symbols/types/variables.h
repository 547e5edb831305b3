/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A binary's global, static and thread-local variables, by the addresses that it was linked for. */
#ifndef ZIBS_VARIABLES_H
#define ZIBS_VARIABLES_H

#include "symbols/binary/object.h"
#include "symbols/symtab.h"
#include "symbols/types/types.h"

/* Thread-local variables are given addresses from here on, where no others are. */
#define TLS_ADDRESS (1ULL << 62)

/* It lives as long as the object. All but its tables of types stay as they were first read. */
struct variables {
	struct object *object;
	struct symtab *symbols;
	bool fixed;		 /* it runs at these addresses, so a constant can be one */
	uint64_t thread_pointer; /* where %fs points, in a program with such variables; else 0 */
	uint64_t start, end;	 /* of all segments */
	uint64_t file_end;	 /* past this, the last segment is anonymous memory */
	GArray *code;		 /* of GElf_Phdr */

	struct types types;
	GHashTable *indexed;	/* the units whose variables are in the next two */
	GHashTable *by_address; /* of Dwarf_Die */
	GArray *declarations;	/* likewise */
	GHashTable *by_name;	/* those declarations; NULL until needed */
	GHashTable *described;	/* by symbol: struct variable */
};

struct variable {
	const char *name;	 /* interned */
	const struct type *type; /* NULL without debug info */
};

/* Read on first use. */
struct variables *object_variables(struct object *object);

/* From a mapping of its code: what to take from an address to get the linked one. */
bool variables_bias(const struct variables *variables, uint64_t start, uint64_t end,
		    uint64_t offset, uint64_t *bias);
/* Of what symtab_find() gave. It takes the object's lock. */
struct variable variables_describe(struct variables *variables, const struct function *symbol);

#endif
