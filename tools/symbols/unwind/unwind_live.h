/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Unwinds stacks as the recorder drains them, straight from the rings, so that only return
 * addresses are written and never the stack's other contents. A sample whose binary is still being
 * read waits in memory. An event that asks for it keeps its copies beside the frames.
 */
#ifndef ZIBS_UNWIND_LIVE_H
#define ZIBS_UNWIND_LIVE_H

#include "symbols/binary/held_files.h"

/* Of samples that wait. Beyond that, a stack keeps the frames that it has so far. */
#define LIVE_UNWINDER_WAITING_BYTES (128U << 20)

struct live_unwinder;

/* Follows the mappings that @writer takes, and hands it the samples. @held may be NULL. */
struct live_unwinder *live_unwinder_create(struct zibs_writer *writer,
					   const struct held_files *held, size_t waiting_bytes);
/* This and the next three take NULL too. */
void live_unwinder_destroy(struct live_unwinder *unwinder);
/*
 * After each drain: passes on what need not wait any longer. The writer keeps any failure.
 * Return: the time of the earliest sample that still waits, or UINT64_MAX.
 */
uint64_t live_unwinder_catch_up(struct live_unwinder *unwinder);
/* Lets go of the binaries that no process has had since @time_ns. */
void live_unwinder_forget_before(struct live_unwinder *unwinder, uint64_t time_ns);
/* After a file's last drain: passes on all. Return: how many stacks were ever cut for lack of time.
 */
uint64_t live_unwinder_finish(struct live_unwinder *unwinder);

/* A zibs_sample_fn whose @arg is the unwinder, for the samples of events with ZIBS_EVENT_COPIES. */
int live_unwinder_take(const struct zibs_sample *sample, void *arg);

#endif
