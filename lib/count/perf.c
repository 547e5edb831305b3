// SPDX-License-Identifier: LGPL-2.1-or-later
/* Counters through perf's PMUs. */
#include <string.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "lib/count/bank_group.h"
#include "lib/count/uncore_sysfs.h"
#include "lib/errors.h"
#include "lib/util.h"

#define USE_MODULE "load the zibs module (`sudo modprobe zibs`), which needs no driver of Linux's"
/* Linux reads six of the eight bits in which CPUID gives their number. */
#define MOST_UMC_COUNTERS 63

static const struct {
	uint32_t first_msr;
	uint64_t enable;
} registers[ZIBS_BANK_KINDS] = {
	[ZIBS_BANK_L3] = { 0xc0010230, 1U << 22 },
	[ZIBS_BANK_DF] = { 0xc0010240, 1U << 22 },
	[ZIBS_BANK_UMC] = { 0xc0010800, 1U << 31 },
};

struct perf {
	struct zibs_backend_context *context;
	struct zibs_bank_group *groups;
	size_t group_count;
	size_t group_capacity;
	int timer;
	bool tick_owed;
};

static int fail_open(int code, enum zibs_bank_kind kind, struct zibs_error *err)
{
	if (zibs_is_denial(code))
		return zibs_fail(
			err, code,
			"run as root or with CAP_PERFMON, or `sudo sysctl kernel.perf_event_paranoid=0`",
			"no permission to count the whole machine's memory and L3 traffic");
	return zibs_fail(err, code, code == -EMFILE ? "raise `ulimit -n`" : USE_MODULE,
			 "perf cannot open amd_%s: %s", zibs_bank_name(kind), strerror(-code));
}

/* A node's UMCs share one run of registers, in the order of their PMUs. */
static uint32_t first_msr_of(const struct zibs_backend_context *context, size_t index)
{
	const struct zibs_bank *bank = &context->banks[index];
	uint32_t msr = registers[bank->kind].first_msr;

	for (size_t i = 0; i < index; i++) {
		if (context->banks[i].kind == bank->kind && context->banks[i].cpu == bank->cpu)
			msr += 2 * context->uncore.counters[bank->kind];
	}
	return msr;
}

static int open_groups(struct perf *perf, size_t index, int pmu_type, struct zibs_error *err)
{
	const struct zibs_backend_context *context = perf->context;
	const struct zibs_bank *bank = &context->banks[index];
	const struct zibs_bank_plan *plan = &context->plan.banks[bank->kind];
	unsigned int counters = context->uncore.counters[bank->kind];
	size_t size = MIN(counters, ZIBS_BANK_GROUP_EVENTS);
	int ret = 0;

	for (size_t first = 0; !ret && first < plan->count; first += size) {
		const struct zibs_planned_event *events = &plan->events[first];
		struct zibs_bank_group *group;

		if (zibs_array_reserve(&perf->groups, &perf->group_capacity, perf->group_count + 1,
				       sizeof(*group)))
			return zibs_fail_memory(err);
		group = &perf->groups[perf->group_count++];
		*group = (struct zibs_bank_group){
			.bank = index,
			.first_event = first,
			.perf.aim = { .pid = -1, .cpu = (int)bank->cpu },
			.perf.count = MIN(size, plan->count - first),
			.first_msr = first_msr_of(context, index),
			.counters = counters,
			.enable = registers[bank->kind].enable,
		};
		for (size_t i = 0; i < group->perf.count; i++) {
			group->perf.codes[i].type = pmu_type;
			group->perf.codes[i].config[0] = zibs_count_event_config(
				events[i].event, events[i].channel, context->uncore.pmu);
		}
		ret = zibs_bank_group_open(group);
	}
	return ret ? fail_open(ret, bank->kind, err) : 0;
}

static int open_kind(struct perf *perf, enum zibs_bank_kind kind, struct zibs_error *err)
{
	struct zibs_backend_context *context = perf->context;
	int type;

	for (unsigned int pmu = 0; (type = zibs_uncore_pmu_type(kind, pmu)) >= 0; pmu++) {
		struct zibs_cpuset cpus;

		zibs_uncore_pmu_cpus(kind, pmu, &cpus);
		for_each_cpu(cpu, &cpus) {
			size_t index = context->bank_count;
			int ret = zibs_backend_add_bank(context, kind, cpu, index, err) ?:
					  open_groups(perf, index, type, err);

			if (ret)
				return ret;
		}
	}
	return 0;
}

static unsigned int nodes_seen(const struct zibs_backend_context *context, int socket)
{
	struct zibs_cpuset cpus = { 0 };

	for (size_t i = 0; i < context->bank_count; i++) {
		const struct zibs_bank *bank = &context->banks[i];

		if (bank->kind == context->plan.memory_bank && bank->socket == socket)
			zibs_bit_assign(cpus.bits, bank->cpu, true);
	}
	return zibs_cpuset_count(&cpus);
}

/* Some kernels keep one set of counters a socket, and so miss the traffic of its other dies. */
static int require_every_node(const struct zibs_backend_context *context, struct zibs_error *err)
{
	unsigned int nodes = context->uncore.nodes_per_socket;

	if (context->plan.memory_bank == ZIBS_BANK_L3)
		return 0;
	for (uint32_t cpu = 0; cpu < context->topology.count; cpu++) {
		int socket = context->topology.places[cpu].socket;

		if (socket >= 0 && nodes_seen(context, socket) < nodes)
			return zibs_fail(
				err, -EOPNOTSUPP, USE_MODULE,
				"perf reaches the memory counters of %u of the %u dies in socket %d",
				nodes_seen(context, socket), nodes, socket);
	}
	return 0;
}

