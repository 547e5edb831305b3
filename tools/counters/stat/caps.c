// SPDX-License-Identifier: GPL-2.0-or-later
#include <sched.h>

#include "counters/stat/event.h"
#include "lib/errors.h"
#include "lib/sampler/sysfile.h"

#define INTEL_COUNTERS 4
#define NEEDS_KERNEL "it takes the right to count the kernel: root, or perf_event_paranoid=1"
#define NEEDS_MACHINE "it takes the right to count whole CPUs: root, or perf_event_paranoid=0"

const char *stat_error_words(const struct zibs_error *err)
{
	return *err->remedy ? intern_printf("%s; %s", err->cause, err->remedy) :
			      g_intern_string(err->cause);
}

static int try_open(struct zibs_perf_code code, int pid, int cpu)
{
	struct zibs_perf_group group = { .aim = { pid, cpu }, .count = 1, .codes = { code } };
	int ret = zibs_perf_group_open(&group);

	zibs_perf_group_close(&group);
	return ret;
}

static void probe_rights(struct stat_caps *caps)
{
	struct zibs_perf_code code = { PERF_TYPE_SOFTWARE, 0, { PERF_COUNT_SW_DUMMY } };
	int ret = try_open(code, 0, -1);
	long paranoia;

	if (zibs_is_denial(ret)) {
		code.exclude = ZIBS_EXCLUDE_KERNEL;
		ret = try_open(code, 0, -1);
		caps->user_only = !ret;
	}
	if (!ret)
		return;
	paranoia = zibs_sysfile_number(2, "/proc/sys/kernel/perf_event_paranoid");
	if (zibs_is_denial(ret) && paranoia > 2)
		caps->no_perf = intern_printf(
			"perf_event_paranoid is %ld, which lets only root count; 2 allows one's own programs",
			paranoia);
	else
		caps->no_perf = intern_printf(
			"perf_event_open fails (%s); in a container, it takes CAP_PERFMON",
			g_strerror(-ret));
}

/*
 * Whether so many events get counters together. Pinned, they yield only to what never takes turns,
 * such as the NMI watchdog. Return: 0, -ENODATA if they run but stay at zero, or another -errno.
 */
static int try_counters(unsigned int count, uint64_t event, uint32_t pmu)
{
	struct zibs_perf_group group = { .aim = { 0, -1, .pinned = true }, .count = count };
	struct zibs_perf_counts counts = { 0 };
	int ret;

	for (unsigned int i = 0; i < count; i++)
		group.codes[i] = (struct zibs_perf_code){
			PERF_TYPE_HARDWARE,
			ZIBS_EXCLUDE_KERNEL,
			{ event | (uint64_t)pmu << PERF_PMU_TYPE_SHIFT },
		};
	ret = zibs_perf_group_open(&group) ?: zibs_perf_group_enable(&group);
	if (!ret && (!zibs_perf_group_read(&group, &counts) || !counts.running_ns))
		ret = -EBUSY;
	else if (!ret && !counts.values[0])
		ret = -ENODATA;
	zibs_perf_group_close(&group);
	return ret;
}

static bool watchdog_is_elsewhere(void)
{
	struct zibs_cpuset watched;
	char list[ZIBS_CPU_LIST_BYTES];

	return zibs_sysfile_number(0, "/proc/sys/kernel/nmi_watchdog") &&
	       zibs_sysfile_read(list, sizeof(list), "/proc/sys/kernel/watchdog_cpumask") > 0 &&
	       !zibs_cpuset_parse(&watched, list) &&
	       zibs_cpuset_next(&watched, sched_getcpu()) != (uint32_t)sched_getcpu();
}

static const char *explain_no_core(const struct stat_caps *caps, int code)
{
	if (code == -EBUSY)
		return "pinned events of other programs hold every core counter";
	if (code == -ENODATA)
		return "the core counters stay at zero, as some hypervisors make them";
	if (caps->id.hypervisor)
		return "this is a virtual machine, and its hypervisor hides the core counters";
	return "the kernel has no driver for this CPU's counters (`dmesg | grep -i pmu` says why)";
}

/* An event that has a fixed counter would make the free ones seem one more. */
static uint64_t event_to_probe_with(const struct zibs_pmu *pmu)
{
	const struct zibs_core_event *instructions = zibs_pmu_event(pmu, "instructions");
	bool is_fixed = pmu->counters_taken && !pmu->counters_taken(pmu->encode(instructions));

	return is_fixed ? PERF_COUNT_HW_BRANCH_INSTRUCTIONS : PERF_COUNT_HW_INSTRUCTIONS;
}

