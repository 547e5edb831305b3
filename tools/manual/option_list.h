/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Flattens a command's table of options into the list that --help shows. */
#ifndef ZIBS_MANUAL_OPTION_LIST_H
#define ZIBS_MANUAL_OPTION_LIST_H

#include <glib.h>
#include <stdbool.h>

#include "base/option_table.h"

struct listed_option {
	const char *heading; /* of its group, with the colon; or NULL */
	int group;
	GPtrArray *spellings; /* with their dashes, the short ones first */
	const char *argument; /* NULL if it takes none */
	bool optional;	      /* the argument */
	const char *help;
};

/* Return: an array of struct listed_option, by group and then by name. It has no hidden ones. */
GArray *option_list_new(const struct option_row *rows);

static inline struct listed_option *option_at(const GArray *options, size_t index)
{
	return &g_array_index(options, struct listed_option, index);
}

static inline const char *option_spelling(const struct listed_option *option, size_t index)
{
	return option->spellings->pdata[index];
}

static inline const char *option_last_spelling(const struct listed_option *option)
{
	return option_spelling(option, option->spellings->len - 1);
}

static inline bool spelling_is_long(const char *spelling)
{
	return g_str_has_prefix(spelling, "--");
}

#endif
