// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <string.h>

#include "run/event_syntax.h"

size_t event_list_first_length(const char *list)
{
	bool in_terms = false;
	bool in_braces = false;
	size_t length;

	for (length = 0; list[length] && (list[length] != ',' || in_terms || in_braces); length++) {
		in_terms ^= list[length] == '/';
		in_braces = list[length] == '{' || (in_braces && list[length] != '}');
	}
	return length;
}

bool event_spec_split(char *text, struct event_spec *spec)
{
	char *end = text + strlen(text);
	bool has_terms = text[strcspn(text, ":/")] == '/';

	spec->name = strsep(&text, ":/");
	spec->terms = has_terms ? strsep(&text, "/") : NULL;
	spec->modifiers = text ? text + (*text == ':') : end;
	return text || !has_terms;
}

bool event_term_next(char **terms, struct event_term *term)
{
	char *value = strsep(terms, ",");
	char *name = strsep(&value, "=");

	if (!name)
		return false;
	term->name = g_strstrip(name);
	term->value = value ? g_strstrip(value) : NULL;
	return true;
}
