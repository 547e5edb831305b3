/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The memory through which programs tell `zibs record --heap` of their allocations. It is a pool of
 * chunks. A thread claims one and appends events to it, and zibs frees it once it has read them.
 * Neither side ever waits for the other: when the pool is empty, events are lost.
 *
 * An allocation is stamped and published after the allocator has returned, and a release before the
 * allocator is called. So the owners of an address never overlap in time, whatever the threads do.
 */
#ifndef ZIBS_HEAP_CHANNEL_H
#define ZIBS_HEAP_CHANNEL_H

#include <stdatomic.h>
#include <stdbool.h>

#include "lib/util.h"

#define HEAP_LIBRARY "libzibs-heap.so"
#define HEAP_VARIABLE "ZIBS_HEAP" /* see lib/region/address.h */
#define HEAP_LAYOUT 1		  /* change it with anything in this file */

#define HEAP_CHUNKS 8192
#define HEAP_CHUNK_EVENTS 1365 /* which makes 32 KiB */
#define HEAP_STACK_BITS 20
#define HEAP_LOSS_BITS 17
#define HEAP_LOSS_COUNTERS 64
/* Blocks of this size and above are few, and get deep stacks and the pool's last chunks. */
#define HEAP_LARGE_BYTES (16U << 10)

enum heap_event_kind {
	HEAP_ALLOCATE, /* address, size and stack; a stack of 0 is unknown */
	HEAP_RELEASE,  /* address */
	HEAP_MAP,      /* as HEAP_ALLOCATE, of anonymous memory */
	HEAP_UNMAP,    /* address and size */
	/*
	 * Defines a stack as another with one more caller, whose return address it gives. The size
	 * is twice the number of that other stack, plus 1 if this caller is the outermost.
	 */
	HEAP_STACK,
	HEAP_FORK, /* the address is a token; the size is 0 before the fork, and 1 after it */
	/*
	 * The first event of a process: the address is the token of the fork that made it, or 0.
	 * The size is 1 if its executable has a malloc() of its own.
	 */
	HEAP_START,
	HEAP_END, /* its thread will add no more to this chunk */
};

struct heap_event {
	uint64_t tick;
	uint64_t address : 60, kind : 4;
	uint64_t size : 64 - HEAP_STACK_BITS, stack : HEAP_STACK_BITS;
};

struct heap_chunk {
	_Atomic uint32_t count; /* the thread releases it after each event */
	struct heap_event events[HEAP_CHUNK_EVENTS];
};

struct heap_channel {
	uint64_t cookie;
	uint32_t layout;
	uint32_t has_tsc;	/* ticks are the TSC's; otherwise they are zibs_now_ns() */
	uint64_t pid_namespace; /* its inode; a pid of any other means nothing to zibs */
	_Atomic uint32_t closed;
	_Atomic uint32_t freed; /* counts the chunks that zibs has given back */
	/* A thread swaps its pid for a 0. zibs clears the chunk's count, and then this. */
	_Alignas(64) _Atomic uint32_t owners[HEAP_CHUNKS];
	struct {
		_Alignas(64) _Atomic uint64_t count;
	} lost[HEAP_LOSS_COUNTERS];
	/* See heap_loss_tick(). */
	_Atomic uint64_t loss_ticks[2][1U << HEAP_LOSS_BITS];
	struct heap_chunk chunks[HEAP_CHUNKS];
};

static inline uint64_t heap_tick(bool has_tsc)
{
	return has_tsc ? __builtin_ia32_rdtsc() : zibs_now_ns();
}

static inline size_t heap_hash(uint64_t value, unsigned int bits)
{
	return value * 0x9e3779b97f4a7c15ULL >> (64 - bits);
}

/*
 * When the release of a block at @address, or at one with the same hash, was last lost. A block
 * that is older than this may have a new owner. All mappings count as one large block at address 0.
 */
static inline _Atomic uint64_t *heap_loss_tick(struct heap_channel *channel, uint64_t address,
					       bool large)
{
	return &channel->loss_ticks[large][heap_hash(address, HEAP_LOSS_BITS)];
}

#endif
