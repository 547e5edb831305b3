/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Before Linux 6.0 there is no asking how many records a full ring has lost. The kernel says so
 * only ahead of the next record that fits, and none may come: the target has exited, or left that
 * CPU.
 */
#ifndef ZIBS_PERF_NUDGE_H
#define ZIBS_PERF_NUDGE_H

#include <stdint.h>

/*
 * Has the kernel write a PERF_RECORD_MMAP to the ring of the event @ring_fd, and so any
 * PERF_RECORD_LOST that it owes. The calling thread moves to @cpu for that moment.
 *
 * Return: 0 or -errno; -EINVAL if this thread may not run there.
 */
int zibs_perf_nudge(int ring_fd, uint32_t cpu);

#endif
