/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * perf's syntax for events, which `record` and `stat` both take:
 *
 *	list	EVENT[,EVENT...], where braces make a group
 *	event	NAME[:MODIFIERS] or NAME/[TERM,...]/[MODIFIERS]
 *	term	NAME[=VALUE]
 *
 * This only takes the text apart, in place. What the parts mean is up to each command.
 */
#ifndef ZIBS_EVENT_SYNTAX_H
#define ZIBS_EVENT_SYNTAX_H

#include <stdbool.h>
#include <stddef.h>

/* Return: the length up to the first comma that is neither between slashes nor in braces. */
size_t event_list_first_length(const char *list);

struct event_spec {
	const char *name;
	char *terms;	 /* NULL if it has no slashes */
	char *modifiers; /* empty if it has none */
};

/* Return: false if the terms lack their closing slash. The name is set even then. */
bool event_spec_split(char *text, struct event_spec *spec);

struct event_term {
	const char *name;
	const char *value; /* NULL if it has no = */
};

/* Takes the first of @terms, without the blanks around its parts. Return: false after the last. */
bool event_term_next(char **terms, struct event_term *term);

#endif
