/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows the sensors through a run. Each returns 0, or an exit status after saying why. */
#ifndef ZIBS_TIMECHART_RUN_H
#define ZIBS_TIMECHART_RUN_H

#include "counters/timechart/timechart.h"
#include "run/run.h"

/* Starts both the open @chart and the prepared @run. */
int timechart_launch(struct timechart *chart, struct run *run);
/* To the end. @show, which may be NULL, gets each interval; a failure of it ends the run. */
int timechart_follow(struct timechart *chart, struct run *run,
		     int (*show)(const struct timechart *chart, void *arg), void *arg);

#endif
