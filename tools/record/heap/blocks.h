/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The blocks and anonymous mappings of one process, as far as its events have been replayed. */
#ifndef ZIBS_RECORD_HEAP_BLOCKS_H
#define ZIBS_RECORD_HEAP_BLOCKS_H

#include "lib/heap/channel.h"

struct heap_block {
	uint64_t start;
	uint64_t tick; /* of its allocation */
	uint64_t size : 64 - HEAP_STACK_BITS, stack : HEAP_STACK_BITS;
};

struct heap_blocks;

/* A copy of @parent, or none if that is NULL. */
struct heap_blocks *heap_blocks_create(const struct heap_blocks *parent);
void heap_blocks_destroy(struct heap_blocks *blocks);

/* Takes the events that allocate, release, map and unmap. */
void heap_blocks_apply(struct heap_blocks *blocks, const struct heap_event *event);

/*
 * The block that holds @address now. Return: NULL if there is none, if another owner has had the
 * address after @since_tick, or if @channel says that the block's release may have been lost.
 */
const struct heap_block *heap_blocks_find(const struct heap_blocks *blocks, uint64_t address,
					  uint64_t since_tick, struct heap_channel *channel);

#endif
