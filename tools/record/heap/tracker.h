/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows the heaps of a command's processes, and says which block an address was in at some time.
 * It only moves forwards, so it keeps no more than the blocks that are live.
 */
#ifndef ZIBS_HEAP_TRACKER_H
#define ZIBS_HEAP_TRACKER_H

#include "lib/recording.h"
#include "record/heap/events.h"

struct heap_tracker;

/* Told of each process that starts to report, and whether its own malloc() hides its calls. */
typedef void (*heap_start_fn)(uint32_t pid, bool has_own_malloc, void *arg);

/* @events must outlive it. */
struct heap_tracker *heap_tracker_create(struct heap_events *events, heap_start_fn started,
					 void *arg);
void heap_tracker_destroy(struct heap_tracker *tracker);

/* Call this first, once the samples that are to be looked up have arrived. */
void heap_tracker_poll(struct heap_tracker *tracker);
/* The next two are called in order of time. One that comes too late may find less, but no wrong. */
void heap_tracker_advance(struct heap_tracker *tracker, uint64_t time_ns);
/* Return: the block that a sample of this time touched, until the next call; or NULL if unsure. */
const struct zibs_allocation *heap_tracker_find(struct heap_tracker *tracker, uint32_t pid,
						uint64_t address, uint64_t time_ns);
/* At that time, the pid passed to another program or process. */
void heap_tracker_end_process(struct heap_tracker *tracker, uint32_t pid, uint64_t time_ns);

#endif
