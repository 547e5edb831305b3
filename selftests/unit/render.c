// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#include <glib.h>

#include "output/document.h"

static void assert_spelt(struct cell cell, const struct writer *writer, const char *expected)
{
	g_autofree char *spelt = writer_spell(writer, cell);

	assert_string_equal(spelt, expected);
}

static void assert_as_printf(uint64_t number)
{
	g_autofree char *decimal = g_strdup_printf("%" PRIu64, number);
	g_autofree char *hex = g_strdup_printf("\"0x%" PRIx64 "\"", number);

	assert_spelt(cell_number(number), &csv_writer, decimal);
	assert_spelt(cell_address(number), &json_writer, hex);
}

static void numbers_are_spelt_as_printf_would(void **state)
{
	uint64_t power = 1;

	for (uint64_t number = 0; number < 1100; number++)
		assert_as_printf(number);
	for (int i = 0; i < 64; i++, power *= 10) {
		assert_as_printf(power - 1);
		assert_as_printf(power);
		assert_as_printf(1ULL << i);
		assert_as_printf(UINT64_MAX >> i);
	}
}

static void assert_real_as_printf(double real)
{
	g_autofree char *percent = g_strdup_printf("%.2f%%", real);
	g_autofree char *rough = g_strdup_printf("~%.0f", real);
	g_autofree char *exact =
		g_strdup_printf(!real || fabs(real) >= 0.1 ? "%.4f" : "%.9f", real);

	assert_spelt(cell_percent(real), &text_writer, percent);
	assert_spelt((struct cell){ CELL_REAL, .rough = true, .real = real }, &text_writer, rough);
	if (!real || fabs(real) >= 1e-6)
		assert_spelt(cell_real(real), &csv_writer, exact);
}

static void reals_are_rounded_as_printf_would(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	/* Sixty-fourths hold exact ties for each number of decimals but nine. */
	for (int i = -2000; i < 2000; i++)
		assert_real_as_printf(i / 64.0);
	for (int i = 0; i < 50000; i++)
		assert_real_as_printf(ldexp(g_rand_double_range(random, -1, 1), i % 160 - 70));
	assert_real_as_printf(-0.0);
	assert_real_as_printf(99.99995);
	assert_real_as_printf(1.0 / 1024);
}

static void nothing_and_little_are_not_zero(void **state)
{
	assert_spelt(cell_percent(NAN), &json_writer, "null");
	assert_spelt(cell_real(INFINITY), &csv_writer, "");
	assert_spelt(cell_total(UINT64_MAX), &text_writer, "-");
	assert_spelt(cell_percent(100.0 / 5000000), &csv_writer, "0.000020000");
	assert_spelt(cell_real(1.25e-10), &csv_writer, "1.250e-10");
	assert_spelt(cell_real(-1.25e-10), &json_writer, "-1.250e-10");
	assert_spelt(cell_real(-0.00002), &json_writer, "-0.000020000");
	assert_spelt(cell_real(0), &csv_writer, "0.0000");
	assert_spelt(cell_text(NULL), &csv_writer, "");
	assert_spelt(cell_text(""), &csv_writer, "\"\"");
}

static void no_name_becomes_a_formula_or_a_second_row(void **state)
{
	assert_spelt(cell_text("-[NSView draw]"), &csv_writer, "'-[NSView draw]");
	assert_spelt(cell_text("  +1"), &csv_writer, "'  +1");
	assert_spelt(cell_text("\t=1"), &csv_writer, "\\x09=1");
	assert_spelt(cell_text("a\r\nb"), &csv_writer, "a\\x0d\\x0ab");
	assert_spelt(cell_text("a\r\nb"), &json_writer, "\"a\\r\\nb\"");
}

static void text_is_cut_by_cells_not_bytes(void **state)
{
	g_autofree char *wide = text_cut("日本語です", 7);
	g_autofree char *combined = text_cut("e\u0301e\u0301", 2);

	assert_int_equal(text_width("a日e\u0301"), 4);
	assert_string_equal(wide, "日本..");
	assert_string_equal(combined, "e\u0301e\u0301");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_are_spelt_as_printf_would),
		cmocka_unit_test(reals_are_rounded_as_printf_would),
		cmocka_unit_test(nothing_and_little_are_not_zero),
		cmocka_unit_test(no_name_becomes_a_formula_or_a_second_row),
		cmocka_unit_test(text_is_cut_by_cells_not_bytes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
