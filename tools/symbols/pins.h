/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A container's files are out of reach once its last process ends, often before the recording does.
 * So binaries that our own root lacks are opened as they are mapped, and held until they are read.
 * The files in which runtimes list their generated code are followed from here too.
 */
#ifndef ZIBS_PINS_H
#define ZIBS_PINS_H

#include "file/writer.h"

struct jit_history;
struct pins;

/* Watches the mappings that @writer takes from now on. The pins must outlive its draining. */
struct pins *pins_create(struct zibs_writer *writer);
void pins_destroy(struct pins *pins);

/* Return: a descriptor, which stays the pins', or -ENOENT. @pins may be NULL. */
int pins_find(const struct pins *pins, const struct zibs_binary *binary);
/* Once, after the last drain: adds the generated code that was seen. @pins may be NULL. */
void pins_pour_generated(const struct pins *pins, struct jit_history *history);

#endif