static void probe_counters(struct stat_caps *caps)
{
	uint64_t event = event_to_probe_with(caps->pmu);
	int ret = 0;

	for (caps->counters = caps->pmu->counters ?: ZIBS_GROUP_EVENTS_MAX; caps->counters;
	     caps->counters--) {
		ret = try_counters(caps->counters, event, caps->hybrid_pmus[0]);
		if (ret == -EBUSY && caps->hybrid_pmus[1])
			ret = try_counters(caps->counters, event, caps->hybrid_pmus[1]);
		if (ret != -EBUSY && ret != -EINVAL)
			break;
	}
	if (ret) {
		caps->no_core = explain_no_core(caps, ret);
		return;
	}
	/* A fixed counter took one of those, and Intel lets some events use only the first four. */
	if (!caps->pmu->counters && *caps->id.vendor && caps->counters > 2)
		caps->counters = MIN(caps->counters - 1, INTEL_COUNTERS);
	if (caps->counters > 1 && watchdog_is_elsewhere())
		caps->counters--;
}

void stat_caps_probe(struct stat_caps *caps)
{
	struct zibs_cpu cpu;

	zibs_cpu_init_here(&cpu);
	caps->live = true;
	caps->id = cpu.id;
	caps->pmu = zibs_pmu_of(&cpu);
	/* A guest cannot see whether its CPUs share cores. */
	caps->no_smt =
		!cpu.id.hypervisor && !zibs_sysfile_number(1, "/sys/devices/system/cpu/smt/active");
	caps->hybrid_pmus[0] = zibs_sysfile_number(0, ZIBS_PMU_DEVICES "cpu_core/type");
	caps->hybrid_pmus[1] = zibs_sysfile_number(0, ZIBS_PMU_DEVICES "cpu_atom/type");
	probe_rights(caps);
	if (!caps->no_perf)
		probe_counters(caps);
}

/* One event that perf refuses would take its whole group with it. */
static const char *try_event(const struct stat_event *event)
{
	bool on_cpus = event->source == STAT_SOURCE_CPUS;
	struct zibs_cpuset cpus;
	int cpu = -1;
	int ret;

	if (on_cpus)
		cpu = stat_event_cpus(event, &cpus) ? (int)zibs_cpuset_next(&cpus, 0) :
						      sched_getcpu();
	ret = try_open(event->code, on_cpus ? -1 : 0, cpu);
	if (!ret)
		return NULL;
	if (zibs_is_denial(ret))
		return on_cpus ? NEEDS_MACHINE : NEEDS_KERNEL;
	if (event->source == STAT_SOURCE_CORE && event->code.type != PERF_TYPE_RAW)
		return "this CPU has no such generic event";
	return intern_printf("the kernel refuses the event: %s", g_strerror(-ret));
}

/* Linux takes any raw code on a Zen, and refuses an event that needs a leader if it comes alone. */
static bool is_worth_trying(const struct zibs_pmu *pmu, const struct zibs_perf_code *code)
{
	return code->type != PERF_TYPE_RAW ||
	       !(zibs_pmu_zen(pmu) || (pmu->leader_of && pmu->leader_of(code->config[0])));
}

static const char *why_absent(const struct stat_caps *caps, struct stat_event *event)
{
	if (event->source > STAT_SOURCE_CPUS)
		return NULL;
	if (caps->no_perf)
		return caps->no_perf;
	if (event->source == STAT_SOURCE_CORE && caps->no_core)
		return caps->no_core;
	if (event->listed && caps->live && !stat_event_is_listed(caps, event->listed))
		return intern_printf("this machine or its hypervisor does not offer the event %s",
				     event->listed);
	if (event->source == STAT_SOURCE_CORE && stat_event_counters(caps, event) > caps->counters)
		return "it takes two counters, and only one is free";
	if (caps->user_only && event->source != STAT_SOURCE_CPUS) {
		if (event->needs_kernel)
			return NEEDS_KERNEL;
		event->code.exclude |= ZIBS_EXCLUDE_KERNEL;
	}
	return caps->live && is_worth_trying(caps->pmu, &event->code) ? try_event(event) : NULL;
}

void stat_caps_admit(const struct stat_caps *caps, struct stat_event *event)
{
	event->absent = event->absent ?: why_absent(caps, event);
}
