/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What one screen of the browser shows, which is always the output of a command. Its options pass
 * on to the next screen, and each command gets those of them that it knows.
 */
#ifndef ZIBS_BROWSER_REQUEST_H
#define ZIBS_BROWSER_REQUEST_H

#include "cli/command.h"

/* The strings are interned. */
struct request_option {
	const char *name;
	const char *value; /* NULL if it takes none */
	bool local;	   /* it names what this screen is about, and does not pass on */
	bool typed;	   /* by the user, so it is no zoom that a key takes back */
};

struct request {
	const struct command *command;
	GArray *options;
	const char *goal_line; /* the source line to put the cursor on, or NULL */
};

/* @argv is as `zibs report` got it, and has passed its parser. */
void request_init(struct request *request, int argc, char **argv);
void request_copy(struct request *copy, const struct request *request);
/* Also on zeros. */
void request_release(struct request *request);

/* Changes the command, and drops the local options. */
void request_open(struct request *request, const char *command);
/* The same for the report's table, with all its rows. */
void request_open_table(struct request *request);
/* The same for a command line that a document gives. Return: whether it is one. */
bool request_open_line(struct request *request, const char *line);

void request_add(struct request *request, const char *name, const char *value, bool local);
/* The same for what the user has typed. */
void request_add_typed(struct request *request, const char *name, const char *value, bool local);
/* Replaces every option of this name. */
void request_set(struct request *request, const char *name, const char *value, bool local);
/* Drops the untyped ones that start with @prefix; with NULL, all. Return: whether there were any.
 */
bool request_unset(struct request *request, const char *name, const char *prefix);
/* Return: the last of this name, or NULL. */
const struct request_option *request_find(const struct request *request, const char *name);

bool request_is(const struct request *request, const char *command);
bool request_is_table(const struct request *request);
/* Whether its command has this option. */
bool request_takes(const struct request *request, const char *name);

/* The command's name and its arguments; for g_strfreev(). */
char **request_words(const struct request *request);
/* As it would be typed in a shell; for g_free(). */
char *request_line(const struct request *request);

#endif
