// SPDX-License-Identifier: GPL-2.0
#include <linux/workqueue.h>

#include "claim.h"
#include "lockdown.h"
#include "machine.h"
#include "roster.h"
#include "watch.h"

#define RETRY_JIFFIES HZ
#define LOCKDOWN_POLL_JIFFIES (HZ / 10)

static LIST_HEAD(members);

static void settle_in_background(struct work_struct *work);
static DECLARE_WORK(settle_now, settle_in_background);
static DECLARE_DELAYED_WORK(settle_later, settle_in_background);
static void poll_lockdown(struct work_struct *work);
static DECLARE_DELAYED_WORK(lockdown_poll, poll_lockdown);

struct gap {
	struct zibs_seat *seat;
	enum zibs_unit_kind kind;
	u64 end_ns;
};

static void log_gap(void *data)
{
	struct gap *gap = data;

	zibs_ring_log_gap(gap->seat->link.ring, gap->kind, gap->seat->away_cause,
			  gap->seat->away_ns, gap->end_ns);
}

static void end_gap_at(struct zibs_seat *seat, unsigned int cpu, enum zibs_unit_kind kind,
		       u64 end_ns)
{
	struct gap gap = { .seat = seat, .kind = kind, .end_ns = end_ns };

	/* The other unit's timer may be writing to the same log, unless the CPU is offline. */
	if (seat->away_ns && smp_call_function_single(cpu, log_gap, &gap, true))
		log_gap(&gap);
	seat->away_ns = 0;
}

static void end_gap(struct zibs_seat *seat, unsigned int cpu, enum zibs_unit_kind kind)
{
	end_gap_at(seat, cpu, kind, ktime_get_mono_fast_ns());
}

static void begin_gap(struct zibs_seat *seat, unsigned int cpu, enum zibs_unit_kind kind,
		      enum zibs_gap_cause cause)
{
	if (seat->away_ns && seat->away_cause == cause)
		return;
	end_gap(seat, cpu, kind);
	seat->away_cause = cause;
	seat->away_ns = ktime_get_mono_fast_ns();
}

static void unlink_seat(struct zibs_seat *seat, unsigned int cpu, enum zibs_unit_kind kind)
{
	if (seat->linked)
		zibs_claim_detach(cpu, kind, &seat->link);
	seat->linked = false;
}

/*
 * Settling also runs for other CPUs' sake. Without a time of its own, a unit that was yielded would
 * be taken back as soon as any other was, and on a large machine it would never be left alone.
 */
static bool is_yielded(struct zibs_seat *seat, const struct zibs_unit *unit)
{
	if (seat->linked && READ_ONCE(unit->yielded))
		seat->retry_jiffies = jiffies + RETRY_JIFFIES;
	return time_before(jiffies, seat->retry_jiffies);
}

/* Links or unlinks the seat, as things stand. Return: why the unit could not be had. */
static int settle_seat(struct zibs_seat *seat, unsigned int cpu, enum zibs_unit_kind kind,
		       bool force, struct netlink_ext_ack *extack)
{
	struct zibs_unit *unit = zibs_unit_of(cpu, kind);
	bool usable = cpumask_test_cpu(cpu, zibs_machine_cpus());
	enum zibs_gap_cause cause = ZIBS_GAP_FOREIGN;
	int err = 0;

	/* A CPU that has been offline all along has missed nothing. */
	if (!usable && !seat->linked && !seat->away_ns)
		return 0;
	if (zibs_machine_going_down())
		cause = ZIBS_GAP_SUSPEND;
	else if (!usable)
		cause = ZIBS_GAP_OFFLINE;
	else if (is_yielded(seat, unit))
		err = -EBUSY;
	else if (!seat->linked)
		err = zibs_claim_attach(cpu, kind, &seat->link, force, extack);
	if (!err && cause == ZIBS_GAP_FOREIGN) {
		seat->linked = true;
		end_gap(seat, cpu, kind);
		return 0;
	}
	unlink_seat(seat, cpu, kind);
	begin_gap(seat, cpu, kind, cause);
	return err;
}

