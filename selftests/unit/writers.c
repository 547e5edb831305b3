// SPDX-License-Identifier: GPL-2.0-or-later
/* Made-up views, as each writer prints them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#include <json.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "output/stream.h"
#include "output/writer.h"

#define HOSTILE "=1+\"a\",\033[2J\n\xc2\x9b\xff</b>"

typedef void (*view_fn)(struct doc *doc);

static int saved_out, saved_err, capture;

static void begin_capture(void)
{
	fflush(stdout);
	capture = memfd_create("output", 0);
	saved_out = dup(STDOUT_FILENO);
	saved_err = dup(STDERR_FILENO);
	dup2(capture, STDOUT_FILENO);
	dup2(capture, STDERR_FILENO);
}

/* Return: standard error and then standard output, if that was short; for g_free(). */
static char *end_capture(void)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", capture);
	char *text = NULL;

	fflush(stdout);
	dup2(saved_out, STDOUT_FILENO);
	dup2(saved_err, STDERR_FILENO);
	assert_true(g_file_get_contents(path, &text, NULL, NULL));
	close(saved_out);
	close(saved_err);
	close(capture);
	return text;
}

static char *printed(view_fn view, const struct writer *writer)
{
	g_autoptr(Doc) doc = doc_new(writer);

	view(doc);
	begin_capture();
	doc_print(doc);
	return end_capture();
}

static void assert_printed(view_fn view, const struct writer *writer, const char *expected)
{
	g_autofree char *text = printed(view, writer);

	assert_string_equal(text, expected);
}

static void put_fruit(struct doc *row, const char *name, uint64_t count)
{
	static const struct column share = { "share", "Share", .legend = "of all fruit" };

	doc_put(row, "name", "Fruit", COLUMN_PLACE(1) | COLUMN_UNKNOWN, cell_text(name));
	doc_put(row, "count", "Count", 0, cell_number(count));
	doc_put_column(row, &share, cell_percent((double)count / 50));
	doc_value(row, "ripe", cell_flag(name));
}

static void add_fruit(struct doc *table, const void *first)
{
	put_fruit(doc_row(table, ROW_DATA), first, 4321);
	put_fruit(doc_row(table, ROW_DATA), NULL, 679);
	put_fruit(doc_row(table, ROW_TOTAL), "(all)", 5000);
}

static void orchard(struct doc *doc)
{
	struct doc *table;

	doc_put_column(doc, &(struct column){ "area", "Area", .unit = "ha" }, cell_number(3));
	doc_title(doc, "Harvest");
	doc_note(doc, "frost", "Frost spoilt some.");
	table = doc_table(doc, "fruit");
	put_fruit(doc_row(table, ROW_TEMPLATE), NULL, 0);
	doc_stream(table, add_fruit, "quince", sizeof("quince"));
	doc_legend(doc, NULL);
}

static void a_view_appears_in_every_format(void **state)
{
	const struct writer *writer;
	size_t count = 0;

	assert_printed(orchard, &text_writer,
		       "Area  3 ha\n\nHarvest\nNote: Frost spoilt some.\n\n"
		       "Count    Share  Fruit\n"
		       " 4321   86.42%  quince\n"
		       "  679   13.58%  [unknown]\n"
		       " 5000  100.00%  (all)\n\n"
		       "Share          of all fruit\n");
	assert_printed(orchard, &csv_writer,
		       "zibs: Frost spoilt some.\n"
		       "name,count,share,ripe\nquince,4321,86.4200,1\n,679,13.5800,0\n");
	assert_printed(
		orchard, &json_writer,
		"{\n  \"area\": 3,\n  \"fruit\": [\n"
		"    { \"name\": \"quince\", \"count\": 4321, \"share\": 86.4200, \"ripe\": true },\n"
		"    { \"name\": null, \"count\": 679, \"share\": 13.5800, \"ripe\": false }\n  ],\n"
		"  \"notes\": [\n    \"Frost spoilt some.\"\n  ],\n"
		"  \"note_codes\": [\n    \"frost\"\n  ]\n}\n");
	for (; (writer = writer_at(count)); count++) {
		g_autofree char *text = printed(orchard, writer);

		assert_non_null(strstr(text, "quince"));
		assert_non_null(strstr(text, "4321"));
		assert_non_null(strstr(text, "Frost spoilt some."));
	}
	assert_true(count >= 3);
}

