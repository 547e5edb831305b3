/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells zibs of the blocks that a program gets and gives back. */
#ifndef ZIBS_HEAP_BLOCKS_H
#define ZIBS_HEAP_BLOCKS_H

#include "lib/heap/fleeting.h"

/* In a function that the program has called: where the stack of its allocation starts. */
#define CALLERS __builtin_frame_address(0)

#pragma GCC visibility push(hidden)

/* After the call of mmap(), and before that of munmap(). */
void heap_note_mapping(void *start, size_t size, void *const *callers);
void heap_note_unmapping(void *start, size_t size);

/* For the two functions below. @thread is what heap_log_enter() gave. */
void heap_report_allocation(struct heap_thread *thread, void *block, size_t size,
			    void *const *callers);
void heap_report_release(struct heap_thread *thread, void *block);

#pragma GCC visibility pop

/* After the allocator's call. @block may be NULL. */
static inline __attribute__((always_inline)) void heap_note_allocation(void *block, size_t size,
								       void *const *callers)
{
	struct heap_thread *thread;

	if (!block)
		return;
	thread = heap_log_enter();
	if (!thread || size >= HEAP_LARGE_BYTES || !fleeting_skip(&thread->loop, block, callers))
		heap_report_allocation(thread, block, size, callers);
	heap_log_leave(thread);
}

/* Before the allocator's call. @block may be NULL. */
static inline __attribute__((always_inline)) void heap_note_release(void *block)
{
	struct heap_thread *thread;

	if (!block)
		return;
	thread = heap_log_enter();
	if (!is_unreported(block))
		heap_report_release(thread, block);
	if (thread && thread->loop.block == block)
		thread->loop.block = NULL;
	heap_log_leave(thread);
}

#endif
