// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>

#include "lap.h"
#include "stall.h"
#include "unit.h"

#define MAX_OWED_NMIS 4
/* Enough reads of the control register to carry any count that is near its end past it. */
#define READS_TO_END 32

DEFINE_PER_CPU(struct zibs_cpu, zibs_cpus);

static u32 count_of(const struct zibs_unit *unit, u64 ctl)
{
	return (ctl & unit->spec->count) >> unit->spec->count_shift;
}

/* The unit must be stopped: before Zen 3, Fetch loads its count only as the enable bit rises. */
void zibs_unit_arm(struct zibs_unit *unit, u64 now_ns)
{
	const struct zibs_unit_spec *spec = unit->spec;

	unit->sound_ns = now_ns;
	barrier();
	WRITE_ONCE(unit->running, true);
	zibs_msr_write(spec->ctl_msr,
		       unit->armed_ctl | ((u64)unit->count << spec->count_shift & spec->count));
	if (zibs_has_cap(ZIBS_CAP_CTL2))
		zibs_msr_write(spec->ctl2_msr, unit->settings.ctl2);
}

/* The unit must be stopped. The timer will log the gap and let it run again. */
void zibs_unit_pause(struct zibs_unit *unit, enum zibs_gap_cause cause, u64 since_ns)
{
	WRITE_ONCE(unit->running, false);
	unit->pause_cause = cause;
	unit->paused_ns = since_ns;
	unit->stopped_ns = since_ns;
	irq_work_queue(this_cpu_ptr(&zibs_cpus.watch_now));
}

void zibs_unit_lose(struct zibs_unit *unit, enum zibs_loss_cause cause)
{
	struct zibs_link *link;

	for_each_link(link, unit) {
		/* The unit has just been seen empty, so this is a sample of the code that stops it.
		 */
		if (cause == ZIBS_LOSS_START_STOP && READ_ONCE(unit->holding))
			zibs_total_add(&link->totals->filtered, 1);
		else
			zibs_total_add(&link->totals->lost[cause], 1);
	}
}

/* A sample was taken, or may be erased, ahead of its own NMI, which will then find nothing. */
void zibs_cpu_expect_nmi(struct zibs_cpu *cpu, u64 now_ns)
{
	u32 owed = now_ns < cpu->owed_until_ns ? cpu->owed_nmis : 0;

	WRITE_ONCE(cpu->owed_until_ns, now_ns + ZIBS_NMI_OWED_NS);
	WRITE_ONCE(cpu->owed_nmis, min(owed + 1, MAX_OWED_NMIS + 0U));
	WRITE_ONCE(cpu->last_activity_ns, now_ns);
}

/*
 * Stops the unit from outside the NMI. A sample that it holds is lost to @cause.
 *
 * Return: the count that it had reached, or 0 if its lap was over.
 */
static u32 stop_counter(struct zibs_unit *unit, enum zibs_loss_cause cause)
{
	u32 taken;
	u64 ctl;

	/* From here an NMI takes what it finds, but does not arm. */
	WRITE_ONCE(unit->running, false);
	if (zibs_has_cap(ZIBS_CAP_CTL2))
		zibs_msr_write(unit->spec->ctl2_msr, ZIBS_CTL2_DISABLE);
	taken = READ_ONCE(unit->taken);
	ctl = zibs_msr_read(unit->spec->ctl_msr);
	/* Without CTL2, a sample latched just here is erased unseen, and its NMI finds nothing. */
	zibs_msr_write(unit->spec->ctl_msr, 0);
	if (READ_ONCE(unit->taken) != taken)
		return 0;
	if (!(ctl & unit->spec->valid))
		return count_of(unit, ctl);
	zibs_unit_lose(unit, cause);
	return 0;
}

void zibs_unit_disarm(struct zibs_unit *unit, enum zibs_loss_cause cause, u64 now_ns)
{
	zibs_cpu_expect_nmi(this_cpu_ptr(&zibs_cpus), now_ns);
	stop_counter(unit, cause);
}

void zibs_unit_log_pause(const struct zibs_unit *unit, struct zibs_link *link, u64 now_ns)
{
	if (unit->paused_ns)
		zibs_ring_log_gap(link->ring, unit->kind, unit->pause_cause,
				  max(unit->paused_ns, link->linked_ns), now_ns);
}

static bool overwritten(const struct zibs_unit *unit, u64 ctl)
{
	return (ctl & unit->spec->control) != unit->armed_ctl ||
	       (zibs_has_cap(ZIBS_CAP_CTL2) &&
		zibs_msr_read(unit->spec->ctl2_msr) != unit->settings.ctl2);
}

static bool is_near_end(const struct zibs_unit *unit, u64 ctl)
{
	return !(ctl & unit->spec->valid) &&
	       count_of(unit, ctl) + unit->spec->near_end >= zibs_lap_end(unit);
}

