/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A binary's data types, as far as they tell what lies at an offset. Reading one needs the object's
 * lock; after that any thread may look at it. Texts are interned.
 */
#ifndef ZIBS_TYPES_H
#define ZIBS_TYPES_H

#include "symbols/binary/object.h"
#include "symbols/types/type_names.h"

#define MEMBERS_MAX 65536
#define NO_OFFSET UINT64_MAX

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
	bool given; /* in a record of the library: its type is a template argument */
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
	Dwarf_Die entry; /* zeros if the debug info has none for it */
	bool library;	 /* a record of the standard library, or built into the language */

	/* What a pointer's holder adds to its target. Such a copy keeps the type's identity. */
	bool in_array;
	const char *container;	  /* such as "std::map<int, Order>", if this is a part of that */
	const char *part;	  /* such as "node" or "buckets" */
	const struct type *below; /* of the elements that lie before it */

	/* Of a pointer. Only type_target() reads these. */
	const struct type *target; /* NULL until it is known */
	const struct type *holder; /* the library's record that it is in, or NULL */
	const struct type *inner;  /* with a holder: what it is to the record within that */
};

struct types {
	struct type_names names;
	GHashTable *by_entry;
	GPtrArray *all; /* the types and their members */
};

void types_init(struct types *types, struct object *object);
void types_release(struct types *types);

/* The type of a variable, or a function's result. NULL for void, and where its size is unknown. */
const struct type *type_of(struct types *types, Dwarf_Die *entry);
/* The same for the entry of a type itself. */
const struct type *type_at(struct types *types, Dwarf_Die *declared);
/* What it points to. NULL as above, and if @type is NULL or no pointer. */
const struct type *type_target(struct types *types, const struct type *type);

/* These make types that the debug info lacks. They live as long as the others. */
struct type *type_copy(struct types *types, const struct type *type);
const struct type *type_pointer_to(struct types *types, const struct type *target);
/* @type as one of an array's elements, from which a pointer may step to the others. */
const struct type *type_in_array(struct types *types, const struct type *type);

static inline bool type_is_byte(const struct type *type)
{
	return type->kind == TYPE_SCALAR && type->size == 1;
}

/* Of the library's records, only pairs and Rust's tuples have members that a user writes. */
static inline bool type_hides_members(const struct type *type)
{
	return type->library && *type->name != '(' && !g_str_has_prefix(type->name, "std::pair<");
}

static inline bool type_same(const struct type *a, const struct type *b)
{
	return a->identity == b->identity;
}

#endif
