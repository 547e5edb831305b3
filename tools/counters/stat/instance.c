// SPDX-License-Identifier: GPL-2.0-or-later
#include "counters/stat/instance.h"

/* An instance and its clock are not read at one instant. */
#define CLOCK_TOLERANCE 0.005

static bool is_generic(const struct zibs_perf_code *code)
{
	return code->type == PERF_TYPE_HARDWARE || code->type == PERF_TYPE_HW_CACHE;
}

static void describe(struct zibs_perf_group *perf, const struct stat_caps *caps,
		     const struct stat_group *group, uint32_t hybrid_pmu)
{
	perf->count = group ? group->count : 1;
	perf->codes[0] = (struct zibs_perf_code){ PERF_TYPE_SOFTWARE,
						  caps->user_only ? ZIBS_EXCLUDE_KERNEL : 0,
						  { PERF_COUNT_SW_DUMMY } };
	for (size_t i = 0; group && i < group->count; i++) {
		perf->codes[i] = group->events[i]->code;
		perf->codes[i].type = perf->aim.box_type ?: perf->codes[i].type;
		if (is_generic(&perf->codes[i]))
			perf->codes[i].config[0] |= (uint64_t)hybrid_pmu << PERF_PMU_TYPE_SHIFT;
	}
}

int stat_instance_open(const struct stat_caps *caps, const struct stat_group *group,
		       struct zibs_perf_aim aim, struct stat_instance **new_instance)
{
	struct stat_instance *instance = g_new0(struct stat_instance, 1);
	bool twice = caps->hybrid_pmus[1] && group && is_generic(&group->events[0]->code);
	int errors[2] = { 0, -ENOENT };

	instance->group = group;
	for (int i = 0; i <= twice; i++) {
		instance->perf[i].aim = aim;
		describe(&instance->perf[i], caps, group, caps->hybrid_pmus[i]);
		errors[i] = zibs_perf_group_open(&instance->perf[i]);
		if (errors[i])
			zibs_perf_group_close(&instance->perf[i]);
	}
	if (errors[0] && errors[1]) {
		stat_instance_free(instance);
		return errors[0];
	}
	*new_instance = instance;
	return 0;
}

void stat_instance_close(struct stat_instance *instance)
{
	for (size_t i = 0; i < G_N_ELEMENTS(instance->perf); i++)
		zibs_perf_group_close(&instance->perf[i]);
}

void stat_instance_free(void *instance)
{
	stat_instance_close(instance);
	g_free(instance);
}

void stat_instance_enable(struct stat_instance *instance)
{
	for (size_t i = 0; i < G_N_ELEMENTS(instance->perf); i++) {
		if (instance->perf[i].opened && !instance->perf[i].aim.on_exec)
			instance->failed |= zibs_perf_group_enable(&instance->perf[i]) != 0;
	}
}

void stat_instance_read(struct stat_instance *instance)
{
	struct zibs_perf_counts sum = { 0 };

	for (size_t i = 0; i < G_N_ELEMENTS(instance->perf); i++) {
		struct zibs_perf_counts one;

		if (!instance->perf[i].opened)
			continue;
		instance->unread = !zibs_perf_group_read(&instance->perf[i], &one);
		if (instance->unread)
			return;
		sum.count = one.count;
		sum.enabled_ns = MAX(sum.enabled_ns, one.enabled_ns);
		sum.running_ns += one.running_ns;
		for (size_t j = 0; j < one.count; j++)
			sum.values[j] += one.values[j];
	}
	if (sum.count)
		instance->now = sum;
}

/* While a task ends, perf can count it twice for a moment. */
static uint64_t growth(uint64_t now, uint64_t before)
{
	return now > before ? now - before : 0;
}

uint64_t stat_instance_running_ns(const struct stat_instance *instance, enum stat_since since)
{
	return growth(instance->now.running_ns, instance->marks[since].running_ns);
}

void stat_instance_add(const struct stat_instance *instance, enum stat_since since,
		       struct stat_part *part)
{
	const struct zibs_perf_counts *mark = &instance->marks[since];
	uint64_t running_ns = stat_instance_running_ns(instance, since);
	uint64_t enabled_ns = growth(instance->now.enabled_ns, mark->enabled_ns);

	if (instance->clock) {
		enabled_ns = stat_instance_running_ns(instance->clock, since);
		if (instance->group->events[0]->source != STAT_SOURCE_CORE ||
		    (double)running_ns >= (1 - CLOCK_TOLERANCE) * (double)enabled_ns)
			enabled_ns = running_ns;
	}
	for (size_t i = 0; i < instance->group->count; i++) {
		struct stat_count *count = &part->counts[instance->group->first_slot + i];

		stat_count_add(count, (double)growth(instance->now.values[i], mark->values[i]),
			       enabled_ns, running_ns);
		if (instance->unread || instance->failed)
			count->reason = "the kernel did not start or read its counter";
	}
}
