/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A binary's data types, as far as they tell what lies at an offset. Reading one needs the object's
 * lock; after that any thread may look at it. Texts are interned.
 */
#ifndef ZIBS_TYPES_H
#define ZIBS_TYPES_H

#include "symbols/binary/object.h"
#include "symbols/types/type_names.h"

enum type_kind {
	TYPE_SCALAR,
	TYPE_POINTER, /* or a reference */
	TYPE_RECORD,  /* a struct, class or union */
	TYPE_ARRAY,
};

/* Those of base classes and of members without a name count as the record's own. */
struct member {
	const char *name; /* NULL for a base class itself */
	const char *declared_type;
	const struct type *type;
	uint64_t offset;
	uint64_t size; /* of a bit-field, the bytes that hold some of it */
	bool bit_field;
};

struct type {
	enum type_kind kind;
	const char *name;
	uint64_t size;
	uint64_t identity; /* each unit describes a type anew; this is the same in all */
	bool open_ended;   /* it is, or ends in, an array that may run on past its size */
	const struct type *element;
	struct member *members; /* by offset */
	size_t member_count;
	Dwarf_Die pointer;
};

struct types {
	struct type_names names;
	GHashTable *by_entry;
	GPtrArray *all;
};

void types_init(struct types *types, struct object *object);
void types_release(struct types *types);

/* The type of a variable, or a function's result. NULL for void, and where its size is unknown. */
const struct type *type_of(struct types *types, Dwarf_Die *entry);
/* What it points to. NULL as above, and if @type is NULL or no pointer. */
const struct type *type_target(struct types *types, const struct type *type);

static inline bool type_same(const struct type *a, const struct type *b)
{
	return a->identity == b->identity;
}

#endif
