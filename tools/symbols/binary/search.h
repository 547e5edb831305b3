/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a recording's binaries are looked for, and how a path that it names is opened safely. */
#ifndef ZIBS_SEARCH_H
#define ZIBS_SEARCH_H

#include <sys/stat.h>

#include "lib/file/reader.h"
#include "symbols/binary/held_files.h"
#include "symbols/lookup.h"

struct search {
	const struct zibs_reader *reader;
	struct lookup lookup;
	char *symfs;		       /* or NULL */
	const char *file;	       /* an absolute path to try before all others, or NULL */
	bool live;		       /* the recording has just been made here */
	pid_t pid;		       /* a process that ran the binary, or 0 */
	const struct held_files *held; /* if live, or NULL */
};

/* The directories that may stand for "/", best first. For g_strfreev(). */
char **search_roots(const struct search *search);

/* A key for shared.h, which is equal where searches for a build find the same. For g_free(). */
char *search_key(const struct search *search, const struct zibs_binary *binary,
		 const char *purpose);

/* One of the recorded processes that still runs @binary on this machine, or 0. */
pid_t search_living_process(const struct zibs_reader *reader, const struct zibs_binary *binary);

/* An O_PATH descriptor, which names a file without opening it; or -errno. Links stay below @root.
 */
int open_handle(const char *root, const char *path);
/* Return: a descriptor for reading what @handle names, or -errno. */
int reopen_handle(int handle);

/*
 * Opens @path for reading as if @root were "/". Anything but a regular file with contents is left
 * unopened, since a FIFO would block and opening a device can act on it.
 *
 * Return: a file descriptor, -ENOEXEC for such a file, or another -errno.
 */
int open_regular(const char *root, const char *path, struct stat *status);

#endif