static void hostile(struct doc *doc)
{
	struct doc *table;

	doc_put_column(doc, &(struct column){ HOSTILE, HOSTILE, .unit = HOSTILE },
		       cell_text(HOSTILE));
	doc_put(doc, "command", HOSTILE, COLUMN_COMMAND, cell_text(HOSTILE));
	doc_title(doc, HOSTILE);
	doc_paragraph(doc, STYLE_PLAIN, HOSTILE);
	doc_expect_notes(doc, HOSTILE);
	doc_note(doc, "code", HOSTILE);
	table = doc_table(doc, "rows");
	doc_caption(table, HOSTILE);
	doc_put_column(doc_row(table, ROW_DATA),
		       &(struct column){ "name", "\033[1m", COLUMN_TREE, .legend = HOSTILE },
		       cell_text(HOSTILE));
	doc_legend(doc, HOSTILE);
}

static void assert_harmless(const char *text)
{
	assert_true(g_utf8_validate(text, -1, NULL));
	assert_null(strstr(text, "[2J\n"));
	for (const char *at = text; *at; at = g_utf8_next_char(at))
		assert_true(*at == '\n' || g_unichar_isprint(g_utf8_get_char(at)));
}

static void hostile_text_stays_text(void **state)
{
	g_autofree char *csv = printed(hostile, &csv_writer);
	g_autofree char *json = printed(hostile, &json_writer);
	g_autofree char *valid = g_utf8_make_valid(HOSTILE, -1);
	struct json_object *parsed = json_tokener_parse(json), *name;
	const struct writer *writer;

	for (size_t i = 0; (writer = writer_at(i)); i++) {
		g_autofree char *text = printed(hostile, writer);
		g_autofree char *lines = NULL;
		struct stream *stream;

		assert_harmless(text);
		begin_capture();
		stream = stream_new(writer, (const char *[]){ HOSTILE }, 1);
		stream_row(stream, (struct cell[]){ cell_text(HOSTILE) });
		stream_end(stream);
		lines = end_capture();
		assert_harmless(lines);
		assert_non_null(strstr(lines, "</b>"));
	}
	assert_true(
		g_str_has_suffix(csv, "name\n\"'=1+\"\"a\"\",\\x1b[2J\\x0a\\x9b\ufffd</b>\"\n"));
	assert_int_equal(json_pointer_get(parsed, "/rows/0/name", &name), 0);
	assert_string_equal(json_object_get_string(name), valid);
	json_object_put(parsed);
}

static void tree(struct doc *doc)
{
	static const size_t depths[] = { 0, 1, 2, 3, 2, 0 };
	struct doc *table = doc_table(doc, "calls");

	for (size_t i = 0; i < G_N_ELEMENTS(depths); i++)
		doc_put_words(doc_tree_row(table, depths[i]), "n", "Tree", COLUMN_TREE,
			      cell_number(i), "f%zu", i);
}

static void only_forks_indent_a_tree(void **state)
{
	assert_printed(tree, &text_writer, "Tree\nf0\n  f1\n  |- f2\n  |  f3\n  `- f4\n\nf5\n");
	assert_printed(tree, &csv_writer, "n\n0\n1\n2\n3\n4\n5\n");
}

static void two_parts(struct doc *doc)
{
	struct doc *row = doc_row(doc_table(doc, "rows"), ROW_DATA);

	doc_set_interval(doc, false);
	doc_value(row, "a", cell_number(1));
	doc_value(doc_section(row, "inner"), "c", cell_null());
	doc_value(doc_row(doc_table(doc, "rows"), ROW_DATA), "b", cell_number(2));
	doc_table(doc, "none");
}

static void tables_of_one_name_are_joined(void **state)
{
	assert_printed(two_parts, &csv_writer, "a,b\n1,\n,2\n");
	assert_printed(two_parts, &json_writer,
		       "{\"rows\":[{\"a\":1,\"inner\":{\"c\":null}},{\"b\":2}],\"none\":[]}\n");
	assert_printed(two_parts, &text_writer, "");
}

static void add_many(struct doc *table, const void *arg)
{
	for (uint64_t i = 0; i < 100000; i++) {
		doc_value(doc_row(table, ROW_DATA), "n", cell_number(i));
		assert_int_equal(doc_child_count(table), 0);
	}
}

