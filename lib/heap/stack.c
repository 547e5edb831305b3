// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>

#include "lib/heap/stack.h"

/* A hook pushes rbp right after its return address. */
#define HOOK_RBP_AT (-16)

struct heap_stacks *heap_stacks;

/* No code lies at its address. If a stack should hold that, this one is unknown, and ends the walk.
 */
static struct heap_stack no_outer = { .return_address = UINTPTR_MAX };

static struct heap_stack make_innermost(uintptr_t return_address)
{
	return (struct heap_stack){ .rule = frame_rule_at(return_address), .rbp_at = HOOK_RBP_AT };
}

/* A return address recurs in many stacks. The stack of that frame alone keeps its rule for all. */
static struct heap_stack make_outer(struct heap_thread *thread, struct heap_stack *inner,
				    uintptr_t return_address, bool urgent)
{
	struct heap_stack *alone = heap_stack_get(thread, HEAP_STACKS + heap_stacks->generation,
						  return_address, urgent);

	return (struct heap_stack){
		.rule = alone ? alone->rule : frame_rule_at(return_address),
		.rbp_at = inner->rule.rbp_offset ?: inner->rbp_at - inner->rule.cfa_offset,
	};
}

/* Two threads may add the same stack at once. It then has two numbers, which does no harm. */
struct heap_stack *heap_stack_add(struct heap_thread *thread, uint32_t inner,
				  uintptr_t return_address, bool urgent)
{
	struct heap_stack *_Atomic *bucket = heap_stack_bucket(inner, return_address);
	struct heap_stack *callee = inner < HEAP_STACKS ? &heap_stacks->stacks[inner] : NULL;
	struct heap_stack made, *stack;

	if (!return_address || heap_stacks->count >= HEAP_STACKS ||
	    !heap_log_has_room(thread, urgent))
		return NULL;
	made = callee ? make_outer(thread, callee, return_address, urgent) :
			make_innermost(return_address);
	made.return_address = return_address;
	made.first_outer = &no_outer;
	made.inner = inner;
	made.number = ++heap_stacks->count;
	if (made.number >= HEAP_STACKS || !heap_log_has_room(thread, urgent))
		return NULL;
	/* zibs must hear of it before any other thread can use it. */
	heap_log_write(thread, HEAP_STACK, return_address,
		       (callee ? 2 * inner : 0) + (made.rule.base == FRAME_OUTERMOST), made.number);
	stack = &heap_stacks->stacks[made.number];
	*stack = made;
	while (!atomic_compare_exchange_weak(bucket, &stack->next_in_bucket, stack))
		continue;
	if (callee && callee->first_outer == &no_outer)
		callee->first_outer = stack;
	return stack;
}

void heap_stack_list(struct heap_thread *thread, void *const *frame, struct heap_frame *list)
{
	memset(list, 0, HEAP_SMALL_FRAMES * sizeof(*list));
	*list = (struct heap_frame){ (const uintptr_t *)&frame[1], (uintptr_t)frame[1] };
	heap_stack_take(thread, frame, false, list + 1);
}

void heap_stacks_forget(void)
{
	if (heap_stacks)
		heap_stacks->generation++;
}
