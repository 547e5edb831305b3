/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names that options take as values, such as fields and metrics, from the tables that own them.
 */
#ifndef ZIBS_MANUAL_WORD_LISTS_H
#define ZIBS_MANUAL_WORD_LISTS_H

#include <glib.h>

struct word_list {
	const char *name;
	void (*add)(GPtrArray *words); /* none of which is to be freed */
};

/* It ends with an empty one. */
extern const struct word_list word_lists[];

#endif