static void many(struct doc *doc)
{
	struct doc *table = doc_table(doc, DOC_WHOLE);

	doc_value(doc_row(table, ROW_TEMPLATE), "n", cell_null());
	doc_stream(table, add_many, NULL, 0);
}

static void a_table_that_streams_holds_no_rows(void **state)
{
	g_autofree char *csv = printed(many, &csv_writer);
	g_autofree char *json = printed(many, &json_writer);

	assert_true(g_str_has_prefix(csv, "n\n0\n1\n") && g_str_has_suffix(csv, "\n99999\n"));
	assert_true(g_str_has_prefix(json, "[\n  { \"n\": 0 },\n") &&
		    g_str_has_suffix(json, "{ \"n\": 99999 }\n]\n"));
}

static void grouped(struct doc *doc)
{
	struct doc *table = doc_table(doc, "crops");

	for (int i = 0; i < 3; i++) {
		struct doc *row = doc_row(table, ROW_DATA);

		if (i != 1)
			doc_caption(row, i ? "Late" : "Early");
		doc_put(row, "weight", "", COLUMN_RIGHT, cell_text(i == 1 ? "" : "1000000"));
		doc_put(row, "unit", "", COLUMN_JOINED,
			i == 1 ? cell_spilling("failed", STYLE_PLAIN) : cell_text("kg"));
		doc_put(row, "field", "", COLUMN_WRAPS, cell_text("north"));
	}
}

static void groups_of_rows_share_their_columns(void **state)
{
	assert_printed(grouped, &text_writer,
		       "Early\n1000000 kg  north\n    failed  north\n\nLate\n1000000 kg  north\n");
}

static void wide(struct doc *doc)
{
	struct doc *row = doc_row(doc_table(doc, "wide"), ROW_DATA);

	doc_put(row, "key", "Key", COLUMN_KEY, cell_text("k"));
	for (int i = 0; i < 3; i++)
		doc_put_column(row, &(struct column){ .title = "N", .width = 50 }, cell_number(i));
}

static void a_wide_table_goes_on_below(void **state)
{
	g_autofree char *expected = g_strdup_printf(
		"Key%52s%52s\nk  %52d%52d\n\nKey%52s\nk  %52d\n", "N", "N", 0, 1, "N", 2);

	assert_printed(wide, &text_writer, expected);
}

static void assert_spelt_as_by_printf(uint64_t number)
{
	g_autofree char *plain = writer_spell(&text_writer, cell_number(number));
	g_autofree char *time = writer_spell(&text_writer, cell_time(number));
	char expected[CELL_MAX_BYTES];

	g_snprintf(expected, sizeof(expected), "%ju", (uintmax_t)number);
	assert_string_equal(plain, expected);
	g_snprintf(expected, sizeof(expected), "%ju.%09ju", (uintmax_t)number / 1000000000,
		   (uintmax_t)number % 1000000000);
	assert_string_equal(time, expected);
}

/* Digits are split in groups of four, so the first loop has every group in both halves of a word.
 */
static void whole_numbers_are_spelt_as_by_printf(void **state)
{
	for (uint64_t group = 0; group < 10000; group++)
		assert_spelt_as_by_printf(group * 10001);
	for (uint64_t power = 1; power <= UINT64_MAX / 10; power *= 10) {
		assert_spelt_as_by_printf(10 * power - 1);
		assert_spelt_as_by_printf(10 * power);
	}
	assert_spelt_as_by_printf(UINT64_MAX);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_view_appears_in_every_format),
		cmocka_unit_test(whole_numbers_are_spelt_as_by_printf),
		cmocka_unit_test(hostile_text_stays_text),
		cmocka_unit_test(only_forks_indent_a_tree),
		cmocka_unit_test(tables_of_one_name_are_joined),
		cmocka_unit_test(a_table_that_streams_holds_no_rows),
		cmocka_unit_test(groups_of_rows_share_their_columns),
		cmocka_unit_test(a_wide_table_goes_on_below),
	};

	/* The first call settles whether the output is a terminal. */
	begin_capture();
	terminal_width();
	g_free(end_capture());
	return cmocka_run_group_tests(tests, NULL, NULL);
}
