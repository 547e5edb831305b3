/* SPDX-License-Identifier: GPL-2.0-or-later */
/* GLib's regular expressions, one call at a time. */
#ifndef ZIBS_MANUAL_PATTERN_H
#define ZIBS_MANUAL_PATTERN_H

#include <glib.h>
#include <stdbool.h>

static inline bool matches(const char *text, const char *pattern)
{
	return g_regex_match_simple(pattern, text, 0, 0);
}

/* Return: @text with every match replaced, interned. */
static inline const char *replaced(const char *text, const char *pattern, const char *replacement)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_DOTALL, 0, NULL);
	g_autofree char *result = g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);

	return g_intern_string(result);
}

#endif
