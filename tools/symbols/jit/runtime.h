/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One process that generates code, while it is recorded. Its /tmp and its files are held open, so
 * they can be read after it has ended and taken its container with it.
 */
#ifndef ZIBS_RUNTIME_H
#define ZIBS_RUNTIME_H

#include "symbols/jit/jit_history.h"

struct runtime;

/* @parent is the runtime that forked it, or NULL. @spent is as for map_log_create(). */
struct runtime *runtime_create(pid_t pid, const struct runtime *parent, size_t *spent);
void runtime_destroy(struct runtime *runtime);

/*
 * Tells of an executable mapping that it made: of anonymous memory, its jitdump, or libjvm.so.
 * @named_ns is a time by which a process that the user named had this pid, or 0.
 */
void runtime_note_mapping(struct runtime *runtime, const struct zibs_sideband *map,
			  uint64_t named_ns);
/* Reads what is new, if it is time to. With @last it always is. */
void runtime_look(struct runtime *runtime, bool last);
/* Return: when it was seen to end, so that nothing more is to come; or 0. */
uint64_t runtime_ended_ns(const struct runtime *runtime);
bool runtime_has_code(const struct runtime *runtime);
void runtime_pour(const struct runtime *runtime, struct jit_history *history);

bool maps_jvm(const struct zibs_binary *binary);

#endif
