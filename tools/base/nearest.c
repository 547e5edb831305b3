// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <stdint.h>
#include <string.h>

#include "base/nearest.h"

#define LONGEST 40
#define MOST_SUGGESTIONS 4
#define FAR SIZE_MAX

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t cost[LONGEST + 1][LONGEST + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}
			cost[i][j] = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
			cost[i][j] = MIN(cost[i][j], cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
		}
	}
	return cost[a_length][b_length];
}

static size_t distance(const char *word, const char *name)
{
	size_t length = strlen(word);
	size_t edits;

	if (length > LONGEST || strlen(name) > LONGEST)
		return FAR;
	edits = edit_distance(word, length, name, strlen(name));
	if (edits <= (length + 1) / 3)
		return edits;
	return length >= 3 && strstr(name, word) ? LONGEST : FAR;
}

char *suggest_nearest(const char *word, const char *const *names, const char *advice)
{
	GString *remedy = g_string_new(NULL);
	size_t least = FAR;
	size_t count = 0;

	for (const char *const *name = names; *name; name++)
		least = MIN(least, distance(word, *name));
	for (const char *const *name = names; *name && least != FAR; name++)
		if (distance(word, *name) == least && count++ < MOST_SUGGESTIONS)
			g_string_append_printf(remedy, "%s %s", count == 1 ? "did you mean" : " or",
					       *name);
	g_string_append_printf(remedy, "%s%s", count ? "? " : "", advice);
	return g_string_free(remedy, FALSE);
}
