/* SPDX-License-Identifier: GPL-2.0-or-later */
/* zibs's end of the memory that it shares with libzibs-region. A program may write anything there.
 */
#ifndef ZIBS_REGIONS_WATCH_H
#define ZIBS_REGIONS_WATCH_H

#include <glib.h>
#include <zibs.h>

#include "lib/region/channel.h"

/* A slot that is in use. */
struct watched_thread {
	struct region_slot *slot;
	uint64_t node_bytes;
	GPtrArray *paths; /* by node, as far as they have been asked for */
	bool retired;	  /* its thread outlived a run */
};

struct region_watch {
	int fd;
	struct region_channel *channel;
	struct region_channel *layout; /* a copy that no program can change */
	struct watched_thread threads[REGION_SLOTS];
};

/*
 * Commands that are forked from now on will find it. They count @groups, or with @ring_entries
 * note their entries and exits. Return: NULL after a failure.
 */
struct region_watch *region_watch_new(const struct region_group *groups, size_t group_count,
				      size_t ring_entries, uint64_t tick_scale,
				      struct zibs_error *err);
void region_watch_free(struct region_watch *watch);

static inline bool region_watch_is_used(const struct region_watch *watch)
{
	return atomic_load_explicit(&watch->channel->used, memory_order_relaxed);
}

/* @ended is true in the last call for that thread. */
typedef void (*watched_fn)(struct watched_thread *thread, bool ended, void *arg);
/* Shows each thread, and frees the slots of those that have ended. With @last, all count as ended.
 */
void region_watch_visit(struct region_watch *watch, bool last, watched_fn visit, void *arg);
/* Takes the troubles so far, and adds a sentence for each kind to @notes; none is to be freed. */
void region_watch_take_notes(struct region_watch *watch, GPtrArray *notes);

uint32_t watched_node_count(const struct watched_thread *thread);
/* Such as "solve/assemble", interned. NULL for node 0, and past the last. */
const char *watched_path(struct watched_thread *thread, uint32_t node);

#endif
