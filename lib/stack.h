/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A struct zibs_stack in memory: its registers, its size, and copies that outlive its sample. */
#ifndef ZIBS_STACK_H
#define ZIBS_STACK_H

#include "lib/recording.h"

#define ZIBS_STACK_REGS_BYTES (ZIBS_STACK_USER_REGS * sizeof(uint64_t))

/* Where a stack's registers lie, which is by DWARF's numbers. */
enum {
	ZIBS_DWARF_AX = 0,
	ZIBS_DWARF_SI = 4,
	ZIBS_DWARF_DI,
	ZIBS_DWARF_BP,
	ZIBS_DWARF_SP,
	ZIBS_DWARF_IP = 16,
};

static inline size_t zibs_stack_frame_count(const struct zibs_stack *stack)
{
	return (size_t)stack->kernel_count + stack->user_count;
}

/* Of a stack and all that it points to. */
size_t zibs_stack_size(const struct zibs_stack *stack);
/* Return: a copy in one piece, for free(), or NULL. */
struct zibs_stack *zibs_stack_duplicate(const struct zibs_stack *stack);

#endif
