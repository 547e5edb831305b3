/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Takes the call stack of every allocation, in a few instructions a frame. The stacks that were
 * seen form a tree, from the innermost frame outwards. Each node knows where its caller's return
 * address lies, so a walk only follows the tree, and the node where it stops is the stack.
 */
#ifndef ZIBS_HEAP_STACK_H
#define ZIBS_HEAP_STACK_H

#include "lib/heap/cfi.h"
#include "lib/heap/log.h"

#define HEAP_STACKS (1U << HEAP_STACK_BITS)
#define HEAP_BUCKET_BITS 16
#define HEAP_LARGE_FRAMES 48
#define HEAP_FRAME_BYTES_MAX (8U << 20)

/* A stack, as its outermost frame. Threads share them, and never remove one. */
struct heap_stack {
	uintptr_t return_address;
	/* Most functions have one caller, and are spared the hash. It is never NULL. */
	struct heap_stack *_Atomic first_outer;
	struct frame_rule rule;
	int32_t rbp_at; /* where an inner frame has saved this one's rbp, from this one's rsp */
	uint32_t number;
	uint32_t inner;		 /* the number of the stack without this frame, or the root */
	_Atomic bool has_lasted; /* see fleeting.h */
	struct heap_stack *next_in_bucket;
};

#pragma GCC visibility push(hidden)

extern struct heap_stacks {
	_Atomic uint32_t generation; /* HEAP_STACKS plus this is the root */
	_Atomic uint32_t count;
	struct heap_stack *_Atomic buckets[1U << HEAP_BUCKET_BITS];
	struct heap_stack stacks[HEAP_STACKS]; /* the first stands for none */
} * heap_stacks;

/* Return: the new stack, or NULL if there is no room for it. */
struct heap_stack *heap_stack_add(struct heap_thread *thread, uint32_t inner,
				  uintptr_t return_address, bool urgent);
/* Lists the frames of a small block's stack. */
void heap_stack_list(struct heap_thread *thread, void *const *frame, struct heap_frame *list);
/* Starts a new tree, as addresses may have changed their meaning. */
void heap_stacks_forget(void);

#pragma GCC visibility pop

static inline struct heap_stack *_Atomic *heap_stack_bucket(uint32_t inner,
							    uintptr_t return_address)
{
	return &heap_stacks->buckets[heap_hash(return_address + ((uint64_t)inner << 32),
					       HEAP_BUCKET_BITS)];
}

static inline struct heap_stack *heap_stack_get(struct heap_thread *thread, uint32_t inner,
						uintptr_t return_address, bool urgent)
{
	for (struct heap_stack *stack = *heap_stack_bucket(inner, return_address); stack;
	     stack = stack->next_in_bucket)
		if (__builtin_expect(
			    stack->return_address == return_address && stack->inner == inner, true))
			return stack;
	return heap_stack_add(thread, inner, return_address, urgent);
}

/*
 * @frame is that of the function which the program called. @list, unless NULL, gets the frames that
 * are outside the innermost. Return: the stack, or NULL.
 */
static inline __attribute__((always_inline)) struct heap_stack *
heap_stack_take(struct heap_thread *thread, void *const *frame, bool large, struct heap_frame *list)
{
	const int frames = large ? HEAP_LARGE_FRAMES : HEAP_SMALL_FRAMES;
	const char *rsp = (const char *)(frame + 2);
	struct heap_stack *stack = heap_stack_get(thread, HEAP_STACKS + heap_stacks->generation,
						  (uintptr_t)frame[1], large);

	if (!stack)
		return NULL;
#pragma GCC unroll 7
	for (int depth = 1; depth < frames; depth++) {
		struct heap_stack *outer = stack->first_outer;
		uintptr_t return_address;

		if (__builtin_expect(stack->rule.base != FRAME_FROM_RSP, false)) {
			const char *rbp;

			if (stack->rule.base != FRAME_FROM_RBP)
				break;
			rbp = *(const char *const *)(rsp + stack->rbp_at);
			if ((uintptr_t)rbp - (uintptr_t)rsp > HEAP_FRAME_BYTES_MAX)
				break;
			rsp = rbp;
		}
		rsp += stack->rule.cfa_offset;
		return_address = ((const uintptr_t *)rsp)[-1];
		if (__builtin_expect(outer->return_address != return_address, false)) {
			outer = heap_stack_get(thread, stack->number, return_address, large);
			if (!outer)
				break;
		}
		stack = outer;
		if (list)
			*list++ = (struct heap_frame){ (const uintptr_t *)rsp - 1, return_address };
	}
	return stack;
}

#endif
