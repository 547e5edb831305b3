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

struct value value_widen(struct value value)
{
	if (value.choice)
		value.unknown = 0;
	value.position.stride = gcd(value.position.stride, distance(value.choice, 0));
	value.choice = 0;
	return bounded(value);
}

struct value value_add(struct value a, struct value b)
{
	struct value sum = a.kind == VALUE_NUMBER ? b : a;

	if (a.kind != VALUE_NUMBER && b.kind != VALUE_NUMBER)
		return VALUE_ANY;
	if (a.choice && b.choice)
		b = value_widen(b);
	sum.choice = a.choice ?: b.choice;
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

/* As the end of a vector and its start are. */
static bool are_elements_of_one_array(const struct value *a, const struct value *b)
{
	return a->kind == VALUE_POINTER && b->kind == VALUE_POINTER && a->type->in_array &&
	       type_same(a->type, b->type) && a->origin == b->origin && !a->choice && !b->choice;
}

struct value value_subtract(struct value a, struct value b)
{
	if (are_elements_of_one_array(&a, &b))
		return bounded(
			(struct value){ .position = { minus(a.position.offset, b.position.offset),
						      gcd(gcd(a.position.stride, b.position.stride),
							  a.type->size) } });
	if (b.kind != VALUE_NUMBER)
		return VALUE_CONTRADICTED;
	if (a.unknown && !b.choice && a.unknown == b.unknown &&
	    a.position.stride > b.position.stride) {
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
	value.choice = (int64_t)((uint64_t)value.choice * (uint64_t)factor);
	if (factor <= 0)
		value.unknown = 0;
	return bounded(value);
}

static bool has_at(const struct type *outer, struct strided_offset start, const struct type *inner)
{
	return type_fold(outer, &start) && type_contains(outer, start, inner);
}

/* Whether @inner points into a member of what @outer points into, as a base class's `this` does. */
static bool encloses(const struct value *outer, const struct value *inner)
{
	struct strided_offset start = { minus(outer->position.offset, inner->position.offset),
					outer->position.stride };
	struct strided_offset other = { plus(start.offset, outer->choice), start.stride };

	return !inner->position.stride && !inner->choice &&
	       has_at(outer->type, start, inner->type) && has_at(outer->type, other, inner->type);
}

/* A container has links like those of its nodes, and code treats it as the node at the end. */
static bool stands_for_node(const struct value *head, const struct value *node)
{
	const struct type *type = node->type;

	for (size_t i = 0; type->part && i < type->member_count && !type->members[i].offset; i++) {
		struct value links = value_exact(VALUE_POINTER, node->position.offset);

		links.type = type->members[i].type;
		if (!type->members[i].name && links.type->part && encloses(head, &links))
			return true;
	}
	return false;
}

/* Of two copies of a type, one may know of its container or array. */
static const struct type *better_known(const struct type *first, const struct type *second)
{
	return first->part || first->in_array || !(second->part || second->in_array) ? first :
										       second;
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

static struct value join_unlike_pointers(struct value a, struct value b)
{
	if (stands_for_node(&b, &a) && !(b.type->part && b.type->size > a.type->size))
		return a;
	if (stands_for_node(&a, &b))
		return b;
	if (a.type->below || b.type->below)
		return a.type->below ? a : b;
	return encloses(&a, &b) ? b : encloses(&b, &a) ? a : VALUE_CONTRADICTED;
}

/* Whether every offset that @b may have is one of @a's two. */
static bool has_choices_of(const struct value *a, const struct value *b)
{
	int64_t apart = minus(b->position.offset, a->position.offset);

	if (!a->choice || a->position.stride != b->position.stride)
		return false;
	return b->choice ? !apart && a->choice == b->choice : !apart || apart == a->choice;
}

static bool may_choose(const struct value *a, const struct value *b)
{
	return !a->choice && !b->choice && a->position.stride == b->position.stride;
}

static struct value choice_of(struct value a, struct value b)
{
	struct value first = a.position.offset < b.position.offset ? a : b;

	first.choice = (int64_t)distance(a.position.offset, b.position.offset);
	return first;
}

struct value value_join(struct value a, struct value b, bool loop)
{
	if (a.kind == VALUE_MIXED || b.kind == VALUE_MIXED)
		return VALUE_CONTRADICTED;
	if (a.kind != b.kind)
		return a.kind == VALUE_POINTER ? a : b.kind == VALUE_POINTER ? b : VALUE_ANY;
	if (a.kind == VALUE_POINTER && !type_same(a.type, b.type))
		return join_unlike_pointers(a, b);
	if (a.kind == VALUE_POINTER) {
		a.type = b.type = better_known(a.type, b.type);
		a.origin = b.origin = a.origin == b.origin ? a.origin : NULL;
		if (has_choices_of(&a, &b) || has_choices_of(&b, &a))
			return a.choice ? a : b;
		if (!may_merge(&a, &b, false) && may_choose(&a, &b))
			return choice_of(a, b);
		if (!loop && (a.choice || b.choice || !may_merge(&a, &b, false)))
			return VALUE_CONTRADICTED;
	}
	a = value_widen(a);
	b = value_widen(b);
	if (!may_merge(&a, &b, loop))
		return VALUE_ANY;
	if (a.unknown != b.unknown || a.position.offset != b.position.offset ||
	    a.position.stride != b.position.stride)
		a.unknown = 0;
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
	       a->position.stride == b->position.stride && a->choice == b->choice;
}

/* Any data is handled as bytes now and then, so that says little about it. */
static bool points_to_bytes(const struct value *value)
{
	return type_is_byte(value->type);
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

/* Whether the declaration of another type only says less, as that of a helper's parameter does. */
static bool is_vaguer(const struct value *declared, const struct value *followed)
{
	const struct type *type = followed->type;

	if (type->below || encloses(followed, declared))
		return true;
	if (points_to_bytes(declared))
		return type->in_array || (points_inside(followed) && !followed->position.stride);
	/* Such as Rust's MaybeUninit<T>, or the base class of a node. */
	return declared->type->library &&
	       ((declared->type->size == type->size && type_starts_with(declared->type, type)) ||
		(type->part && declared->type->part && declared->type->size <= type->size));
}

struct value value_declare(struct value followed, struct value declared)
{
	uint64_t size = declared.type->size, stride;

	if (followed.kind == VALUE_FRAME)
		return followed;
	if (followed.kind != VALUE_POINTER)
		return declared;
	if (!type_same(followed.type, declared.type) || followed.type->below)
		return is_vaguer(&declared, &followed) ? followed : declared;
	/* A stride shows that it points into an array, which its declaration does not. */
	stride = gcd(value_widen(followed).position.stride,
		     distance(followed.position.offset, declared.position.offset));
	if (size && stride % size == 0 && stride <= STRIDE_MAX && !declared.type->open_ended)
		declared.position.stride = stride;
	declared.type = better_known(followed.type, declared.type);
	declared.origin = followed.origin ?: declared.origin;
	return declared;
}
