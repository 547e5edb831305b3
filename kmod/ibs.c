// SPDX-License-Identifier: GPL-2.0
#include <linux/bitfield.h>
#include <linux/perf_event.h>
#include <asm/cpufeature.h>

#include "ibs.h"
#include "refusal.h"

#define CPUID_IBS 0x8000001b
/* Every Zen has these; some Zen 3 lack Fetch. */
#define CAPS_OF_EVERY_ZEN 0x3fd
#define IBS_CTL_LVT_OFFSET GENMASK_ULL(3, 0)
#define IBS_CTL_LVT_VALID BIT_ULL(8)

/* The kernel's way out of one NMI and into the next is under a thousand instructions. */
#define SPACED_OPS 4096
#define SPACED_CYCLES 16384
#define SPACED_FETCHES 1024

struct zibs_ibs zibs_ibs __ro_after_init;

const struct zibs_unit_spec zibs_unit_specs[ZIBS_UNIT_KINDS] = {
	[ZIBS_UNIT_OP] = {
		.pmu_name = "ibs_op",
		.ctl_msr = ZIBS_MSR_OP_CTL,
		.ctl2_msr = ZIBS_MSR_OP_CTL2,
		.enable = ZIBS_OP_CTL_ENABLE,
		.valid = ZIBS_OP_CTL_VALID,
		.control = ZIBS_CTL_MAX_LO | ZIBS_OP_CTL_MAX_HI | ZIBS_OP_CTL_L3_MISS |
			   ZIBS_OP_CTL_ENABLE | ZIBS_OP_CTL_COUNT_OPS | ZIBS_OP_CTL_LATENCY |
			   ZIBS_OP_CTL_LATENCY_ENABLE,
		.count = ZIBS_OP_CTL_COUNT,
		.count_shift = 32,
		.near_end = 96,
		.min_period = ZIBS_OP_PERIOD_MIN,
		.max_period = ZIBS_OP_PERIOD_MAX,
		.max_latency = ZIBS_OP_LATENCY_MAX,
	},
	[ZIBS_UNIT_FETCH] = {
		.pmu_name = "ibs_fetch",
		.ctl_msr = ZIBS_MSR_FETCH_CTL,
		.ctl2_msr = ZIBS_MSR_FETCH_CTL2,
		.enable = ZIBS_FETCH_CTL_ENABLE,
		.valid = ZIBS_FETCH_CTL_VALID,
		.control = ZIBS_CTL_MAX_LO | ZIBS_FETCH_CTL_ENABLE | ZIBS_FETCH_CTL_RANDOM |
			   ZIBS_FETCH_CTL_L3_MISS,
		.count = ZIBS_FETCH_CTL_COUNT,
		.count_shift = 12,
		.near_end = 32,
		.min_period = ZIBS_FETCH_PERIOD_MIN,
		.max_period = ZIBS_FETCH_PERIOD_MAX,
		.max_latency = ZIBS_FETCH_LATENCY_MAX,
	},
};

static enum zibs_hardware __init probe_hardware(void)
{
	u64 ibs_ctl, fetch_ctl;

	if (!boot_cpu_has(X86_FEATURE_IBS))
		return ZIBS_HARDWARE_ABSENT;
	if (boot_cpu_data.x86 < 0x17 || boot_cpu_data.extended_cpuid_level < CPUID_IBS)
		return ZIBS_HARDWARE_TOO_OLD;
	zibs_ibs.caps = cpuid_eax(CPUID_IBS);
	/* A hypervisor that passes the CPUID bit on gives no more than that. */
	if ((zibs_ibs.caps & CAPS_OF_EVERY_ZEN) != CAPS_OF_EVERY_ZEN ||
	    rdmsrq_safe(ZIBS_MSR_IBS_CTL, &ibs_ctl)) {
		zibs_ibs.caps = 0;
		return ZIBS_HARDWARE_ABSENT;
	}
	zibs_ibs.fetch_registers = !rdmsrq_safe(ZIBS_MSR_FETCH_CTL, &fetch_ctl);
	zibs_ibs.perf_driver = get_ibs_caps() != 0;
	zibs_ibs.lvt_offset = FIELD_GET(IBS_CTL_LVT_OFFSET, ibs_ctl);
	return ibs_ctl & IBS_CTL_LVT_VALID ? ZIBS_HARDWARE_READY : ZIBS_HARDWARE_NO_INTERRUPT;
}

