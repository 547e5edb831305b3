/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bandwidth that a recording holds. */
#ifndef ZIBS_BANDWIDTH_REPLAY_H
#define ZIBS_BANDWIDTH_REPLAY_H

#include "counters/bandwidth/bandwidth.h"
#include "query/input.h"

/*
 * Shows the intervals within the input's span, and then the run, if any reading lies there.
 * Return: 0, -errno with @err, or an exit status after a message.
 */
int bandwidth_replay(struct bandwidth *bandwidth, const struct input *input,
		     struct zibs_error *err);

#endif
