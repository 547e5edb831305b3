// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "lib/util.h"
#include "manual/option_list.h"

static bool is_end(const struct argp_option *option)
{
	return !option || !(option->name || option->key || option->doc || option->group);
}

static bool is_short_key(int key)
{
	return key > ' ' && key <= '~';
}

static void add_spellings(GPtrArray *spellings, const struct argp_option *option)
{
	unsigned int shorts = 0;

	while (shorts < spellings->len && !spelling_is_long(spellings->pdata[shorts]))
		shorts++;
	if (is_short_key(option->key)) {
		g_autofree char *letter = g_strdup_printf("-%c", option->key);

		/* An alias usually repeats the key. */
		if (!g_ptr_array_find_with_equal_func(spellings, letter, g_str_equal, NULL))
			g_ptr_array_insert(spellings, (int)shorts, g_steal_pointer(&letter));
	}
	if (option->name)
		g_ptr_array_add(spellings, g_strconcat("--", option->name, NULL));
}

/* @heading and @group are those under which @argp's parent put it. */
static void add_options(GArray *options, const struct argp *argp, const char *heading, int group)
{
	struct listed_option next = { .heading = heading, .group = group };

	for (const struct argp_option *option = argp->options; !is_end(option); option++) {
		bool is_heading = !option->name && !option->key;

		if (!group && (option->group || is_heading))
			next.group = option->group ?: next.group + 1;
		if (is_heading)
			next.heading = option->doc;
		if (is_heading || option->flags & OPTION_HIDDEN)
			continue;
		if (!(option->flags & OPTION_ALIAS)) {
			next.spellings = g_ptr_array_new_with_free_func(g_free);
			next.argument = option->arg;
			next.optional = option->flags & OPTION_ARG_OPTIONAL;
			next.help = option->doc;
			g_array_append_val(options, next);
		}
		if (next.spellings)
			add_spellings(next.spellings, option);
	}
	for (const struct argp_child *child = argp->children; child && child->argp; child++)
		add_options(options, child->argp, child->header ?: heading, child->group ?: group);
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

GArray *option_list_new(const struct argp *argp)
{
	GArray *options = g_array_new(FALSE, FALSE, sizeof(struct listed_option));

	g_array_set_clear_func(options, clear_option);
	add_options(options, argp, NULL, 0);
	g_array_sort(options, compare_options);
	/* A table may join a group that another one gave its heading. */
	for (size_t i = 0; i < options->len; i++)
		for (size_t j = 0; j < options->len && !option_at(options, i)->heading; j++)
			if (option_at(options, j)->group == option_at(options, i)->group)
				option_at(options, i)->heading = option_at(options, j)->heading;
	return options;
}
