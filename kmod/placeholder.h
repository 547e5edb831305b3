/* SPDX-License-Identifier: GPL-2.0 */
/*
 * perf has no reservation for IBS or uncore registers, and never looks at one before writing to it.
 * So an event of ours takes the place that perf's own would need. Pinned events are scheduled
 * first, oldest first, and evict ordinary ones.
 */
#ifndef ZIBS_PLACEHOLDER_H
#define ZIBS_PLACEHOLDER_H

#include <linux/perf_event.h>

static inline void zibs_placeholder_overflow(struct perf_event *event,
					     struct perf_sample_data *data, struct pt_regs *regs)
{
}

/*
 * Creates it disabled. A PMU's type is assigned at boot and only sysfs tells it, so it comes from
 * user space. Return: an ERR_PTR unless that PMU's name starts with @pmu_name.
 */
static inline struct perf_event *zibs_placeholder_create(struct perf_event_attr *attr,
							 unsigned int cpu, const char *pmu_name)
{
	struct perf_event *event;

	if (attr->type < PERF_TYPE_MAX || attr->type > INT_MAX)
		return ERR_PTR(-EINVAL);
	attr->size = sizeof(*attr);
	attr->disabled = 1;
	attr->pinned = 1;
	event = perf_event_create_kernel_counter(attr, cpu, NULL, zibs_placeholder_overflow, NULL);
	if (IS_ERR(event) || (event->pmu->name && str_has_prefix(event->pmu->name, pmu_name)))
		return event;
	perf_event_release_kernel(event);
	return ERR_PTR(-EINVAL);
}

/* perf starts the hardware with its own settings. Return: false if an older pinned event has it. */
static inline bool zibs_placeholder_enable(struct perf_event *event)
{
	perf_event_enable(event);
	return READ_ONCE(event->state) == PERF_EVENT_STATE_ACTIVE;
}

#endif
