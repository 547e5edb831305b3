/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A binary may be deleted or replaced before the recording ends, and a container's or a memfd's is
 * out of reach once its last process has ended. So each is opened as it is mapped, and held.
 * The files in which runtimes list their generated code are followed from here too.
 */
#ifndef ZIBS_HELD_FILES_H
#define ZIBS_HELD_FILES_H

#include "lib/file/writer.h"

struct jit_history;
struct held_files;

/*
 * Watches the mappings that @writer takes from now on. The result must outlive its draining.
 * @named is as for jit_watch_create().
 */
struct held_files *held_files_create(struct zibs_writer *writer, bool named);
void held_files_destroy(struct held_files *held);

/* After each drain: tells the writer of code that was found to be a copy of a binary's. */
void held_files_step(struct held_files *held);
/* The same after the last, for which it waits and drains once more. Return: as the drain. */
int held_files_finish(struct held_files *held, struct zibs_error *err);

/* For a run that is cut into files: says that a process still has @binary mapped. */
void held_files_renew(struct held_files *held, const struct zibs_binary *binary);
/* Lets go of what was last mapped or renewed before @time_ns, so that its disk space is freed. */
void held_files_forget_before(struct held_files *held, uint64_t time_ns);

/* As a mapping of the open file would identify it. */
struct zibs_binary binary_of_file(int fd, const char *name);

/* Return: a descriptor, which stays @held's, or -ENOENT. @held may be NULL. */
int held_files_find(const struct held_files *held, const struct zibs_binary *binary);
/* Adds the generated code that was seen so far. @held may be NULL. */
void held_files_pour_generated(const struct held_files *held, struct jit_history *history);

#endif
