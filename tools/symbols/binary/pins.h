/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A binary may be deleted or replaced before the recording ends, and a container's or a memfd's is
 * out of reach once its last process has ended. So each is opened as it is mapped, and held.
 * The files in which runtimes list their generated code are followed from here too.
 */
#ifndef ZIBS_PINS_H
#define ZIBS_PINS_H

#include "lib/file/writer.h"

struct jit_history;
struct pins;

/*
 * Watches the mappings that @writer takes from now on. The pins must outlive its draining.
 * @named is as for jit_watch_create().
 */
struct pins *pins_create(struct zibs_writer *writer, bool named);
void pins_destroy(struct pins *pins);

/* After each drain: tells the writer of code that was found to be a copy of a binary's. */
void pins_step(struct pins *pins);
/* The same after the last, for which it waits and drains once more. Return: as the drain. */
int pins_finish(struct pins *pins, struct zibs_error *err);

/* As a mapping of the open file would identify it. */
struct zibs_binary binary_of_file(int fd, const char *name);

/* Return: a descriptor, which stays the pins', or -ENOENT. @pins may be NULL. */
int pins_find(const struct pins *pins, const struct zibs_binary *binary);
/* Once, after the last drain: adds the generated code that was seen. @pins may be NULL. */
void pins_pour_generated(const struct pins *pins, struct jit_history *history);

#endif
