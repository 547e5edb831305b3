/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A lap is one run of a unit's counter, up to the sample that it latches. Planning one chooses the
 * count that it starts from and the control word that ends it. It touches no hardware, and the
 * unit must be stopped.
 */
#ifndef ZIBS_LAP_H
#define ZIBS_LAP_H

#include "unit.h"

void zibs_lap_plan_first(struct zibs_unit *unit, u64 now_ns);
/* In the NMI, once a sample has been taken. */
void zibs_lap_plan_next(struct zibs_unit *unit, u64 now_ns);
/* The present lap again, from its start. */
void zibs_lap_plan(struct zibs_unit *unit);
void zibs_lap_plan_steered(struct zibs_unit *unit, u32 length, u64 now_ns);

/* These two also serve a running unit. */
u32 zibs_lap_end(const struct zibs_unit *unit);
/* Return: a period that suits the rate better, or else 0. */
u32 zibs_lap_review(struct zibs_unit *unit, u64 now_ns);

#endif
