/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One event of a plan, sampled through perf_event. */
#ifndef ZIBS_PERF_EVENT_H
#define ZIBS_PERF_EVENT_H

#include "lib/sampler/follow.h"
#include "lib/sampler/perf_rings.h"
#include "lib/sampler/source.h"

struct zibs_perf_event {
	struct zibs_event *event;
	struct zibs_perf_rings perf;
	bool per_task;
	struct zibs_follower *follower; /* if whole CPUs are sampled for the sake of some tasks */
};

/* Opens it, disabled, in the best way that the kernel allows. Close it after a failure too. */
int zibs_perf_event_open(struct zibs_perf_event *opened, const struct zibs_source_context *context,
			 struct zibs_event *event, struct zibs_error *err);
void zibs_perf_event_close(struct zibs_perf_event *opened);
/* For an event that perf accepted but does not run. Return: -EBUSY. */
int zibs_perf_event_fail_busy(const struct zibs_event *event, uint32_t cpu, struct zibs_error *err);

#endif
