// SPDX-License-Identifier: LGPL-2.1-or-later
#include <sys/param.h>

#include "lib/heap/blocks.h"

#define SIZE_MAX_TOLD (UINT64_MAX >> HEAP_STACK_BITS)
#define PAGE_BYTES 4096
#define LARGE_START_BITS 14

void *_Atomic heap_unreported[1U << UNREPORTED_BITS];

/* By the hash of an address: whether a large block has started there. free() has no size. */
static _Atomic bool large_starts[1U << LARGE_START_BITS];

static _Atomic bool *large_start(const void *block)
{
	return &large_starts[heap_hash((uintptr_t)block, LARGE_START_BITS)];
}

static inline __attribute__((always_inline)) void report_block(struct heap_thread *thread,
							       enum heap_event_kind kind,
							       void *start, size_t size,
							       void *const *callers, bool large)
{
	struct heap_stack *stack = thread ? heap_stack_take(thread, callers, large, NULL) : NULL;
	uint64_t tick;

	set_unreported(start, false);
	if (!stack || !heap_log_has_room(thread, large)) {
		heap_log_lose();
		return;
	}
	tick = heap_log_write(thread, kind, (uintptr_t)start, MIN(size, SIZE_MAX_TOLD),
			      stack->number);
	if (!large)
		fleeting_note_allocation(thread, start, callers, stack, tick);
}

void heap_report_allocation(struct heap_thread *thread, void *block, size_t size,
			    void *const *callers)
{
	if (size < HEAP_LARGE_BYTES) {
		report_block(thread, HEAP_ALLOCATE, block, size, callers, false);
		return;
	}
	*large_start(block) = true;
	report_block(thread, HEAP_ALLOCATE, block, size, callers, true);
}

void heap_report_release(struct heap_thread *thread, void *block)
{
	if (thread && (thread->chunk || heap_log_claim(thread, *large_start(block))))
		fleeting_note_release(&thread->loop, block,
				      heap_log_write(thread, HEAP_RELEASE, (uintptr_t)block, 0, 0));
	else
		heap_log_lose_release((uintptr_t)block, *large_start(block));
}

void heap_note_mapping(void *start, size_t size, void *const *callers)
{
	struct heap_thread *thread = heap_log_enter();

	report_block(thread, HEAP_MAP, start, size, callers, true);
	heap_log_leave(thread);
}

void heap_note_unmapping(void *start, size_t size)
{
	struct heap_thread *thread = heap_log_enter();

	if (thread && heap_log_has_room(thread, true))
		heap_log_write(thread, HEAP_UNMAP, (uintptr_t)start,
			       MIN(roundup(size, PAGE_BYTES), SIZE_MAX_TOLD), 0);
	else
		heap_log_lose_release(0, true);
	heap_log_leave(thread);
}
