/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A loop that does little but allocate a block and release it would flood the channel, and spend
 * most of its time reading the clock. Such fleeting blocks never leave the cache, so we stop
 * reporting them, but for a few that show whether the loop goes on. The others are unknown to zibs.
 */
#ifndef ZIBS_HEAP_FLEETING_H
#define ZIBS_HEAP_FLEETING_H

#include "lib/heap/stack.h"

#define FLEETING_TICKS 500  /* half a microsecond at most */
#define FLEETING_STREAK 256 /* so many in a row, of one stack, make a loop */
#define FLEETING_SKIPS 255  /* for each that is reported */
#define UNREPORTED_BITS 10

/* Holds an address, at its hash, only if the latest block there was not reported. */
extern void *_Atomic heap_unreported[1U << UNREPORTED_BITS] __attribute__((visibility("hidden")));

static inline void *_Atomic *unreported_slot(const void *block)
{
	return &heap_unreported[heap_hash((uintptr_t)block, UNREPORTED_BITS)];
}

static inline bool is_unreported(const void *block)
{
	return *unreported_slot(block) == block;
}

/* It writes only a change, so that threads can share the table's cache lines. */
static inline void set_unreported(void *block, bool is)
{
	if (is_unreported(block) != is)
		atomic_store_explicit(unreported_slot(block), is ? block : NULL,
				      memory_order_relaxed);
}

/* Return: whether this small block is the loop's next, and goes unreported. */
static inline bool fleeting_skip(struct heap_loop *loop, void *block, void *const *callers)
{
	if (!loop->skips || loop->block || loop->frames[0].at != (const uintptr_t *)&callers[1])
		return false;
	for (const struct heap_frame *frame = loop->frames; frame->at; frame++)
		if (*frame->at != frame->return_address)
			return false;
	loop->skips--;
	loop->block = block;
	set_unreported(block, true);
	return true;
}

/* Takes each small block that was reported, with the tick of that. */
static inline void fleeting_note_allocation(struct heap_thread *thread, void *block,
					    void *const *callers, struct heap_stack *stack,
					    uint64_t tick)
{
	struct heap_loop *loop = &thread->loop;

	/* Once a stack's block has outlived the next allocation, all its blocks are reported. */
	if (loop->block && !loop->stack->has_lasted)
		loop->stack->has_lasted = true;
	if (stack != loop->stack || stack->has_lasted)
		loop->streak = 0;
	loop->skips = 0;
	loop->block = block;
	loop->stack = stack;
	loop->tick = tick;
	if (loop->streak >= FLEETING_STREAK)
		heap_stack_list(thread, callers, loop->frames);
}

/* Takes each release that was reported. */
static inline void fleeting_note_release(struct heap_loop *loop, const void *block, uint64_t tick)
{
	if (block != loop->block)
		return;
	if (tick - loop->tick > FLEETING_TICKS)
		loop->streak = 0;
	else if (loop->streak < FLEETING_STREAK)
		loop->streak++;
	else
		loop->skips = FLEETING_SKIPS;
}

#endif
