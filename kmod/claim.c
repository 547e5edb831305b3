// SPDX-License-Identifier: GPL-2.0
#include <asm/apic.h>

#include "claim.h"
#include "placeholder.h"
#include "refusal.h"

/* So long that perf never sees it overflow, and so never throttles or restarts it for that. */
#define PLACEHOLDER_PERIOD BIT_ULL(60)

/* The APIC's delivery modes, which the kernel has named in three ways over the years. */
#define LVT_DELIVER_FIXED 0
#define LVT_DELIVER_NMI 4

struct call {
	struct zibs_unit *unit;
	struct zibs_link *link;
	struct perf_event *placeholder;
	bool force;
	int result;
};

static void call_on(unsigned int cpu, smp_call_func_t function, struct call *call)
{
	if (smp_call_function_single(cpu, function, call, true))
		call->result = -ENXIO;
}

static void test_in_use(void *data)
{
	struct call *call = data;

	call->result = zibs_unit_in_use(call->unit) ? -EBUSY : 0;
}

static void prepare(void *data)
{
	struct call *call = data;
	struct zibs_unit *unit = call->unit;

	if (zibs_unit_in_use(unit) && !call->force) {
		call->result = -EBUSY;
		return;
	}
	/* Starting the placeholder erases whatever its last user left. */
	zibs_cpu_expect_nmi(this_cpu_ptr(&zibs_cpus), ktime_get_mono_fast_ns());
	/* Another's filter bits would cripple a perf that does not know of CTL2. */
	if (zibs_has_cap(ZIBS_CAP_CTL2))
		unit->found_ctl2 = zibs_msr_read(unit->spec->ctl2_msr) & ZIBS_CTL2_DISABLE;
	if (!zibs_ibs.perf_driver && setup_APIC_eilvt(zibs_ibs.lvt_offset, 0, LVT_DELIVER_NMI, 0))
		call->result = -ENODEV;
}

static void link_unit(void *data)
{
	struct call *call = data;

	if (!call->unit->claimed)
		call->unit->placeholder = call->placeholder;
	zibs_unit_link(call->unit, call->link);
}

static void unlink_unit(void *data)
{
	struct call *call = data;

	zibs_unit_unlink(call->unit, call->link);
	if (!call->unit->claimed)
		swap(call->placeholder, call->unit->placeholder);
	/* Where perf set the entry up it is perf's, and masking it would silence perf. */
	if (!zibs_ibs.perf_driver && !zibs_cpu_claimed(this_cpu_ptr(&zibs_cpus)))
		setup_APIC_eilvt(zibs_ibs.lvt_offset, 0, LVT_DELIVER_FIXED, 1);
}

static int create_placeholder(unsigned int cpu, struct call *call, struct netlink_ext_ack *extack)
{
	struct perf_event_attr attr = {
		.type = call->link->subscriber->requests[call->unit->kind].pmu_type,
		.sample_period = PLACEHOLDER_PERIOD,
	};
	struct perf_event *event = zibs_placeholder_create(&attr, cpu, call->unit->spec->pmu_name);

	if (IS_ERR(event))
		return zibs_refuse(extack, PTR_ERR(event), "the PMU type is not this unit's");
	if (!zibs_placeholder_enable(event)) {
		perf_event_release_kernel(event);
		return zibs_refuse(extack, -EBUSY, "a pinned perf event holds the unit");
	}
	call->placeholder = event;
	return 0;
}

static int claim(unsigned int cpu, struct call *call, struct netlink_ext_ack *extack)
{
	call_on(cpu, prepare, call);
	if (call->result == -EBUSY)
		return zibs_refuse(extack, -EBUSY, "perf or another driver has the unit armed");
	if (call->result)
		return zibs_refuse(extack, call->result, "the IBS interrupt cannot be set up");
	return zibs_ibs.perf_driver ? create_placeholder(cpu, call, extack) : 0;
}

int zibs_claim_attach(unsigned int cpu, enum zibs_unit_kind kind, struct zibs_link *link,
		      bool force, struct netlink_ext_ack *extack)
{
	struct call call = { .unit = zibs_unit_of(cpu, kind), .link = link, .force = force };
	int err;

	if (!call.unit->claimed) {
		err = claim(cpu, &call, extack);
		if (err)
			return err;
	} else if (!zibs_settings_equal(&call.unit->settings, &link->subscriber->settings[kind])) {
		return zibs_refuse(extack, -EBUSY, "a session with other settings holds the unit");
	}
	call_on(cpu, link_unit, &call);
	return 0;
}

void zibs_claim_detach(unsigned int cpu, enum zibs_unit_kind kind, struct zibs_link *link)
{
	struct call call = { .unit = zibs_unit_of(cpu, kind), .link = link };

	call_on(cpu, unlink_unit, &call);
	if (call.placeholder)
		perf_event_release_kernel(call.placeholder);
}

enum zibs_holder zibs_claim_holder(unsigned int cpu, enum zibs_unit_kind kind,
				   const struct zibs_subscriber **subscriber)
{
	struct call call = { .unit = zibs_unit_of(cpu, kind) };

	if (call.unit->claimed) {
		*subscriber =
			list_first_entry(&call.unit->links, struct zibs_link, node)->subscriber;
		return ZIBS_HOLDER_SESSION;
	}
	call_on(cpu, test_in_use, &call);
	return call.result == -EBUSY ? ZIBS_HOLDER_OTHER : ZIBS_HOLDER_NONE;
}