static int settle_member_cpu(struct zibs_member *member, unsigned int cpu, bool force,
			     struct netlink_ext_ack *extack)
{
	int kind, err = 0;

	if (!cpumask_test_cpu(cpu, member->cpus) || cpumask_test_cpu(cpu, member->spared))
		return 0;
	for_each_unit_kind(kind) {
		struct zibs_seat *seat = &member->by_cpu[cpu].seats[kind];

		if (!member->uses[kind])
			continue;
		if (member->forbidden) {
			unlink_seat(seat, cpu, kind);
			begin_gap(seat, cpu, kind, ZIBS_GAP_LOCKDOWN);
		} else {
			err = settle_seat(seat, cpu, kind, force, extack) ?: err;
		}
	}
	return err;
}

void zibs_roster_settle(unsigned int cpu)
{
	struct zibs_member *member;

	list_for_each_entry(member, &members, node) {
		if (settle_member_cpu(member, cpu, false, NULL))
			schedule_delayed_work(&settle_later, RETRY_JIFFIES);
		cond_resched();
	}
}

static void begin_follow_gap(struct zibs_seat *seat, u64 arrived_ns)
{
	seat->away_cause = ZIBS_GAP_FOLLOW;
	seat->away_ns = arrived_ns;
}

/* Stops sparing the CPUs that the target has come to, with a gap from its arrival. */
static bool note_arrivals(struct zibs_member *member)
{
	bool any = false;
	unsigned int cpu;
	int kind;

	for_each_cpu(cpu, member->spared) {
		struct zibs_member_cpu *place = &member->by_cpu[cpu];
		u64 arrived_ns = READ_ONCE(place->arrived_ns);

		if (!arrived_ns)
			continue;
		any = true;
		cpumask_clear_cpu(cpu, member->spared);
		cpumask_clear_cpu(cpu, member->watched);
		for_each_unit_kind(kind)
			begin_follow_gap(&place->seats[kind], member->uses[kind] ? arrived_ns : 0);
	}
	return any;
}

/* Arming many CPUs takes a while, in which the target may have come to one ahead of its turn. */
static void stop_watching_armed(struct zibs_member *member)
{
	unsigned int cpu;
	int kind;

	for_each_cpu(cpu, member->watched) {
		struct zibs_member_cpu *place = &member->by_cpu[cpu];
		u64 arrived_ns = READ_ONCE(place->arrived_ns);

		if (cpumask_test_cpu(cpu, member->spared))
			continue;
		cpumask_clear_cpu(cpu, member->watched);
		for_each_unit_kind(kind) {
			struct zibs_seat *seat = &place->seats[kind];

			if (!seat->linked || !arrived_ns || arrived_ns >= seat->link.linked_ns)
				continue;
			begin_follow_gap(seat, arrived_ns);
			end_gap_at(seat, cpu, kind, seat->link.linked_ns);
		}
	}
}

static void settle_in_background(struct work_struct *work)
{
	struct zibs_member *member;
	unsigned int cpu;

	zibs_machine_lock();
	list_for_each_entry(member, &members, node) {
		if (note_arrivals(member))
			zibs_target_clear_reachable(&member->subscriber.target, member->spared);
		cond_resched();
	}
	for_each_possible_cpu(cpu)
		zibs_roster_settle(cpu);
	list_for_each_entry(member, &members, node)
		stop_watching_armed(member);
	zibs_machine_unlock();
}

/* The kernel tells modules nothing when the level is raised. */
static void poll_lockdown(struct work_struct *work)
{
	struct zibs_member *member;
	unsigned int cpu;

	zibs_machine_lock();
	list_for_each_entry(member, &members, node) {
		if (member->forbidden || !zibs_lockdown_forbids(&member->subscriber))
			continue;
		member->forbidden = true;
		for_each_cpu(cpu, zibs_machine_cpus())
			settle_member_cpu(member, cpu, false, NULL);
	}
	if (!list_empty(&members))
		schedule_delayed_work(&lockdown_poll, LOCKDOWN_POLL_JIFFIES);
	zibs_machine_unlock();
}

static void request_settling(void)
{
	schedule_work(&settle_now);
}

