// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/types/value.h"

/* No index is scaled by more, and sums of such strides cannot overflow. */
#define STRIDE_MAX (1ULL << 32)

static uint64_t gcd(uint64_t a, uint64_t b)
{
	while (b) {
		uint64_t rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

/* These wrap around, as the machine does. */
static int64_t plus(int64_t a, int64_t b)
{
	return (int64_t)((uint64_t)a + (uint64_t)b);
}

static int64_t minus(int64_t a, int64_t b)
{
	return (int64_t)((uint64_t)a - (uint64_t)b);
}

static uint64_t distance(int64_t a, int64_t b)
{
	return a < b ? minus(b, a) : minus(a, b);
}

static struct value bounded(struct value value)
{
	return value.position.stride > STRIDE_MAX ? VALUE_ANY : value;
}

struct value value_pointer(const struct type *type, const char *origin)
{
	return type ? (struct value){ .kind = VALUE_POINTER, .type = type, .origin = origin } :
		      VALUE_ANY;
}

struct value value_add(struct value a, struct value b)
{
	struct value sum = a.kind == VALUE_NUMBER ? b : a;

	if (a.kind != VALUE_NUMBER && b.kind != VALUE_NUMBER)
		return VALUE_ANY;
	sum.position.offset = plus(a.position.offset, b.position.offset);
	if (a.unknown && a.unknown == b.unknown) {
		sum.position.stride = a.position.stride + b.position.stride;
		return bounded(sum);
	}
	sum.position.stride = gcd(a.position.stride, b.position.stride);
	sum.unknown = sum.kind != VALUE_NUMBER || (a.position.stride && b.position.stride) ?
			      0 :
			      a.unknown | b.unknown;
	return sum;
}

struct value value_subtract(struct value a, struct value b)
{
	if (b.kind != VALUE_NUMBER)
		return (struct value){ .kind = VALUE_MIXED, .position.stride = 1 };
	if (a.unknown && a.unknown == b.unknown && a.position.stride > b.position.stride) {
		a.position.offset = minus(a.position.offset, b.position.offset);
		a.position.stride -= b.position.stride;
		return a;
	}
	return value_add(a, value_multiply(b, -1));
}

struct value value_multiply(struct value value, int64_t factor)
{
	uint64_t size = distance(factor, 0);

	if (factor == 1)
		return value;
	if (size >= STRIDE_MAX)
		return VALUE_ANY;
	if (value.kind != VALUE_NUMBER)
		value = VALUE_ANY;
	value.position.offset = (int64_t)((uint64_t)value.position.offset * (uint64_t)factor);
	value.position.stride *= size;
	if (factor <= 0)
		value.unknown = 0;
	return bounded(value);
}

/* Whether @inner points into a member of what @outer points into, as a base class's `this` does. */
static bool encloses(const struct value *outer, const struct value *inner)
{
	struct strided_offset start = { minus(outer->position.offset, inner->position.offset),
					outer->position.stride };

	return !inner->position.stride && type_fold(outer->type, &start) &&
	       type_contains(outer->type, start, inner->type);
}

static bool is_null(const struct value *value)
{
	return value->kind == VALUE_NUMBER && !value->position.offset && !value->position.stride;
}

/* As where a loop that was unrolled by two does one round first if its count is odd. */
static bool differ_by_index(const struct value *a, const struct value *b)
{
	struct member_location first, second;

	return type_locate(a->type, a->position, 1, &first, NULL) &&
	       type_locate(b->type, b->position, 1, &second, NULL) && first.leaf &&
	       first.offset == second.offset && first.within == second.within;
}

/* Two places in one thing are two rounds of a loop, or two of its elements; else two members. */
static bool may_merge(const struct value *a, const struct value *b, bool loop)
{
	uint64_t apart = distance(a->position.offset, b->position.offset);
	uint64_t stride = gcd(a->position.stride, b->position.stride);

	if (loop || !apart || a->kind == VALUE_NUMBER || (stride && apart % stride == 0))
		return true;
	return a->kind == VALUE_POINTER &&
	       ((a->type->size && apart % a->type->size == 0) || differ_by_index(a, b));
}

struct value value_join(struct value a, struct value b, bool loop)
{
	if (a.kind == VALUE_POINTER && is_null(&b))
		return a;
	if (b.kind == VALUE_POINTER && is_null(&a))
		return b;
	if (a.kind != b.kind)
		return a.kind == VALUE_MIXED ? a : b.kind == VALUE_MIXED ? b : VALUE_ANY;
	if (a.kind == VALUE_POINTER && !type_same(a.type, b.type))
		return encloses(&a, &b) ? b : encloses(&b, &a) ? a : VALUE_ANY;
	if (!may_merge(&a, &b, loop))
		return VALUE_ANY;
	if (a.unknown != b.unknown || a.position.offset != b.position.offset ||
	    a.position.stride != b.position.stride)
		a.unknown = 0;
	if (a.origin != b.origin)
		a.origin = NULL;
	a.position.stride = gcd(gcd(a.position.stride, b.position.stride),
				distance(a.position.offset, b.position.offset));
	/* The first round may have had a constant where later ones have anything. */
	if (a.kind == VALUE_NUMBER && a.position.stride == 1)
		a.position.offset = 0;
	return bounded(a);
}

bool value_equal(const struct value *a, const struct value *b)
{
	return a->kind == b->kind && a->unknown == b->unknown && a->type == b->type &&
	       a->origin == b->origin && a->position.offset == b->position.offset &&
	       a->position.stride == b->position.stride;
}

/* Any data is handled as bytes now and then, so that says little about it. */
static bool points_to_bytes(const struct value *value)
{
	return value->type->kind == TYPE_SCALAR && value->type->size == 1;
}

static bool points_inside(const struct value *value)
{
	return (uint64_t)value->position.offset < value->type->size;
}

static bool overlap(const struct value *a, const struct value *b)
{
	return (uint64_t)minus(a->position.offset, b->position.offset) < a->type->size ||
	       (uint64_t)minus(b->position.offset, a->position.offset) < b->type->size;
}

bool value_agree(struct value *a, struct value b)
{
	if (!overlap(a, &b)) {
		if (!points_inside(a))
			*a = b;
		return true;
	}
	if (encloses(a, &b) || points_to_bytes(&b))
		return true;
	if (!encloses(&b, a) && !points_to_bytes(a))
		return false;
	*a = b;
	return true;
}

struct value value_declare(struct value followed, struct value declared)
{
	uint64_t size = declared.type->size, stride;

	if (followed.kind == VALUE_FRAME)
		return followed;
	if (followed.kind != VALUE_POINTER)
		return declared;
	if (!type_same(followed.type, declared.type)) {
		bool vaguer = points_to_bytes(&declared) && points_inside(&followed) &&
			      !followed.position.stride;

		return vaguer || encloses(&followed, &declared) ? followed : declared;
	}
	/* A stride shows that it points into an array, which its declaration does not. */
	stride = gcd(followed.position.stride,
		     distance(followed.position.offset, declared.position.offset));
	if (size && stride % size == 0 && stride <= STRIDE_MAX && !declared.type->open_ended)
		declared.position.stride = stride;
	declared.origin = followed.origin ?: declared.origin;
	return declared;
}
