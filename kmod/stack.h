/* SPDX-License-Identifier: GPL-2.0 */
/* The call stack of the interrupted task, as a record. */
#ifndef ZIBS_STACK_H
#define ZIBS_STACK_H

#include <linux/zibs.h>

struct pt_regs;

/*
 * NMI context. @record has room for ZIBS_STACK_RECORD_ROOM(@copy_bytes). Without
 * @with_kernel it gets no kernel address. Return: the record's size.
 */
u32 zibs_stack_capture(struct zibs_record_stack *record, struct pt_regs *regs, bool with_kernel,
		       u32 copy_bytes);

#endif