static void on_arrival_irq(struct irq_work *work)
{
	request_settling();
}

static struct irq_work arrival_irq;

static void on_arrival(struct zibs_target *target, unsigned int cpu, u64 since_ns)
{
	struct zibs_member *member = container_of(target, struct zibs_member, subscriber.target);

	if (READ_ONCE(member->by_cpu[cpu].arrived_ns))
		return;
	WRITE_ONCE(member->by_cpu[cpu].arrived_ns, since_ns);
	/* Nothing can be woken while the run queue is locked. */
	irq_work_queue(&arrival_irq);
}

static void choose_spared_cpus(struct zibs_member *member)
{
	struct zibs_target *target = &member->subscriber.target;
	unsigned int cpu;

	for_each_cpu(cpu, member->cpus)
		WRITE_ONCE(member->by_cpu[cpu].arrived_ns, 0);
	cpumask_copy(member->spared, member->cpus);
	zibs_target_clear_reachable(target, member->spared);
	if (cpumask_empty(member->spared))
		return;
	cpumask_copy(member->watched, member->spared);
	zibs_target_watch(target, member->watched, on_arrival);
	/* It may have moved before the watch began. */
	zibs_target_clear_reachable(target, member->spared);
	cpumask_and(member->watched, member->watched, member->spared);
}

static void leave_locked(struct zibs_member *member, bool log_gaps)
{
	unsigned int cpu;
	int kind;

	note_arrivals(member);
	cpumask_clear(member->spared);
	cpumask_clear(member->watched);
	for_each_cpu(cpu, member->cpus) {
		for_each_unit_kind(kind) {
			struct zibs_seat *seat = &member->by_cpu[cpu].seats[kind];

			unlink_seat(seat, cpu, kind);
			if (log_gaps)
				end_gap(seat, cpu, kind);
			seat->away_ns = 0;
			seat->retry_jiffies = 0;
		}
	}
	list_del(&member->node);
}

/* All of its units or none. */
int zibs_roster_join(struct zibs_member *member, bool force, struct netlink_ext_ack *extack)
{
	unsigned int cpu;
	int err = 0;

	choose_spared_cpus(member);
	zibs_sync_vmalloc();
	zibs_machine_lock();
	list_add_tail(&member->node, &members);
	member->forbidden = false;
	schedule_delayed_work(&lockdown_poll, LOCKDOWN_POLL_JIFFIES);
	note_arrivals(member);
	for_each_cpu(cpu, member->cpus) {
		err = settle_member_cpu(member, cpu, force, extack);
		if (err) {
			leave_locked(member, false);
			break;
		}
	}
	zibs_machine_unlock();
	return err;
}

void zibs_roster_leave(struct zibs_member *member)
{
	zibs_machine_lock();
	leave_locked(member, true);
	zibs_machine_unlock();
}

void zibs_roster_find_holder(enum zibs_unit_kind kind, const struct cpumask *cpus,
			     struct zibs_holder_info *info)
{
	const struct zibs_subscriber *subscriber = NULL;
	unsigned int cpu;

	*info = (struct zibs_holder_info){ .holder = ZIBS_HOLDER_NONE };
	zibs_machine_lock();
	for_each_cpu_and(cpu, cpus, zibs_machine_cpus()) {
		info->holder = zibs_claim_holder(cpu, kind, &subscriber);
		info->cpu = cpu;
		if (info->holder != ZIBS_HOLDER_NONE)
			break;
	}
	if (subscriber) {
		info->pid = pid_vnr(subscriber->owner);
		strscpy(info->comm, subscriber->owner_comm, sizeof(info->comm));
	}
	zibs_machine_unlock();
}

void __init zibs_roster_init(void)
{
	zibs_init_hard_irq_work(&arrival_irq, on_arrival_irq);
	zibs_units_init(request_settling);
}

void zibs_roster_exit(void)
{
	zibs_units_exit();
	irq_work_sync(&arrival_irq);
	cancel_work_sync(&settle_now);
	cancel_delayed_work_sync(&settle_later);
	cancel_delayed_work_sync(&lockdown_poll);
}
