/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reads the stack of a blocked thread from outside, without stopping or waking it. That needs the
 * right to trace the thread, and no right to profile the kernel.
 */
#ifndef ZIBS_BLOCKED_TASK_H
#define ZIBS_BLOCKED_TASK_H

#include "lib/decode/wall.h"

/*
 * Gives @wait, which has a pid and a tid, its ip, kind and futex, and a stack for free(). The
 * thread may wake meanwhile, which the caller must rule out afterwards. Return: 0, -EPERM, -ENOMEM,
 * or -EAGAIN if it runs, has gone, or is a kernel thread.
 */
int zibs_blocked_task_read(struct zibs_sample *wait, size_t copy_bytes);

#endif
