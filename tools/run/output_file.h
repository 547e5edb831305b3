/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Every file that a command writes for the user: where it may go, and who may read it. An earlier
 * file is not touched until output_commit(). Functions return 0, or an exit status after saying
 * why.
 */
#ifndef ZIBS_OUTPUT_H
#define ZIBS_OUTPUT_H

#include "base/replace.h"

enum output_kind {
	OUTPUT_DOCUMENT,  /* only its owner can read it, and an earlier file becomes NAME.old */
	OUTPUT_RECORDING, /* the same, and only this kind may take the place of a recording */
	OUTPUT_FIGURES,	  /* as the shell would write it: with the usual mode, and no NAME.old */
};

struct output {
	int fd;
	const char *name;   /* for messages; it outlives output_close() */
	const char *option; /* the one that named it, for remedies */
	enum output_kind kind;
	bool is_stdout;
	bool was_empty; /* it is an empty file that was there, and is written in place */
	struct replacement replacement; /* none for what is written in place */
};

/* "-" is standard output; see launcher_expand() for %. */
int output_open_as(struct output *output, enum output_kind kind, const char *name,
		   const char *option);
/* For `zibs record`: it refuses a terminal. */
int output_open(struct output *output, const char *name);
/* Whether both exist, and are one file. Either may be NULL. */
bool same_file(const char *a, const char *b);
/*
 * Gives the file its name: once it is whole or, if it is read as it grows, once it has begun well.
 * After a failure it has a hidden name, which the message gives.
 */
int output_commit(struct output *output);
/* Without @keep, it removes the new file and puts an earlier one back. */
int output_close(struct output *output, bool keep);
/* Fills it with @text, commits it and closes it. */
int output_save(struct output *output, const char *text);
/* Says why a write to it failed, by errno. */
int output_fail(const struct output *output);

#endif
