/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Replacing a file whole. The new one is written under a hidden name in the same directory, and
 * then renamed. A signal that ends zibs removes it first. Functions return 0 or -errno.
 */
#ifndef ZIBS_REPLACE_H
#define ZIBS_REPLACE_H

#include <stdbool.h>

/* All zero is none. */
struct replacement {
	char *path;	 /* with its symbolic links followed */
	char *temporary; /* the new file's name until the commit */
	char *old;	 /* where the earlier file went */
	char *lock;	 /* the file that reserves @path until the commit */
	int lock_fd;
};

/* Return: the descriptor of the new file, which has mode 0600, or -errno. */
int replacement_begin(struct replacement *replacement, const char *name);
/* Keeps other claimants off the name while @fd, the new file, is open. -EBUSY if one has it. */
int replacement_claim(struct replacement *replacement, int fd);
/* The same for a file that is written in place. */
int file_claim(int fd);
/* With @keep_old, an earlier file becomes NAME.old. After a failure, both files are as before. */
int replacement_commit(struct replacement *replacement, bool keep_old);
/* Without @keep, it removes the new file, and puts back one that became NAME.old. */
void replacement_end(struct replacement *replacement, bool keep);
/* For one who ends zibs at once. It is safe in a signal handler. */
void replacement_remove_hidden_files(void);

#endif
