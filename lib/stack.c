// SPDX-License-Identifier: LGPL-2.1-or-later
#include <stdlib.h>
#include <string.h>

#include "lib/stack.h"

#define WORD sizeof(uint64_t)

size_t zibs_stack_size(const struct zibs_stack *stack)
{
	return sizeof(*stack) + zibs_stack_frame_count(stack) * WORD +
	       (stack->regs ? ZIBS_STACK_REGS_BYTES + stack->copy_bytes : 0);
}

/* Return: where the bytes now are. */
static const void *append(uint8_t **end, const void *data, size_t size)
{
	const void *start = *end;

	if (size)
		*end = mempcpy(*end, data, size);
	return start;
}

struct zibs_stack *zibs_stack_duplicate(const struct zibs_stack *stack)
{
	struct zibs_stack *twin = malloc(zibs_stack_size(stack));
	uint8_t *end;

	if (!twin)
		return NULL;
	end = (uint8_t *)(twin + 1);
	*twin = *stack;
	twin->frames = append(&end, stack->frames, zibs_stack_frame_count(stack) * WORD);
	if (stack->regs) {
		twin->regs = append(&end, stack->regs, ZIBS_STACK_REGS_BYTES);
		twin->copy = append(&end, stack->copy, stack->copy_bytes);
	}
	return twin;
}
