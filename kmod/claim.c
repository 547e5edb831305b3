// SPDX-License-Identifier: GPL-2.0
#include <linux/smp.h>
#include <asm/apic.h>

#include "claim.h"
#include "link.h"
#include "placeholder.h"
#include "refusal.h"

/* Each time perf's event is evicted, it may be back before we have taken its place. */
#define EVICTIONS_MAX 4

/* The APIC's delivery modes, which the kernel has named in three ways over the years. */
#define LVT_DELIVER_FIXED 0
#define LVT_DELIVER_NMI 4

struct call {
	struct zibs_unit *unit;
	struct zibs_link *link;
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

/*
 * perf's driver takes one event for each unit and CPU. Ours is added to the driver directly and is
 * never started, while perf's core takes it for disabled. So other events find no room, perf never
 * writes the registers, and its rescheduling does not concern us.
 */
static bool add_placeholder(struct perf_event *event)
{
	return !event || !event->pmu->add(event, 0);
}

static void remove_placeholder(struct perf_event *event)
{
	if (event)
		event->pmu->del(event, 0);
}

static void take_unit(void *data)
{
	struct call *call = data;
	struct zibs_unit *unit = call->unit;

	if ((zibs_unit_in_use(unit) && !call->force) || !add_placeholder(unit->placeholder)) {
		call->result = -EBUSY;
		return;
	}
	if (!zibs_ibs.perf_driver && setup_APIC_eilvt(zibs_ibs.lvt_offset, 0, LVT_DELIVER_NMI, 0)) {
		call->result = -ENODEV;
		return;
	}
	/* Another's filter bits would cripple a perf that does not know of CTL2. */
	if (zibs_has_cap(ZIBS_CAP_CTL2))
		unit->found_ctl2 = zibs_msr_read(unit->spec->ctl2_msr) & ZIBS_CTL2_DISABLE;
	zibs_unit_link(unit, call->link);
	call->result = 0;
}

static void share_unit(void *data)
{
	struct call *call = data;

	zibs_unit_link(call->unit, call->link);
}

static void leave_unit(void *data)
{
	struct call *call = data;
	struct zibs_unit *unit = call->unit;

	zibs_unit_unlink(unit, call->link);
	if (unit->claimed)
		return;
	/* Before CTL2 is restored: perf warns if it finds the unit of a stopped event enabled. */
	remove_placeholder(unit->placeholder);
	if (zibs_has_cap(ZIBS_CAP_CTL2))
		zibs_msr_write(unit->spec->ctl2_msr, unit->found_ctl2);
	/* Where perf set the entry up it is perf's, and masking it would silence perf. */
	if (!zibs_ibs.perf_driver && !zibs_cpu_claimed(this_cpu_ptr(&zibs_cpus)))
		setup_APIC_eilvt(zibs_ibs.lvt_offset, 0, LVT_DELIVER_FIXED, 1);
}

static int create_placeholder(unsigned int cpu, struct call *call, struct netlink_ext_ack *extack)
{
	struct perf_event_attr attr = {
		.type = call->link->subscriber->requests[call->unit->kind].pmu_type,
		.sample_period = call->unit->spec->max_period,
	};
	struct perf_event *event = zibs_placeholder_create(&attr, cpu, call->unit->spec->pmu_name);

	if (IS_ERR(event))
		return zibs_refuse(extack, PTR_ERR(event), "the PMU type is not this unit's");
	call->unit->placeholder = event;
	return 0;
}

static void release_placeholder(struct zibs_unit *unit)
{
	if (unit->placeholder)
		perf_event_release_kernel(unit->placeholder);
	unit->placeholder = NULL;
}

static void expect_nmi(void *unused)
{
	zibs_cpu_expect_nmi(this_cpu_ptr(&zibs_cpus), ktime_get_mono_fast_ns());
}

/* Enabling a pinned event makes perf take an ordinary one off the unit. */
static int take_from_perf(unsigned int cpu, struct call *call, struct netlink_ext_ack *extack)
{
	for (int i = 0; i < EVICTIONS_MAX && call->result == -EBUSY; i++) {
		/* The change of hands erases whatever sample the unit holds. */
		call_on(cpu, expect_nmi, call);
		if (!zibs_placeholder_enable(call->unit->placeholder))
			return zibs_refuse(extack, -EBUSY, "a pinned perf event holds the unit");
		perf_event_disable(call->unit->placeholder);
		call_on(cpu, take_unit, call);
	}
	return 0;
}

static int claim(unsigned int cpu, struct call *call, struct netlink_ext_ack *extack)
{
	int err = zibs_ibs.perf_driver ? create_placeholder(cpu, call, extack) : 0;

	if (err)
		return err;
	call_on(cpu, take_unit, call);
	if (call->force)
		err = take_from_perf(cpu, call, extack);
	if (!err && call->result == -EBUSY)
		err = zibs_refuse(extack, -EBUSY, "perf or another driver has the unit armed");
	else if (!err && call->result)
		err = zibs_refuse(extack, call->result, "the IBS interrupt cannot be set up");
	if (err)
		release_placeholder(call->unit);
	return err;
}

int zibs_claim_attach(unsigned int cpu, enum zibs_unit_kind kind, struct zibs_link *link,
		      bool force, struct netlink_ext_ack *extack)
{
	struct call call = { .unit = zibs_unit_of(cpu, kind), .link = link, .force = force };

	if (!call.unit->claimed)
		return claim(cpu, &call, extack);
	if (!zibs_settings_equal(&call.unit->settings, &link->subscriber->settings[kind]))
		return zibs_refuse(extack, -EBUSY, "a session with other settings holds the unit");
	/* Each adds to the work of every NMI and every context switch. */
	if (call.unit->link_count == ZIBS_UNIT_SESSIONS_MAX)
		return zibs_refuse(extack, -EUSERS, "128 sessions share the unit already");
	call_on(cpu, share_unit, &call);
	return 0;
}

void zibs_claim_detach(unsigned int cpu, enum zibs_unit_kind kind, struct zibs_link *link)
{
	struct call call = { .unit = zibs_unit_of(cpu, kind), .link = link };

	call_on(cpu, leave_unit, &call);
	if (!call.unit->claimed)
		release_placeholder(call.unit);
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
