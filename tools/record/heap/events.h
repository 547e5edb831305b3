/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * zibs's end of the channel to libzibs-heap: it merges all threads' events by time. A program may
 * write anything there, so nothing that it reads is trusted.
 */
#ifndef ZIBS_HEAP_EVENTS_H
#define ZIBS_HEAP_EVENTS_H

#include <zibs.h>

#include "lib/heap/channel.h"

struct heap_events;

/* Names the channel in the environment. Return: NULL after a failure. */
struct heap_events *heap_events_create(struct zibs_error *err);
void heap_events_destroy(struct heap_events *events);

/* Looks what the programs have written by now. Return: the tick from before it looked. */
uint64_t heap_events_poll(struct heap_events *events);

typedef void (*heap_event_fn)(uint32_t pid, const struct heap_event *event, void *arg);
/* Hands @fn those of them up to @tick that it has not had yet. */
void heap_events_replay(struct heap_events *events, uint64_t tick, heap_event_fn fn, void *arg);

/* These convert times near the last poll. */
uint64_t heap_events_tick_at(const struct heap_events *events, uint64_t time_ns);
uint64_t heap_events_time_at(const struct heap_events *events, uint64_t tick);

/* For heap_loss_tick(). */
struct heap_channel *heap_events_channel(const struct heap_events *events);
uint64_t heap_events_lost(const struct heap_events *events);

#endif
