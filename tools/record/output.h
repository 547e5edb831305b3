/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The file that a recording goes to. An earlier one is not touched until output_commit(). */
#ifndef ZIBS_OUTPUT_H
#define ZIBS_OUTPUT_H

#include <stdbool.h>

struct output {
	int fd;
	const char *name;   /* for messages; it outlives output_close() */
	const char *option; /* the one that named it, for remedies */
	bool is_stdout;
	char *path;	 /* with its symbolic links followed; NULL unless the file is new */
	char *temporary; /* the new file's name until the commit */
	char *old;	 /* where the earlier file went */
	bool was_empty;	 /* it is an empty file that was there, and is written in place */
};

/* "-" is standard output; see launcher_expand() for %. Return: 0, or an exit status after saying
 * why. */
int output_open(struct output *output, const char *name);
/* The same for what may be text: it does not refuse a terminal. */
int output_open_any(struct output *output, const char *name, const char *option);
/* Whether both exist, and are one file. Either may be NULL. */
bool same_file(const char *a, const char *b);
/* Once recording has begun: the file gets its name, and an earlier one becomes NAME.old. */
void output_commit(struct output *output);
/* Without @keep, it removes the new file and puts an earlier one back. Return: as above. */
int output_close(struct output *output, bool keep);
/* Commits it, fills it with @text and closes it. Return: as above. */
int output_save(struct output *output, const char *text);

#endif
