// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "lib/util.h"
#include "manual/option_list.h"

static void add_spellings(GPtrArray *spellings, const struct option_row *row)
{
	if (row->letter)
		g_ptr_array_add(spellings, g_strdup_printf("-%c", row->letter));
	if (row->name)
		g_ptr_array_add(spellings, g_strconcat("--", row->name, NULL));
}

static void add_options(GArray *options, const GArray *rows)
{
	struct listed_option next = { 0 };

	for (size_t i = 0; i < rows->len; i++) {
		const struct option_row *row = &g_array_index(rows, struct option_row, i);

		if (row->kind == OPT_KIND_HEADING || row->group != next.group)
			next.heading = row->kind == OPT_KIND_HEADING ? row->help : NULL;
		next.group = row->group;
		if (row->kind == OPT_KIND_HEADING || !row->help)
			continue;
		if (row->kind != OPT_KIND_ALIAS) {
			next.spellings = g_ptr_array_new_with_free_func(g_free);
			next.argument = row->argument;
			next.optional = row->optional;
			next.help = row->help;
			g_array_append_val(options, next);
		}
		if (next.spellings)
			add_spellings(next.spellings, row);
	}
}

/* As argp sorts: by the first letter, lower case first, and then long options before short ones. */
static int compare_options(const void *left, const void *right)
{
	const struct listed_option *a = left, *b = right;
	const char *first = option_spelling(a, 0), *second = option_spelling(b, 0);
	char letter_a = first[strspn(first, "-")], letter_b = second[strspn(second, "-")];

	if (a->group != b->group)
		return ZIBS_COMPARE(a->group, b->group);
	if (letter_a != letter_b)
		return g_ascii_tolower(letter_a) - g_ascii_tolower(letter_b) ?: letter_b - letter_a;
	return strcmp(first, second);
}

static void clear_option(void *option)
{
	g_ptr_array_unref(((struct listed_option *)option)->spellings);
}

GArray *option_list_new(const struct option_row *rows)
{
	g_autoptr(GArray) flat = options_flatten(rows);
	GArray *options = g_array_new(FALSE, FALSE, sizeof(struct listed_option));

	g_array_set_clear_func(options, clear_option);
	add_options(options, flat);
	g_array_sort(options, compare_options);
	return options;
}