void __init zibs_ibs_detect(void)
{
	unsigned int family = boot_cpu_data.x86, model = boot_cpu_data.x86_model;
	bool zen1 = model < 0x30 || (model >= 0x50 && model < 0x60);
	bool zen3 = model < 0x10 || (model >= 0x20 && model < 0x60);

	zibs_ibs.state = probe_hardware();
	zibs_ibs.empty_nmis = family == 0x17 && !zen1;
	zibs_ibs.missing_nmis = family == 0x19 && zen3;
	zibs_ibs.blank_fetches = family == 0x19 && model < 0x10;
	/* Zen 6 shares the family, and is the first with CTL2. */
	zibs_ibs.leaky_latency_filter = family == 0x1a && !zibs_has_cap(ZIBS_CAP_CTL2);
}

int zibs_ibs_check_present(struct netlink_ext_ack *extack)
{
	switch (zibs_ibs.state) {
	case ZIBS_HARDWARE_READY:
		return 0;
	case ZIBS_HARDWARE_NO_INTERRUPT:
		return zibs_refuse(extack, -ENODEV, "firmware gave IBS no interrupt");
	case ZIBS_HARDWARE_TOO_OLD:
		return zibs_refuse(extack, -ENODEV, "this CPU is older than Zen");
	default:
		return zibs_refuse(extack, -ENODEV, "this CPU does not report IBS");
	}
}

static int check_request(const struct zibs_unit_spec *spec, const struct zibs_unit_request *request,
			 struct netlink_ext_ack *extack)
{
	bool filtered = request->min_latency ||
			(request->flags & (ZIBS_UNIT_F_L3_MISS | ZIBS_UNIT_F_STREAMING_STORES));

	if (request->period < spec->min_period || request->period > spec->max_period)
		return zibs_refuse(extack, -ERANGE, "the period is outside this unit's range");
	if (request->period % ZIBS_PERIOD_STEP)
		return zibs_refuse(extack, -EINVAL, "the period must be a multiple of 16");
	if (request->rate_hz > ZIBS_RATE_MAX)
		return zibs_refuse(extack, -ERANGE, "the rate is above 100000 samples a second");
	/* Rejected samples are invisible, so steering would drive the period to its minimum. */
	if (request->rate_hz && filtered)
		return zibs_refuse(extack, -EINVAL, "a filter needs a fixed period, not a rate");
	if (request->min_latency &&
	    (request->min_latency < ZIBS_LATENCY_MIN || request->min_latency > spec->max_latency))
		return zibs_refuse(extack, -ERANGE, "the latency is outside this filter's range");
	if ((request->flags & ZIBS_UNIT_F_L3_MISS) && !zibs_has_cap(ZIBS_CAP_L3_MISS))
		return zibs_refuse(extack, -EOPNOTSUPP, "the L3-miss filter needs Zen 4 or later");
	return 0;
}

static int build_op(const struct zibs_unit_request *request, u32 privilege,
		    struct zibs_settings *settings, struct netlink_ext_ack *extack)
{
	settings->random_start = !(request->flags & ZIBS_UNIT_F_NO_RANDOM);
	if (!(request->flags & ZIBS_UNIT_F_COUNT_CYCLES))
		settings->ctl |= ZIBS_OP_CTL_COUNT_OPS;
	if (request->flags & ZIBS_UNIT_F_L3_MISS)
		settings->ctl |= ZIBS_OP_CTL_L3_MISS;
	if (request->min_latency) {
		if (!zibs_has_cap(ZIBS_CAP_LOAD_LATENCY))
			return zibs_refuse(extack, -EOPNOTSUPP,
					   "the load-latency filter needs Zen 5 or later");
		settings->ctl |= ZIBS_OP_CTL_LATENCY_ENABLE |
				 FIELD_PREP(ZIBS_OP_CTL_LATENCY,
					    request->min_latency / ZIBS_LATENCY_MIN - 1);
		if (zibs_ibs.leaky_latency_filter)
			settings->ctl |= ZIBS_OP_CTL_L3_MISS;
	}
	if (request->flags & ZIBS_UNIT_F_STREAMING_STORES) {
		if (!zibs_has_cap(ZIBS_CAP_STREAMING_STORES) || !zibs_has_cap(ZIBS_CAP_CTL2))
			return zibs_refuse(extack, -EOPNOTSUPP,
					   "the streaming-store filter needs Zen 6 or later");
		settings->ctl2 |= ZIBS_OP_CTL2_STREAMING_STORES;
	}
	if (privilege & ZIBS_SESSION_USER_ONLY)
		settings->ctl2 |= ZIBS_OP_CTL2_NO_KERNEL;
	if (privilege & ZIBS_SESSION_KERNEL_ONLY)
		settings->ctl2 |= ZIBS_OP_CTL2_NO_USER;
	return 0;
}