/*
 * Lets the NMI take a sample that the unit holds, while `current` still says whose it is. A unit
 * that another driver has written to, or whose NMI went missing, never tells; it is paused here.
 *
 * @stopping also waits for a sample that is all but due, which stopping the unit could erase. That
 * takes it from the first few ops after the unit goes on, which are the module's own as well.
 */
static void inspect(struct zibs_unit *unit, bool stopping, u64 now_ns)
{
	u32 taken = READ_ONCE(unit->taken), msr = unit->spec->ctl_msr;
	bool foreign;
	u64 ctl;

	barrier();
	if (!READ_ONCE(unit->running))
		return;
	ctl = zibs_msr_read(msr);
	for (int reads = 0; stopping && reads < READS_TO_END && is_near_end(unit, ctl); reads++)
		ctl = zibs_msr_read(msr);
	foreign = overwritten(unit, ctl);
	if (!(ctl & unit->spec->valid) && !foreign) {
		unit->sound_ns = now_ns;
		return;
	}
	for (int us = 0; us < ZIBS_NMI_FLIGHT_NS / NSEC_PER_USEC; us++) {
		if (!(ctl & unit->spec->valid) || READ_ONCE(unit->taken) != taken)
			break;
		udelay(1);
	}
	if (READ_ONCE(unit->taken) != taken)
		return;
	if (!foreign)
		zibs_stall_note();
	zibs_unit_disarm(unit, foreign ? ZIBS_LOSS_FOREIGN : ZIBS_LOSS_STALL, now_ns);
	zibs_unit_pause(unit, foreign ? ZIBS_GAP_FOREIGN : ZIBS_GAP_STALL, unit->sound_ns);
}

/*
 * Stops the unit and keeps its count, or a task with short turns would never be sampled.
 *
 * Return: whether it was running and sound.
 */
bool zibs_unit_hold(struct zibs_unit *unit, u64 now_ns)
{
	u32 count;

	/* First, to keep the way from the last look at the count to the stop short. */
	zibs_cpu_expect_nmi(this_cpu_ptr(&zibs_cpus), now_ns);
	inspect(unit, true, now_ns);
	if (!READ_ONCE(unit->running))
		return false;
	WRITE_ONCE(unit->holding, true);
	count = stop_counter(unit, ZIBS_LOSS_START_STOP);
	WRITE_ONCE(unit->holding, false);
	/* A start beyond the end is undefined. */
	unit->count = min(count, zibs_lap_end(unit) - 1);
	unit->stopped_ns = now_ns;
	return true;
}

void zibs_unit_stop(struct zibs_unit *unit, u64 now_ns)
{
	/* Another driver may have armed a unit that was not running. */
	if (!zibs_unit_hold(unit, now_ns))
		stop_counter(unit, ZIBS_LOSS_START_STOP);
}

void zibs_unit_run_if_wanted(struct zibs_unit *unit, u64 now_ns)
{
	if (!unit->wanted || READ_ONCE(unit->running) || READ_ONCE(unit->paused_ns))
		return;
	unit->off_ns += now_ns - unit->stopped_ns;
	zibs_unit_arm(unit, now_ns);
}

static bool is_wanted(const struct zibs_unit *unit, struct task_struct *task)
{
	struct zibs_link *link;

	for_each_link(link, unit) {
		if (zibs_target_matches(&link->subscriber->target, task))
			return true;
	}
	return false;
}

/* From one task that is no target to another, this touches neither the hardware nor the clock. */
void zibs_unit_run_task(struct zibs_unit *unit, struct task_struct *task)
{
	bool wanted = is_wanted(unit, task);
	u64 now_ns;

	if (!wanted && !unit->wanted)
		return;
	now_ns = ktime_get_mono_fast_ns();
	if (wanted)
		inspect(unit, false, now_ns);
	else
		zibs_unit_hold(unit, now_ns);
	WRITE_ONCE(unit->wanted, wanted);
	zibs_unit_run_if_wanted(unit, now_ns);
}

void zibs_cpu_run_task(struct task_struct *task)
{
	struct zibs_cpu *cpu = this_cpu_ptr(&zibs_cpus);
	int kind;

	lockdep_assert_irqs_disabled();
	for_each_unit_kind(kind) {
		if (cpu->units[kind].claimed)
			zibs_unit_run_task(&cpu->units[kind], task);
	}
}

bool zibs_unit_in_use(const struct zibs_unit *unit)
{
	if (zibs_has_cap(ZIBS_CAP_CTL2) &&
	    (zibs_msr_read(unit->spec->ctl2_msr) & ZIBS_CTL2_DISABLE))
		return false;
	return zibs_msr_read(unit->spec->ctl_msr) & unit->spec->enable;
}
