// SPDX-License-Identifier: GPL-2.0-or-later
/* What is said to be known of a register must hold of every value that it can have. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include "lib/util.h"
#include "symbols/types/value.h"

#define REGISTERS 4
#define PROGRAMS 5000
#define STEPS 8

static const struct type word = { .kind = TYPE_SCALAR, .name = "long", .size = 8, .identity = 1 };
static const struct type words = {
	.kind = TYPE_ARRAY, .size = 80, .identity = 2, .element = &word
};

static struct member row_members[] = {
	{ .name = "key", .type = &word, .offset = 0, .size = 8 },
	{ .name = "old", .type = &words, .offset = 8, .size = 80 },
	{ .name = "new", .type = &words, .offset = 88, .size = 80 },
};

static const struct type row = { .kind = TYPE_RECORD,
				 .name = "struct row",
				 .size = 176,
				 .identity = 3,
				 .members = row_members,
				 .member_count = ARRAY_SIZE(row_members) };

struct pair {
	int64_t actual;
	struct value known;
};

static struct pair random_step(GRand *random, struct pair a, struct pair b)
{
	int64_t constant = g_rand_int_range(random, -9, 10);
	struct value joined = value_join(a.known, b.known, g_rand_boolean(random));

	switch (g_rand_int_range(random, 0, 6)) {
	case 0:
		return (struct pair){ a.actual + b.actual, value_add(a.known, b.known) };
	case 1:
		return (struct pair){ a.actual - b.actual, value_subtract(a.known, b.known) };
	case 2:
		return (struct pair){ a.actual * constant, value_multiply(a.known, constant) };
	case 3:
		return (struct pair){ constant, value_exact(VALUE_NUMBER, constant) };
	case 4:
		return (struct pair){ a.actual, joined };
	default:
		return (struct pair){ b.actual, joined };
	}
}

static void arithmetic_is_sound(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct pair registers[REGISTERS];

	for (int program = 0; program < PROGRAMS; program++) {
		for (uint32_t i = 0; i < REGISTERS; i++)
			registers[i] = (struct pair){ g_rand_int_range(random, -1000, 1000),
						      { .unknown = i + 1, .position.stride = 1 } };
		for (int step = 0; step < STEPS; step++) {
			struct pair a = registers[g_rand_int_range(random, 0, REGISTERS)];
			struct pair b = registers[g_rand_int_range(random, 0, REGISTERS)];
			struct pair result = random_step(random, a, b);
			int64_t rest = result.actual - result.known.position.offset;
			int64_t stride = (int64_t)result.known.position.stride;

			assert_int_equal(stride ? rest % stride : rest, 0);
			registers[g_rand_int_range(random, 0, REGISTERS)] = result;
		}
	}
}

static void shifts_and_sums_multiply(void **state G_GNUC_UNUSED)
{
	struct value x = { .unknown = 1, .position.stride = 1 };
	struct value five = value_add(value_multiply(x, 4), x);

	assert_int_equal(value_subtract(value_multiply(five, 8), x).position.stride, 39);
}

/* Through a pointer to a row. */
static void assert_member(int64_t offset, uint64_t stride, const char *expected)
{
	g_autoptr(GString) path = g_string_new(NULL);
	struct strided_offset position = { offset, stride };
	struct member_location location;
	bool found = type_fold(&row, &position) && type_locate(&row, position, 8, &location, path);

	assert_string_equal(found ? path->str : "unknown", expected);
}

static void a_reach_names_one_member_or_none(void **state G_GNUC_UNUSED)
{
	assert_member(0, 0, "key");
	assert_member(80, 0, "old[]");
	assert_member(88, 8, "new[]");
	assert_member(0, 176, "key");
	assert_member(176 + 88, 4 * 176, "new[]");
	assert_member(168, 0, "unknown"); /* padding */
	assert_member(176, 0, "unknown"); /* the next row, or the rest of something larger */
	assert_member(-8, 0, "unknown");
	assert_member(0, 8, "unknown");	 /* old[i - 1] */
	assert_member(80, 8, "unknown"); /* new[i - 1], or old[i + 9] */
	assert_member(8, 1, "unknown");
}

static void pointers_join_only_where_they_agree(void **state G_GNUC_UNUSED)
{
	struct value key = value_pointer(&row, NULL), null = value_exact(VALUE_NUMBER, 0);
	struct value old = value_add(key, value_exact(VALUE_NUMBER, 8));

	assert_ptr_equal(value_join(null, key, false).type, &row);
	assert_ptr_equal(value_join(key, value_pointer(&word, NULL), false).type, &word);
	assert_int_equal(value_join(key, old, false).choice, 8);
	assert_ptr_equal(value_join(key, VALUE_ANY, true).type, &row);
	assert_null(value_join(key, VALUE_CONTRADICTED, true).type);
	assert_null(value_add(key, value_subtract(old, key)).type);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arithmetic_is_sound),
		cmocka_unit_test(shifts_and_sums_multiply),
		cmocka_unit_test(a_reach_names_one_member_or_none),
		cmocka_unit_test(pointers_join_only_where_they_agree),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
