// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#include <glib.h>

#include "output/cell.h"
#include "output/terminal.h"

static void assert_spelt(struct cell cell, enum format format, const char *expected)
{
	g_autofree char *spelt = cell_to_string(cell, format);

	assert_string_equal(spelt, expected);
}

static void assert_as_printf(uint64_t number)
{
	g_autofree char *decimal = g_strdup_printf("%" PRIu64, number);
	g_autofree char *hex = g_strdup_printf("\"0x%" PRIx64 "\"", number);

	assert_spelt(cell_number(number), FORMAT_CSV, decimal);
	assert_spelt(cell_address(number), FORMAT_JSON, hex);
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

static void nothing_and_little_are_not_zero(void **state)
{
	assert_spelt(cell_percent(NAN), FORMAT_JSON, "null");
	assert_spelt(cell_real(INFINITY), FORMAT_CSV, "");
	assert_spelt(cell_total(UINT64_MAX), FORMAT_TEXT, "-");
	assert_spelt(cell_percent(100.0 / 5000000), FORMAT_CSV, "0.000020000");
	assert_spelt(cell_real(1.25e-10), FORMAT_CSV, "1.250e-10");
	assert_spelt(cell_real(-1.25e-10), FORMAT_JSON, "-1.250e-10");
	assert_spelt(cell_real(-0.00002), FORMAT_JSON, "-0.000020000");
	assert_spelt(cell_real(0), FORMAT_CSV, "0.0000");
	assert_spelt(cell_text(NULL), FORMAT_CSV, "");
	assert_spelt(cell_text(""), FORMAT_CSV, "\"\"");
}

static void no_name_becomes_a_formula_or_a_second_row(void **state)
{
	assert_spelt(cell_text("-[NSView draw]"), FORMAT_CSV, "'-[NSView draw]");
	assert_spelt(cell_text("  +1"), FORMAT_CSV, "'  +1");
	assert_spelt(cell_text("\t=1"), FORMAT_CSV, "\\x09=1");
	assert_spelt(cell_text("a\r\nb"), FORMAT_CSV, "a\\x0d\\x0ab");
	assert_spelt(cell_text("a\r\nb"), FORMAT_JSON, "\"a\\r\\nb\"");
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
		cmocka_unit_test(nothing_and_little_are_not_zero),
		cmocka_unit_test(no_name_becomes_a_formula_or_a_second_row),
		cmocka_unit_test(text_is_cut_by_cells_not_bytes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
