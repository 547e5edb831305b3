/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Short pieces of work whose samples are known beforehand. */
#ifndef ZIBS_SELFTESTS_WORKLOADS_H
#define ZIBS_SELFTESTS_WORKLOADS_H

#include <linux/types.h>
#include <stdbool.h>

#define SPIN_OPS 131072

/* The only data that the workloads touch. */
extern char workload_line[64];

/* SPIN_OPS ops on registers alone; 3% fewer where the loop's branch is fused. */
void spin(void);
/* Loads, stores and branches that hit. */
void use_memory(void);
/* Loads, and fetches, that go to memory. */
void miss_data(void);
void miss_code(void);
void stream_stores(void);
void call_kernel(void);
/* System calls, and user ops that name a kernel address. */
void cross_into_kernel(void);

bool in_workload(__u64 address);

#endif
