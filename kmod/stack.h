/* SPDX-License-Identifier: GPL-2.0 */
/* The call stack of the interrupted task, as a record. */
#ifndef ZIBS_STACK_H
#define ZIBS_STACK_H

#include <linux/zibs.h>

struct pt_regs;

/*
 * NMI context. @flags and @copy_bytes are the session's, and @record has the room that they need.
 * Return: the record's size.
 */
u32 zibs_stack_capture(struct zibs_record_stack *record, struct pt_regs *regs, u32 flags,
		       u32 copy_bytes);

#endif
