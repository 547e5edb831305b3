// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/stacks/addresses.h"

const struct zibs_stack *address_stack_set(struct address_stack *to, const struct frames *frames)
{
	struct zibs_stack *stack = &to->stack;

	*stack = (struct zibs_stack){ .frames = to->frames };
	for (size_t i = 0; i < frames->count; i++) {
		const struct frame *frame = &frames->items[i];
		size_t at = stack->kernel_count + stack->user_count;
		uint16_t *count = frame->routine->kernel && !stack->user_count ?
					  &stack->kernel_count :
					  &stack->user_count;

		if (frame->routine->inlined || frame->routine == routine_unknown_caller())
			continue;
		/* All but the first of each mode are return addresses. */
		to->frames[at] = frame->address + (*count > 0);
		++*count;
	}
	return stack;
}
