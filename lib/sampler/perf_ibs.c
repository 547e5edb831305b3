// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>

#include "lib/decode/decode.h"
#include "lib/decode/registers.h"
#include "lib/errors.h"
#include "lib/sampler/netlink.h"
#include "lib/sampler/perf_ibs.h"
#include "lib/sampler/sysfile.h"
#include "lib/util.h"

/* As in the PMUs' format directories. */
#define CONFIG_OP_L3_MISS (1ULL << 16)
#define CONFIG_OP_COUNT_OPS (1ULL << 19)
#define CONFIG_FETCH_RANDOM (1ULL << 57)
#define CONFIG_FETCH_L3_MISS (1ULL << 59)
#define CONFIG1_STREAMING_STORES (1ULL << 12)
#define CONFIG2_SOFTWARE_FILTER 1ULL

static bool has_format(const struct zibs_event *event, const char *term)
{
	char text[32];

	return zibs_sysfile_read(text, sizeof(text), ZIBS_PMU_DEVICES "%s/format/%s", event->name,
				 term) > 0;
}

bool zibs_perf_ibs_can_exclude(const struct zibs_event *event)
{
	return has_format(event, "swfilt");
}

static const char *needs_module(const struct zibs_plan *plan, const struct zibs_event *event)
{
	bool op = event->kind == ZIBS_EVENT_OP;

	if (plan->budget_permille)
		return "keep to an overhead budget";
	/* Where Fetch is not announced, force asks only that it be tried. */
	if (event->flags & ZIBS_SAMPLER_FORCE && zibs_cpu_has(plan->cpu, ZIBS_FEATURE_FETCH))
		return "take a unit by force";
	if (op && event->flags & ZIBS_SAMPLER_NO_RANDOM &&
	    !(event->flags & ZIBS_SAMPLER_COUNT_CYCLES))
		return "count ops without randomising";
	if (event->flags & ZIBS_SAMPLER_L3_MISS && !has_format(event, "l3missonly"))
		return "filter by L3 miss on this kernel";
	if (event->flags & ZIBS_SAMPLER_STREAMING_STORES && !has_format(event, "strmst"))
		return "filter streaming stores on this kernel";
	if (event->min_latency_cycles && !has_format(event, op ? "ldlat" : "fetchlat"))
		return "filter by latency on this kernel";
	return NULL;
}

static uint64_t config_of(const struct zibs_event *event)
{
	bool l3_miss = event->flags & ZIBS_SAMPLER_L3_MISS;

	if (event->kind == ZIBS_EVENT_OP)
		return (l3_miss ? CONFIG_OP_L3_MISS : 0) |
		       (event->flags & ZIBS_SAMPLER_COUNT_CYCLES ? 0 : CONFIG_OP_COUNT_OPS);
	return (l3_miss ? CONFIG_FETCH_L3_MISS : 0) |
	       (event->flags & ZIBS_SAMPLER_NO_RANDOM ? 0 : CONFIG_FETCH_RANDOM);
}

void zibs_perf_ibs_settings_to_attr(const struct zibs_event *event, struct perf_event_attr *attr)
{
	attr->config = config_of(event);
	attr->config1 = event->min_latency_cycles;
	if (event->flags & ZIBS_SAMPLER_STREAMING_STORES)
		attr->config1 |= CONFIG1_STREAMING_STORES;
}

void zibs_perf_ibs_settings_from_attr(struct zibs_event *event, enum zibs_event_kind unit,
				      const struct perf_event_attr *attr)
{
	bool op = unit == ZIBS_EVENT_OP;

	event->min_latency_cycles = attr->config1 & (CONFIG1_STREAMING_STORES - 1);
	if (attr->config & (op ? CONFIG_OP_L3_MISS : CONFIG_FETCH_L3_MISS))
		event->flags |= ZIBS_SAMPLER_L3_MISS;
	if (op && attr->config1 & CONFIG1_STREAMING_STORES)
		event->flags |= ZIBS_SAMPLER_STREAMING_STORES;
	if (!(attr->config & (op ? CONFIG_OP_COUNT_OPS : CONFIG_FETCH_RANDOM)))
		event->flags |= ZIBS_SAMPLER_NO_RANDOM | (op ? ZIBS_SAMPLER_COUNT_CYCLES : 0);
}

int zibs_perf_ibs_configure(struct zibs_plan *plan, struct zibs_event *event,
			    struct perf_event_attr *attr, struct zibs_error *err)
{
	int type = zibs_unit_pmu_type(zibs_event_unit(event));
	const char *missing = needs_module(plan, event);

	if (type < 0)
		return zibs_fail(err, -ENOENT, "`zibs doctor` looks for the reason",
				 "this kernel's perf has no %s PMU", event->name);
	if (missing)
		return zibs_fail(err, -EOPNOTSUPP,
				 "record through the module, or leave that setting out",
				 "only the zibs module can %s", missing);
	/* Linux randomises the period only while it counts ops. */
	if (event->flags & ZIBS_SAMPLER_COUNT_CYCLES)
		event->flags |= ZIBS_SAMPLER_NO_RANDOM;
	attr->type = type;
	zibs_perf_ibs_settings_to_attr(event, attr);
	if (zibs_perf_ibs_can_exclude(event))
		attr->config2 = CONFIG2_SOFTWARE_FILTER;
	attr->sample_type |= PERF_SAMPLE_RAW;
	return 0;
}

