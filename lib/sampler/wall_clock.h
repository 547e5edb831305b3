/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The source of ZIBS_EVENT_WALL. perf's records of switches time every wait, and any user may have
 * them. Stacks and wakers are added as far as privilege allows, and running time takes its stacks
 * from the recording's timer.
 */
#ifndef ZIBS_WALL_CLOCK_H
#define ZIBS_WALL_CLOCK_H

#include "lib/sampler/source.h"

struct zibs_wall_clock;

/* Before the other events' rings are sized. Return: the locked memory that it keeps from them. */
uint64_t zibs_wall_clock_reserve(struct zibs_limits *limits);
/* Adds its event to the plan, as the last. Close it after a failure too. */
int zibs_wall_clock_open(const struct zibs_source_context *context, uint64_t lock_bytes,
			 struct zibs_wall_clock **ret, struct zibs_error *err);
void zibs_wall_clock_close(struct zibs_wall_clock *wall);
int zibs_wall_clock_start(struct zibs_wall_clock *wall);
void zibs_wall_clock_stop(struct zibs_wall_clock *wall);

/* The steps of a drain, in their order. The side-band is read between the first two. */
void zibs_wall_clock_mark(struct zibs_wall_clock *wall);
int zibs_wall_clock_drain(struct zibs_wall_clock *wall, const struct zibs_sink *sink);
int zibs_wall_clock_take_timer(struct zibs_wall_clock *wall, const struct zibs_sample *sample);
int zibs_wall_clock_flush(struct zibs_wall_clock *wall);

/* Has the next flush pour all time up to the mark, also that of waits which go on. */
void zibs_wall_clock_want_all(struct zibs_wall_clock *wall);

/* As in struct zibs_source_ops. They come between the drain and the flush. */
int zibs_wall_clock_replug(struct zibs_wall_clock *wall, const struct zibs_cpu_change *change);
int zibs_wall_clock_recapture(struct zibs_wall_clock *wall, const struct zibs_target *tasks);
/* Return: how often it wants to be drained, where some stacks come from /proc; else 0. */
int zibs_wall_clock_interval_ms(const struct zibs_wall_clock *wall);

#endif
