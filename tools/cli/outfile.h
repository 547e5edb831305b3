/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writes a file that is made from recordings. It appears whole or not at all, and never overwrites
 * one of them.
 */
#ifndef ZIBS_OUTFILE_H
#define ZIBS_OUTFILE_H

#include <stdio.h>

#include "query/selection.h"

struct outfile {
	const char *path;   /* "-" is standard output; an earlier file becomes NAME.old */
	const char *option; /* the one that names it, for remedies */
	bool binary;	    /* and so not for a terminal */
	bool is_recording;  /* zibs reads it as one, so it may take the place of another */
	const struct selection *from;
	/* It need not test @to for errors. */
	int (*write)(FILE *to, const void *arg, struct zibs_error *err);
	const void *arg;
};

/* Return: 0, or the exit status after a message. */
int outfile_write(const struct outfile *file);

#endif
