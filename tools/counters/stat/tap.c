// SPDX-License-Identifier: GPL-2.0-or-later
#include "counters/stat/tap.h"

/* A tap and its clock are not read at one instant. */
#define CLOCK_TOLERANCE 0.005

static bool is_generic(const struct zibs_perf_code *code)
{
	return code->type == PERF_TYPE_HARDWARE || code->type == PERF_TYPE_HW_CACHE;
}

static void describe(struct zibs_perf_group *perf, const struct stat_machine *machine,
		     const struct stat_group *group, uint32_t hybrid_pmu)
{
	perf->count = group ? group->count : 1;
	perf->codes[0] = (struct zibs_perf_code){ PERF_TYPE_SOFTWARE,
						  machine->user_only ? ZIBS_EXCLUDE_KERNEL : 0,
						  { PERF_COUNT_SW_DUMMY } };
	for (size_t i = 0; group && i < group->count; i++) {
		perf->codes[i] = group->events[i]->code;
		if (is_generic(&perf->codes[i]))
			perf->codes[i].config[0] |= (uint64_t)hybrid_pmu << PERF_PMU_TYPE_SHIFT;
	}
}

int stat_tap_open(const struct stat_machine *machine, const struct stat_group *group,
		  struct zibs_perf_aim aim, struct stat_tap **new_tap)
{
	struct stat_tap *tap = g_new0(struct stat_tap, 1);
	bool twice = machine->hybrid_pmus[1] && group && is_generic(&group->events[0]->code);
	int errors[2] = { 0, -ENOENT };

	tap->group = group;
	for (int i = 0; i <= twice; i++) {
		tap->perf[i].aim = aim;
		describe(&tap->perf[i], machine, group, machine->hybrid_pmus[i]);
		errors[i] = zibs_perf_group_open(&tap->perf[i]);
		if (errors[i])
			zibs_perf_group_close(&tap->perf[i]);
	}
	if (errors[0] && errors[1]) {
		stat_tap_free(tap);
		return errors[0];
	}
	*new_tap = tap;
	return 0;
}

void stat_tap_close(struct stat_tap *tap)
{
	for (size_t i = 0; i < G_N_ELEMENTS(tap->perf); i++)
		zibs_perf_group_close(&tap->perf[i]);
}

void stat_tap_free(void *tap)
{
	stat_tap_close(tap);
	g_free(tap);
}

void stat_tap_enable(struct stat_tap *tap)
{
	for (size_t i = 0; i < G_N_ELEMENTS(tap->perf); i++) {
		if (tap->perf[i].opened && !tap->perf[i].aim.on_exec)
			tap->failed |= zibs_perf_group_enable(&tap->perf[i]) != 0;
	}
}

void stat_tap_read(struct stat_tap *tap)
{
	struct zibs_perf_counts sum = { 0 };

	for (size_t i = 0; i < G_N_ELEMENTS(tap->perf); i++) {
		struct zibs_perf_counts one;

		if (!tap->perf[i].opened)
			continue;
		tap->unread = !zibs_perf_group_read(&tap->perf[i], &one);
		if (tap->unread)
			return;
		sum.count = one.count;
		sum.enabled_ns = MAX(sum.enabled_ns, one.enabled_ns);
		sum.running_ns += one.running_ns;
		for (size_t j = 0; j < one.count; j++)
			sum.values[j] += one.values[j];
	}
	if (sum.count)
		tap->now = sum;
}

/* While a task ends, perf can count it twice for a moment. */
static uint64_t growth(uint64_t now, uint64_t before)
{
	return now > before ? now - before : 0;
}

uint64_t stat_tap_running_ns(const struct stat_tap *tap, enum stat_since since)
{
	return growth(tap->now.running_ns, tap->marks[since].running_ns);
}

void stat_tap_add(const struct stat_tap *tap, enum stat_since since, struct stat_part *part)
{
	const struct zibs_perf_counts *mark = &tap->marks[since];
	uint64_t running_ns = stat_tap_running_ns(tap, since);
	uint64_t enabled_ns = growth(tap->now.enabled_ns, mark->enabled_ns);

	if (tap->clock) {
		enabled_ns = stat_tap_running_ns(tap->clock, since);
		if (tap->group->events[0]->source != STAT_SOURCE_CORE ||
		    (double)running_ns >= (1 - CLOCK_TOLERANCE) * (double)enabled_ns)
			enabled_ns = running_ns;
	}
	for (size_t i = 0; i < tap->group->count; i++) {
		struct stat_count *count = &part->counts[tap->group->first_slot + i];

		stat_count_add(count, (double)growth(tap->now.values[i], mark->values[i]),
			       enabled_ns, running_ns);
		if (tap->unread || tap->failed)
			count->reason = "the kernel did not start or read its counter";
	}
}
