/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A program's end of the channel. It runs inside malloc(), so it takes no lock, allocates nothing
 * and keeps errno.
 *
 * It has no thread-local variables either. A library with those makes glibc allocate 16 more bytes
 * for each thread, which would move the program's later blocks within their cache lines.
 */
#ifndef ZIBS_HEAP_LOG_H
#define ZIBS_HEAP_LOG_H

#include "lib/heap/channel.h"

#define HEAP_THREAD_BITS 12
#define HEAP_THREAD_PROBES 16
#define HEAP_SMALL_FRAMES 8

struct heap_frame {
	const uintptr_t *at; /* where its return address lies; NULL ends a list */
	uintptr_t return_address;
};

/* A thread's latest small block, and whether it is one of a loop's; see fleeting.h. */
struct heap_loop {
	void *block; /* NULL once it is released */
	uint32_t streak;
	uint32_t skips; /* how many more may go unreported */
	struct heap_stack *stack;
	uint64_t tick;
	struct heap_frame frames[HEAP_SMALL_FRAMES + 1];
};

struct heap_thread {
	_Alignas(64) _Atomic uintptr_t owner; /* its thread pointer, or 0 */
	struct heap_chunk *chunk;	      /* NULL unless it has one with room */
	uint32_t count;			      /* of the events in it */
	bool busy;			      /* a signal handler may call the allocator too */
	bool failed[2];			      /* it found no chunk, by urgency, */
	uint32_t failed_at[2];		      /* when zibs had freed this many */
	struct heap_loop loop;
};

/* The kernel zeroes this in a child, however it was forked. */
struct heap_process {
	_Atomic uint32_t pid; /* 0 until it starts */
	_Atomic bool started; /* its HEAP_START is in the channel */
	struct heap_thread threads[(1U << HEAP_THREAD_BITS) + HEAP_THREAD_PROBES];
};

#pragma GCC visibility push(hidden)

extern struct heap_log {
	struct heap_process *process; /* NULL if zibs is not watching */
	bool has_tsc;
	bool has_own_malloc;
} heap_log;

/* Return: NULL if zibs is not watching, or if there is no room for another thread. */
struct heap_thread *heap_log_find_thread(void);
/* Finds the thread a chunk. Only an @urgent call may take one of the last. */
bool heap_log_claim(struct heap_thread *thread, bool urgent);
/* One of these stands in for each event that cannot be written. */
void heap_log_lose(void);
void heap_log_lose_release(uintptr_t address, bool may_be_large);
/* For the library's constructor. */
void heap_log_follow_forks(void);

#pragma GCC visibility pop

static inline uintptr_t heap_thread_pointer(void)
{
	uintptr_t pointer;

	__asm__("mov %%fs:0, %0" : "=r"(pointer));
	return pointer;
}

static inline struct heap_thread *heap_log_first_probe(struct heap_process *process)
{
	return &process->threads[heap_hash(heap_thread_pointer(), HEAP_THREAD_BITS)];
}

static inline bool heap_thread_is_mine(const struct heap_thread *thread)
{
	return atomic_load_explicit(&thread->owner, memory_order_relaxed) == heap_thread_pointer();
}

/* Return: this thread, for heap_log_leave(); or NULL if it cannot write now. */
static inline struct heap_thread *heap_log_enter(void)
{
	struct heap_process *process = heap_log.process;
	struct heap_thread *thread = process ? heap_log_first_probe(process) : NULL;

	if (__builtin_expect(!thread || !heap_thread_is_mine(thread), false))
		thread = heap_log_find_thread();
	if (!thread || thread->busy)
		return NULL;
	thread->busy = true;
	atomic_signal_fence(memory_order_seq_cst);
	return thread;
}

static inline void heap_log_leave(struct heap_thread *thread)
{
	atomic_signal_fence(memory_order_seq_cst);
	if (thread)
		thread->busy = false;
}

static inline bool heap_log_has_room(struct heap_thread *thread, bool urgent)
{
	return __builtin_expect(!!thread->chunk, true) || heap_log_claim(thread, urgent);
}

/* Stamps and publishes an event, for which the thread has room. Return: its tick. */
static inline __attribute__((always_inline)) uint64_t heap_log_write(struct heap_thread *thread,
								     enum heap_event_kind kind,
								     uint64_t address,
								     uint64_t size, uint32_t stack)
{
	struct heap_chunk *chunk = thread->chunk;
	uint32_t count = thread->count;
	uint64_t tick = heap_tick(heap_log.has_tsc);

	/* A signal handler has forked, and this is the child. */
	if (!chunk)
		return tick;
	chunk->events[count++] = (struct heap_event){ tick, address, kind, size, stack };
	atomic_store_explicit(&chunk->count, count, memory_order_release);
	thread->count = count;
	if (count >= HEAP_CHUNK_EVENTS)
		thread->chunk = NULL;
	return tick;
}

#endif
