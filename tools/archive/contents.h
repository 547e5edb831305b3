/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gathers the files that an archive needs, so that every view of it works elsewhere. */
#ifndef ZIBS_ARCHIVE_CONTENTS_H
#define ZIBS_ARCHIVE_CONTENTS_H

#include <stdio.h>

#include "query/selection.h"

struct item {
	const char *kind; /* recording, names, binary, debug, perf-map or source */
	char *path;	  /* where it came from, for a person */
	char *member;
	GBytes *bytes; /* or else it is read from @fd, which is the item's */
	int fd;
	uint64_t size;
	time_t mtime;
	bool dense; /* compressed already */
};

struct contents_options {
	bool no_sources;
	bool stack_copies; /* as they are, and not blanked */
};

/*
 * Of the selection's first input. It warns of what it cannot find. Return: an array of struct item
 * that frees them, or NULL.
 */
GArray *contents_gather(const struct selection *selection, const struct contents_options *options,
			void (*progress)(uint64_t done, uint64_t total), struct zibs_error *err);
/* As a zip file. @contents is that array. */
int contents_write(FILE *to, const void *contents, struct zibs_error *err);

#endif