int zibs_perf_ibs_fail_busy(const struct zibs_event *event, uint32_t cpu, struct zibs_error *err)
{
	enum zibs_unit_kind unit = zibs_event_unit(event);
	struct zibs_unit_holder holder = { 0 };
	struct zibs_netlink *netlink = NULL;
	struct zibs_cpuset cpus = { 0 };

	zibs_bit_assign(cpus.bits, cpu, true);
	if (!zibs_netlink_open(&netlink, NULL))
		zibs_netlink_get_holder(netlink, unit, &cpus, &holder, NULL);
	zibs_netlink_close(netlink);
	if (holder.holder == ZIBS_HOLDER_SESSION)
		return zibs_fail_held(err, unit, &holder);
	return zibs_fail(err, -EBUSY, "stop that profiler, or wait for it to end",
			 "%s is busy on CPU %u: another profiler holds it", event->name, cpu);
}

static void keep_if(struct zibs_sample *sample, unsigned int reg, bool keep)
{
	if (keep)
		return;
	sample->regs[reg] = 0;
	sample->reg_mask &= ~(1U << reg);
}

static bool in_kernel(const struct zibs_sample *sample, unsigned int reg)
{
	return sample->regs[reg] >> 63;
}

/* Linux passes on whatever earlier ops left in the registers, kernel addresses included. */
static void scrub_op(struct zibs_sample *s, bool user_only)
{
	bool memory = bits(s, OP_LD_OP) || bits(s, OP_ST_OP);
	bool linear = memory && bits(s, OP_LIN_ADDR_VALID);
	bool withheld = user_only && (!linear || in_kernel(s, ZIBS_OP_LIN_ADDR));
	bool source = bits(s, OP_LD_OP) && (bits(s, OP_UC_MEM_ACC) || bits(s, OP_DC_MISS));

	keep_if(s, ZIBS_OP_RIP, !bits(s, OP_RIP_INVALID));
	keep_if(s, ZIBS_OP_DATA2, source || (bits(s, OP_ST_OP) && has_cap(s, ZIBS_CAP_STREAMING)));
	keep_if(s, ZIBS_OP_LIN_ADDR, linear && !withheld && s->regs[ZIBS_OP_LIN_ADDR]);
	/* For the unprivileged, Linux zeroes a physical address but leaves its valid bit. */
	keep_if(s, ZIBS_OP_PHYS_ADDR,
		memory && bits(s, OP_PHY_ADDR_VALID) && !withheld && s->regs[ZIBS_OP_PHYS_ADDR]);
	keep_if(s, ZIBS_OP_BR_TARGET,
		bits(s, OP_BRN_RET) && !(user_only && in_kernel(s, ZIBS_OP_BR_TARGET)));
}

static void scrub_fetch(struct zibs_sample *s)
{
	keep_if(s, ZIBS_FETCH_PHYS_ADDR,
		bits(s, FETCH_PHY_ADDR_VALID) && s->regs[ZIBS_FETCH_PHYS_ADDR]);
	keep_if(s, ZIBS_FETCH_EXTD_CTL, bits(s, FETCH_COMP) && bits(s, FETCH_L1_TLB_MISS));
}

size_t zibs_perf_ibs_reg_count(const struct zibs_sample *sample)
{
	if (sample->event->kind == ZIBS_EVENT_OP)
		return ZIBS_OP_BR_TARGET + has_cap(sample, ZIBS_CAP_BRANCH_TARGET);
	return ZIBS_FETCH_EXTD_CTL + has_cap(sample, ZIBS_CAP_FETCH_EXTD);
}

bool zibs_perf_ibs_unpack(struct zibs_sample *sample, const void *raw, size_t size)
{
	bool op = sample->event->kind == ZIBS_EVENT_OP;
	uint32_t flags = sample->event->flags;
	/* After the capabilities come the registers, in the order of their MSRs. */
	size_t count = size < sizeof(uint32_t) ? 0 : (size - sizeof(uint32_t)) / sizeof(uint64_t);
	size_t known = zibs_perf_ibs_reg_count(sample);

	count = count < known ? count : known;
	memcpy(sample->regs, (const char *)raw + sizeof(uint32_t), count * sizeof(uint64_t));
	sample->reg_mask = (1U << count) - 1;
	zibs_sample_derive_ip(sample);
	if (!(flags & ZIBS_SAMPLER_RAW)) {
		if (op)
			scrub_op(sample, flags & ZIBS_SAMPLER_USER_ONLY);
		else
			scrub_fetch(sample);
	}
	if (!(flags & ZIBS_PRIVILEGE_FLAGS))
		return true;
	/* Without an address, nothing tells on which side it was. */
	return !(sample->flags & ZIBS_SAMPLE_NO_IP) &&
	       !(sample->flags & ZIBS_SAMPLE_KERNEL) == !(flags & ZIBS_SAMPLER_KERNEL_ONLY);
}