static int build_fetch(const struct zibs_unit_request *request, u32 privilege,
		       struct zibs_settings *settings, struct netlink_ext_ack *extack)
{
	/* Some Zen 3 do not announce it. Linux uses it all the same. */
	if (!zibs_has_cap(ZIBS_CAP_FETCH) && !(request->force && zibs_ibs.fetch_registers))
		return zibs_refuse(extack, -EOPNOTSUPP, "this CPU has no IBS Fetch unit");
	if (request->flags & (ZIBS_UNIT_F_COUNT_CYCLES | ZIBS_UNIT_F_STREAMING_STORES))
		return zibs_refuse(extack, -EINVAL,
				   "only Op can count cycles or filter streaming stores");
	if (!(request->flags & ZIBS_UNIT_F_NO_RANDOM))
		settings->ctl |= ZIBS_FETCH_CTL_RANDOM;
	if (request->flags & ZIBS_UNIT_F_L3_MISS)
		settings->ctl |= ZIBS_FETCH_CTL_L3_MISS;
	if (request->min_latency) {
		if (!zibs_has_cap(ZIBS_CAP_FETCH_LATENCY) || !zibs_has_cap(ZIBS_CAP_CTL2))
			return zibs_refuse(extack, -EOPNOTSUPP,
					   "the fetch-latency filter needs Zen 6 or later");
		settings->ctl2 |= FIELD_PREP(ZIBS_FETCH_CTL2_LATENCY,
					     request->min_latency / ZIBS_LATENCY_MIN);
	}
	if (privilege & ZIBS_SESSION_USER_ONLY)
		settings->ctl2 |= ZIBS_FETCH_CTL2_NO_KERNEL;
	if (privilege & ZIBS_SESSION_KERNEL_ONLY)
		settings->ctl2 |= ZIBS_FETCH_CTL2_NO_USER;
	return 0;
}

/* The only way from user space's words to control bits. It touches no hardware. */
int zibs_settings_build(enum zibs_unit_kind kind, const struct zibs_unit_request *request,
			u32 session_flags, struct zibs_settings *settings,
			struct netlink_ext_ack *extack)
{
	const struct zibs_unit_spec *spec = &zibs_unit_specs[kind];
	bool hardware_filters = zibs_has_cap(ZIBS_CAP_BIT63_FILTER) && zibs_has_cap(ZIBS_CAP_CTL2);
	/* Steering has to see every sample; software then filters by privilege alone. */
	u32 privilege = hardware_filters && !request->rate_hz ? session_flags : 0;
	int err;

	err = check_request(spec, request, extack);
	if (err)
		return err;
	*settings = (struct zibs_settings){
		.ctl = spec->enable,
		.period = request->period,
		.interval_ns = request->rate_hz ? NSEC_PER_SEC / request->rate_hz : 0,
	};
	if (kind == ZIBS_UNIT_OP)
		return build_op(request, privilege, settings, extack);
	return build_fetch(request, privilege, settings, extack);
}

u32 zibs_settings_spaced_period(enum zibs_unit_kind kind, const struct zibs_settings *settings)
{
	if (kind == ZIBS_UNIT_FETCH)
		return SPACED_FETCHES;
	return settings->ctl & ZIBS_OP_CTL_COUNT_OPS ? SPACED_OPS : SPACED_CYCLES;
}

bool zibs_settings_equal(const struct zibs_settings *a, const struct zibs_settings *b)
{
	/* Under a rate the period is only where steering starts. */
	return a->ctl == b->ctl && a->ctl2 == b->ctl2 && a->interval_ns == b->interval_ns &&
	       (a->interval_ns || a->period == b->period) && a->random_start == b->random_start;
}
