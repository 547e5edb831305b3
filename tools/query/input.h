/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recordings that a command was asked to read. */
#ifndef ZIBS_INPUT_H
#define ZIBS_INPUT_H

#include <glib.h>

#include "lib/file/reader.h"
#include "query/timerange.h"
#include "symbols/lookup.h"

#define INPUT_DEFAULT "out.bin"
#define INPUT_PIPED_NAME "standard input"
#define INPUT_MAX_FILES 4096

struct input_options {
	const char *paths[INPUT_MAX_FILES];
	size_t path_count;
	struct time_range time;
	const char *time_text; /* as typed */
	const char *symfs;
	struct lookup lookup;
	bool hides_arguments; /* of the recorded command, since the output is made to be sent */
	bool no_warning;      /* the command itself says what a recording lacks */
};

struct input {
	const char *name; /* for messages */
	struct zibs_reader *reader;
	const struct zibs_recording *recording;
	const struct zibs_summary *summary;
	bool arguments_hidden; /* its file has them, and @recording does not */
	struct time_span span; /* of --time */
	struct lookup lookup;  /* the options', and the archive if it came in one */
};

/*
 * Opens the one recording of a command that reads one, and warns if it is incomplete.
 * Return: 0, or the exit status after a message.
 */
int input_open(const struct input_options *options, struct input *input);
/* Also on zeros, and after a failure to open. */
void input_close(struct input *input);
/* Makes the payload fields of the first recording known, unless it comes through a pipe. */
void input_add_fields(const void *input_options);

/* Return: words such as "lost 3 records of ...", for g_free(); NULL if it lost no side-band. */
char *input_lost_sideband(const struct input *input);

/* The same for each of several. @inputs receives an array of struct input that closes them. */
int input_open_all(const struct input_options *options, GArray **inputs);

/* Refuses a file among those to be pooled that is there twice: intervals would be too narrow. */
int input_check_each_once(const char *const *paths, size_t count);

#endif
