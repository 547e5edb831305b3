/* SPDX-License-Identifier: GPL-2.0 */
/* Each CPU's timer. It finds units that have fallen silent, steers periods and ends pauses. */
#ifndef ZIBS_WATCH_H
#define ZIBS_WATCH_H

#include "unit.h"

/* @on_yield is called in interrupt context. */
void zibs_units_init(void (*on_yield)(void));
void zibs_units_exit(void);

/* On that CPU, with interrupts off. */
void zibs_cpu_watch(struct zibs_cpu *cpu);
/* In its NMI. */
void zibs_cpu_watch_closely(struct zibs_cpu *cpu, u64 now_ns);

#endif