/* Return: 0 if perf counts right in banks of that kind, or -ENODEV with the reason. */
static int require_pmu(const struct zibs_uncore *uncore, enum zibs_bank_kind kind,
		       struct zibs_error *err)
{
	if (zibs_uncore_pmu_type(ZIBS_BANK_L3, 0) < 0 && zibs_uncore_pmu_type(ZIBS_BANK_DF, 0) < 0)
		return zibs_fail(err, -ENODEV, "`sudo modprobe amd_uncore`, or " USE_MODULE,
				 "perf has no amd_%s PMU: Linux's driver amd_uncore is not loaded",
				 zibs_bank_name(kind));
	if (kind == ZIBS_BANK_UMC && uncore->all_umc_counters > MOST_UMC_COUNTERS)
		return zibs_fail(
			err, -ENODEV, USE_MODULE,
			"Linux's amd_uncore cannot use this CPU's %u UMC counters: it knows of at most %d",
			uncore->all_umc_counters, MOST_UMC_COUNTERS);
	if (zibs_uncore_pmu_type(kind, 0) < 0)
		return zibs_fail(err, -ENODEV, USE_MODULE,
				 "this kernel's amd_uncore has no amd_%s PMU%s",
				 zibs_bank_name(kind),
				 kind == ZIBS_BANK_UMC ? ", which came with Linux 6.7" : "");
	if (kind == ZIBS_BANK_DF && uncore->pmu->uncore.df_wide_masks &&
	    !zibs_uncore_pmu_has_wide_df_masks())
		return zibs_fail(
			err, -ENODEV, USE_MODULE,
			"this kernel's amd_uncore cuts this CPU's DF events down to Zen 3's fields, as all do before Linux 6.0, and would count something else");
	return 0;
}

/* Takes the best kind of bank that perf can count. If there is none, the last one's lack is told.
 */
static int make_plan(struct zibs_backend_context *context, struct zibs_error *err)
{
	const struct zibs_uncore *uncore = &context->uncore;
	struct zibs_count_plan *plan = &context->plan;
	unsigned int kinds = context->config.kinds;
	int ret = zibs_count_plan_init(plan, uncore, kinds, err);

	if (ret)
		return ret;
	ret = require_pmu(uncore, plan->memory_bank, err);
	if (ret && plan->memory_bank == ZIBS_BANK_UMC &&
	    !zibs_count_plan_init(plan, uncore, kinds & ~ZIBS_BANK_BIT(ZIBS_BANK_UMC), NULL) &&
	    plan->memory_bank == ZIBS_BANK_DF)
		ret = require_pmu(uncore, ZIBS_BANK_DF, err);
	if (require_pmu(uncore, ZIBS_BANK_L3, NULL))
		plan->banks[ZIBS_BANK_L3].count = 0;
	return ret;
}

static int perf_open(void *state, struct zibs_backend_context *context, struct zibs_error *err)
{
	struct perf *perf = state;
	int ret;

	perf->context = context;
	context->fd = perf->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (perf->timer < 0)
		return zibs_fail(err, -errno, "raise `ulimit -n`", "timerfd_create: %m");
	ret = make_plan(context, err);
	for (int kind = 0; !ret && kind < ZIBS_BANK_KINDS; kind++) {
		if (context->plan.banks[kind].count)
			ret = open_kind(perf, kind, err);
	}
	return ret ?: require_every_node(context, err);
}

static void perf_close(void *state)
{
	struct perf *perf = state;

	for (size_t i = 0; i < perf->group_count; i++)
		zibs_bank_group_close(&perf->groups[i]);
	free(perf->groups);
	if (perf->timer >= 0)
		close(perf->timer);
}

static void set_timer(struct perf *perf, uint64_t interval_ns)
{
	struct timespec interval = { (time_t)(interval_ns / NSEC_PER_SEC),
				     (long)(interval_ns % NSEC_PER_SEC) };

	timerfd_settime(perf->timer, 0, &(struct itimerspec){ interval, interval }, NULL);
	perf->tick_owed = true;
}

static int perf_start(void *state, struct zibs_error *err)
{
	struct perf *perf = state;

	for (size_t i = 0; i < perf->group_count; i++) {
		int ret = zibs_bank_group_enable(&perf->groups[i]);

		if (ret)
			return fail_open(ret, perf->context->banks[perf->groups[i].bank].kind, err);
	}
	set_timer(perf, perf->context->config.interval_ns);
	return 0;
}

/* The events run on until they are closed, so that the last reading finds them on the counters. */
static int perf_stop(void *state, struct zibs_error *err)
{
	(void)err;
	set_timer(state, 0);
	return 0;
}

static uint64_t perf_next(void *state, struct zibs_slot_total *totals)
{
	struct perf *perf = state;
	uint64_t expirations;
	uint64_t time_ns;

	if (!perf->tick_owed && read(perf->timer, &expirations, sizeof(expirations)) < 0)
		return 0;
	perf->tick_owed = false;
	time_ns = zibs_now_ns();
	for (struct zibs_bank_group *group = perf->groups; group < perf->groups + perf->group_count;
	     group++)
		zibs_bank_group_read(group, totals + perf->context->banks[group->bank].first_slot +
						    group->first_event);
	return time_ns;
}

const struct zibs_backend_ops zibs_perf_backend = {
	.source = ZIBS_SOURCE_PERF,
	.state_size = sizeof(struct perf),
	.open = perf_open,
	.close = perf_close,
	.start = perf_start,
	.stop = perf_stop,
	.next = perf_next,
};
