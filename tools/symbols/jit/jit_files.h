/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the perf maps and jitdumps of processes that nobody watched, and accepts no other run's. */
#ifndef ZIBS_JIT_FILES_H
#define ZIBS_JIT_FILES_H

#include "symbols/binary/search.h"
#include "symbols/jit/jit_history.h"

/* For each process that ran generated code and has none in @history: its code, or why not. */
void jit_read_files(struct jit_history *history, const struct search *search);

/* Afterwards: fills in @err if no map was found for the process that made @binary. */
void jit_explain_lack(const struct jit_history *history, const struct zibs_binary *binary,
		      struct zibs_error *err);

/*
 * Whether a process of @user may have written the file. One of root's counts only if anyone can
 * read it, since with a mount namespace any user can put any file in any place. NO_USER may have
 * any.
 */
bool jit_is_file_of(uid_t user, const struct stat *status);
/*
 * Opens a perf map or a jitdump, which may be empty yet. A recorded user chooses what lies at its
 * path, so a link of either kind is refused, and so is a file that is not of @user.
 *
 * Return: a file descriptor, -EPERM for such a file, or another -errno.
 */
int jit_open_file(const char *root, const char *path, uid_t user, struct stat *status);
/* Warns that the budget had no room for a process's @file. */
void jit_tell_of_drop(struct jit_history *history, uint32_t pid, const char *file);

/* The perf map of the process that made @binary. Return: as jit_open_file(), or -ESTALE. */
int jit_open_map(const struct search *search, const struct zibs_binary *binary,
		 struct stat *status);

/* The very file that was mapped as @dump, under @root or our own. Return: it, or -errno. */
int jit_open_dump(const char *root, const struct zibs_binary *dump, uid_t user);
/*
 * Adds a jitdump, whose times are about @plausible. One that lacks its end has not the latest code,
 * and gives way if the process @has_map. Return: whether it was used. @fd may be negative.
 */
bool jit_read_dump(struct jit_history *history, uint32_t pid, int fd, struct zibs_range plausible,
		   bool has_map);

#endif
