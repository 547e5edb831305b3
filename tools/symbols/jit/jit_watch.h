/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows the recorded processes that generate code. That is done by a thread, which starts with
 * the first such process: a map must be looked at often, and a JVM may keep it waiting.
 */
#ifndef ZIBS_JIT_WATCH_H
#define ZIBS_JIT_WATCH_H

#include "symbols/jit/jit_history.h"

struct jit_watch;

/* @named: the user chose the recorded processes one by one, so a JVM among them may be signalled.
 */
struct jit_watch *jit_watch_create(bool named);
void jit_watch_destroy(struct jit_watch *watch);

/* Shows it each side-band record, as it is drained. */
void jit_watch_note(struct jit_watch *watch, const struct zibs_sideband *change);
/* Lets it forget the processes that ended before @time_ns. */
void jit_watch_forget_before(struct jit_watch *watch, uint64_t time_ns);
/* Waits until all that was noted has been taken in. Nothing may be noted afterwards. */
void jit_watch_stop(struct jit_watch *watch);
/* Takes another look, and adds all that was seen. Any thread may call it. */
void jit_watch_pour(struct jit_watch *watch, struct jit_history *history);

#endif
