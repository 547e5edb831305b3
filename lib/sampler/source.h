/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the sampler asks of a source of samples. */
#ifndef ZIBS_SOURCE_H
#define ZIBS_SOURCE_H

#include "lib/sampler/hotplug.h"
#include "lib/sampler/plan.h"

/* What the sampler lends its sources. */
struct zibs_source_context {
	struct zibs_plan *plan;
	int epoll_fd;
	uint32_t cpu_limit;		 /* above the highest CPU of the target */
	struct zibs_unit_totals *totals; /* the sources keep these up to date */
	void *probe_arg;		 /* from struct zibs_sampler_extras */
};

static inline struct zibs_unit_totals *zibs_source_totals(const struct zibs_source_context *context,
							  uint32_t event, uint32_t cpu)
{
	return &context->totals[(size_t)event * context->cpu_limit + cpu];
}

struct zibs_source_ops {
	size_t state_size; /* the sampler provides that much, zeroed */
	/*
	 * Takes the plan's events that it can serve. -ENOENT, -ENODEV, -EACCES and -EPERM mean that
	 * another source may be tried. close() follows a failure too.
	 */
	int (*open)(void *state, const struct zibs_source_context *context, struct zibs_error *err);
	void (*close)(void *state);
	int (*start)(void *state, struct zibs_error *err);
	int (*stop)(void *state, struct zibs_error *err);
	/* Notes how far each ring is filled, so that side-band read next covers those samples. */
	void (*mark)(void *state);
	/* Pours samples and gaps up to the mark. @sink has both members. */
	int (*drain)(void *state, const struct zibs_sink *sink);
	/* These may be NULL. The first returns as a zibs_hotplug_fn does. */
	int (*replug)(void *state, const struct zibs_cpu_change *change,
		      const struct zibs_sink *sink);
	/* Attaches anew to @tasks, which have lost their events; see escapes.h. */
	int (*recapture)(void *state, const struct zibs_target *tasks);
};

extern const struct zibs_source_ops zibs_module_source;	 /* Op and Fetch */
extern const struct zibs_source_ops zibs_perf_source;	 /* Op and Fetch */
extern const struct zibs_source_ops zibs_counter_source; /* the timer and core counters */

#endif
