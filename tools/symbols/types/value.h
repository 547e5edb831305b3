/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is known of a register's contents at one instruction, on every way that leads there. */
#ifndef ZIBS_VALUE_H
#define ZIBS_VALUE_H

#include "symbols/types/members.h"

/* What a value's position counts from. */
enum value_kind {
	VALUE_NUMBER,  /* from 0; with a stride of 1 it may be anything */
	VALUE_GLOBAL,  /* from where the binary was loaded */
	VALUE_FRAME,   /* from the stack pointer before the call */
	VALUE_POINTER, /* from the start of a @type */
	/* Pointers that contradict each other; or their difference, which leads from one to the
	 * other. */
	VALUE_MIXED,
};

struct value {
	enum value_kind kind;
	/*
	 * If not 0, a number is exactly its offset plus its stride times the unknown that has this
	 * name. That shows 4x + x to be a multiple of 5, which is how compilers multiply.
	 */
	uint32_t unknown;
	struct strided_offset position;
	/* Unless 0, the offset may also be that much larger, as in a choice of two members. */
	int64_t choice;
	const struct type *type;
	const char *origin; /* of a pointer: the variable or member that held it, or NULL */
};

#define VALUE_ANY ((struct value){ .position.stride = 1 })
#define VALUE_CONTRADICTED ((struct value){ .kind = VALUE_MIXED, .position.stride = 1 })

static inline bool value_is_exact(const struct value *value, enum value_kind kind)
{
	return value->kind == kind && !value->position.stride && !value->choice;
}

static inline struct value value_exact(enum value_kind kind, int64_t offset)
{
	return (struct value){ .kind = kind, .position.offset = offset };
}

/* Anything, if @type is NULL. */
struct value value_pointer(const struct type *type, const char *origin);
/* The same or less, without a choice. */
struct value value_widen(struct value value);
struct value value_add(struct value a, struct value b);
struct value value_subtract(struct value a, struct value b);
struct value value_multiply(struct value value, int64_t factor);

/*
 * What holds of both. With @loop, @b is what became of @a in a round. Both are one variable of the
 * source, so a pointer's type also holds of the other value, unless that has a type too.
 */
struct value value_join(struct value a, struct value b, bool loop);
bool value_equal(const struct value *a, const struct value *b);

/* Of two pointers that variables are said to be at once. Return: false if they contradict. */
bool value_agree(struct value *a, struct value b);
/* What is known of a value that was @followed through the code, and is @declared now. */
struct value value_declare(struct value followed, struct value declared);

#endif
