/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is particular to perf's ibs_op and ibs_fetch PMUs. */
#ifndef ZIBS_PERF_IBS_H
#define ZIBS_PERF_IBS_H

#include <linux/perf_event.h>

#include "lib/sampler/plan.h"

/* Sets the type and configuration. Return: 0, -ENOENT, or -EOPNOTSUPP for what needs the module. */
int zibs_perf_ibs_configure(struct zibs_plan *plan, struct zibs_event *event,
			    struct perf_event_attr *attr, struct zibs_error *err);
/* What is counted and filtered, to and from config and config1. */
void zibs_perf_ibs_settings_to_attr(const struct zibs_event *event, struct perf_event_attr *attr);
void zibs_perf_ibs_settings_from_attr(struct zibs_event *event, enum zibs_event_kind unit,
				      const struct perf_event_attr *attr);
/* Whether the driver takes exclude_user and exclude_kernel. */
bool zibs_perf_ibs_can_exclude(const struct zibs_event *event);
/* Return: -EBUSY, naming the holder if the module can tell. */
int zibs_perf_ibs_fail_busy(const struct zibs_event *event, uint32_t cpu, struct zibs_error *err);

/* How many of the sample's registers PERF_SAMPLE_RAW holds on its CPU. */
size_t zibs_perf_ibs_reg_count(const struct zibs_sample *sample);
/*
 * Fills in the registers and the address of @sample from PERF_SAMPLE_RAW, without the registers
 * that hold nothing valid or that its event's flags withhold.
 *
 * Return: whether the event wants this sample.
 */
bool zibs_perf_ibs_unpack(struct zibs_sample *sample, const void *raw, size_t size);

#endif
