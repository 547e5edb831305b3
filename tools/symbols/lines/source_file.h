/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The text of a source file. Untrusted debug info gives its path, so only a regular file of text
 * that is named like a source is read, up to a limit; and whatever passes the text on must list the
 * files that it came from.
 */
#ifndef ZIBS_SOURCE_FILE_H
#define ZIBS_SOURCE_FILE_H

#include <glib.h>

#include "symbols/symbols.h"

#define SOURCE_MIB_MAX 32

struct source_file {
	const char *path;    /* as in struct source_line */
	char *found;	     /* where it was read, or NULL */
	const char *problem; /* if it was not: why, reading on from its path */
	bool moved;	     /* --source-dir or --source-map found it */
	bool newer;	     /* than the binary, so its lines may have shifted */
	time_t mtime;
	GBytes *bytes;
	GPtrArray *lines; /* without their ends */
};

/* Never NULL. @path is a struct source_line's. It lives as long as the symbolizer. */
const struct source_file *symbolizer_source(struct symbolizer *symbolizer, uint32_t binary,
					    const char *path);

/* NULL if the file is missing or too short. It may hold any byte. */
static inline const char *source_file_line(const struct source_file *file, uint32_t number)
{
	return file->lines && number - 1 < file->lines->len ? file->lines->pdata[number - 1] : NULL;
}

#endif
