// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/random.h>

#include "unit.h"

#define WATCH_INTERVAL_NS (50 * NSEC_PER_MSEC)
#define TIMER_MODE HRTIMER_MODE_ABS_PINNED_HARD
/* So many foreign writes in a second come from a tool that uses the MSRs itself. */
#define OVERWRITES_TO_YIELD 10
#define MAX_OWED_NMIS 4
/* The range from which hardware restarts the Op count after a flushed or filtered op. */
#define RANDOM_START_RANGE 128

DEFINE_PER_CPU(struct zibs_cpu, zibs_cpus);

static void (*report_yield)(void) __ro_after_init;

static u32 next_random(struct zibs_cpu *cpu)
{
	cpu->random = cpu->random * 1664525 + 1013904223;
	return cpu->random >> 16;
}

/* The unit must be stopped: before Zen 3, Fetch loads its count only as the enable bit rises. */
void zibs_unit_arm(struct zibs_unit *unit, u64 now_ns)
{
	u32 max_count = unit->period, start = 0;

	/* Raising the end by the mean start keeps the mean interval at the period. */
	if (unit->settings.random_start) {
		start = next_random(this_cpu_ptr(&zibs_cpus)) % RANDOM_START_RANGE;
		max_count = min(max_count + RANDOM_START_RANGE / 2, unit->spec->max_period);
	}
	unit->armed_ctl = unit->settings.ctl | (max_count / ZIBS_PERIOD_STEP & ZIBS_CTL_MAX_LO) |
			  (max_count & ZIBS_OP_CTL_MAX_HI);
	unit->sound_ns = now_ns;
	unit->paused_ns = 0;
	barrier();
	WRITE_ONCE(unit->running, true);
	zibs_msr_write(unit->spec->ctl_msr, unit->armed_ctl | FIELD_PREP(ZIBS_OP_CTL_COUNT, start));
	if (zibs_has_cap(ZIBS_CAP_CTL2))
		zibs_msr_write(unit->spec->ctl2_msr, unit->settings.ctl2);
}

/* The unit must be stopped. The timer will log the gap and arm it again. */
void zibs_unit_pause(struct zibs_unit *unit, enum zibs_gap_cause cause, u64 since_ns)
{
	WRITE_ONCE(unit->running, false);
	unit->pause_cause = cause;
	unit->paused_ns = since_ns;
	if (in_nmi())
		irq_work_queue(this_cpu_ptr(&zibs_cpus.paused));
}

void zibs_unit_lose(struct zibs_unit *unit, enum zibs_loss_cause cause)
{
	struct zibs_link *link;

	for_each_link(link, unit)
		zibs_total_add(&link->totals->lost[cause], 1);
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
 * Stops the unit from outside the NMI. A sample that it holds is lost to @cause, as `current` no
 * longer says whose it is.
 */
static void disarm(struct zibs_unit *unit, enum zibs_loss_cause cause)
{
	u32 taken;
	u64 ctl;

	/* From here an NMI takes what it finds, but does not arm. */
	WRITE_ONCE(unit->running, false);
	zibs_cpu_expect_nmi(this_cpu_ptr(&zibs_cpus), ktime_get_mono_fast_ns());
	if (zibs_has_cap(ZIBS_CAP_CTL2))
		zibs_msr_write(unit->spec->ctl2_msr, ZIBS_CTL2_DISABLE);
	taken = READ_ONCE(unit->taken);
	ctl = zibs_msr_read(unit->spec->ctl_msr);
	/* Without CTL2, a sample latched just here is erased unseen. Its NMI is expected. */
	zibs_msr_write(unit->spec->ctl_msr, 0);
	if ((ctl & unit->spec->valid) && READ_ONCE(unit->taken) == taken)
		zibs_unit_lose(unit, cause);
}

/*
 * Without CTL2 a unit can latch between our first handler and perf's, which would take the sample.
 * Stopped, the placeholder keeps its place while that handler looks away, until perf reschedules
 * it. With CTL2 nothing latches there, and perf's handler goes by the hardware anyway.
 */
static void park_placeholder(struct zibs_unit *unit)
{
	struct perf_event *event = unit->placeholder;

	if (event && event->state == PERF_EVENT_STATE_ACTIVE && !zibs_has_cap(ZIBS_CAP_CTL2))
		event->pmu->stop(event, PERF_EF_UPDATE);
}

static void log_pause(const struct zibs_unit *unit, struct zibs_link *link, u64 now_ns)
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

/* A unit that was stopped by another, or whose NMI went missing, never tells. */
static void inspect(struct zibs_unit *unit, u64 now_ns)
{
	u32 taken = READ_ONCE(unit->taken);
	bool foreign;
	u64 ctl;

	if (!READ_ONCE(unit->running))
		return;
	ctl = zibs_msr_read(unit->spec->ctl_msr);
	foreign = overwritten(unit, ctl);
	if (ctl & unit->spec->valid) {
		udelay(ZIBS_NMI_FLIGHT_NS / NSEC_PER_USEC);
	} else if (!foreign) {
		unit->sound_ns = now_ns;
		return;
	}
	if (READ_ONCE(unit->taken) != taken)
		return;
	disarm(unit, foreign ? ZIBS_LOSS_FOREIGN : ZIBS_LOSS_STALL);
	zibs_unit_pause(unit, foreign ? ZIBS_GAP_FOREIGN : ZIBS_GAP_STALL, unit->sound_ns);
}

static bool overwritten_too_often(struct zibs_unit *unit, u64 now_ns)
{
	if (now_ns - unit->first_overwrite_ns > NSEC_PER_SEC) {
		unit->first_overwrite_ns = now_ns;
		unit->overwrites = 0;
	}
	return ++unit->overwrites >= OVERWRITES_TO_YIELD;
}

static void resume(struct zibs_unit *unit, u64 now_ns)
{
	struct zibs_link *link;

	if (unit->pause_cause == ZIBS_GAP_FOREIGN && overwritten_too_often(unit, now_ns)) {
		WRITE_ONCE(unit->yielded, true);
		report_yield();
		return;
	}
	/* perf restarts the placeholder when it reschedules, during a pause too. */
	if (zibs_msr_read(unit->spec->ctl_msr))
		disarm(unit, ZIBS_LOSS_FOREIGN);
	park_placeholder(unit);
	for_each_link(link, unit)
		log_pause(unit, link, now_ns);
	zibs_unit_arm(unit, now_ns);
}

/* Looks after both units, and sets the timer for the next time. */
static void watch(struct zibs_cpu *cpu)
{
	u64 now_ns = ktime_get_mono_fast_ns(), next_ns = now_ns + WATCH_INTERVAL_NS;
	int kind;

	if (!zibs_cpu_claimed(cpu))
		return;
	for_each_unit_kind(kind) {
		struct zibs_unit *unit = &cpu->units[kind];
		u64 resume_ns;

		inspect(unit, now_ns);
		if (!unit->claimed || READ_ONCE(unit->running) || unit->yielded)
			continue;
		resume_ns = READ_ONCE(cpu->resume_ns);
		if (unit->pause_cause == ZIBS_GAP_THROTTLE && now_ns < resume_ns)
			next_ns = min(next_ns, resume_ns);
		else
			resume(unit, ktime_get_mono_fast_ns());
	}
	hrtimer_start(&cpu->timer, ns_to_ktime(next_ns), TIMER_MODE);
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	watch(container_of(timer, struct zibs_cpu, timer));
	return HRTIMER_NORESTART;
}

static void on_pause(struct irq_work *work)
{
	watch(container_of(work, struct zibs_cpu, paused));
}

/* The most careful session on a CPU sets its budget. */
static void update_budget(struct zibs_cpu *cpu)
{
	u32 budget = ZIBS_BUDGET_MAX;
	struct zibs_link *link;
	int kind;

	for_each_unit_kind(kind) {
		for_each_link(link, &cpu->units[kind])
			budget = min(budget, link->subscriber->budget);
	}
	WRITE_ONCE(cpu->debt_per_ns_x16, 16 * 1000 / budget);
}

bool zibs_unit_in_use(const struct zibs_unit *unit)
{
	if (zibs_has_cap(ZIBS_CAP_CTL2) &&
	    (zibs_msr_read(unit->spec->ctl2_msr) & ZIBS_CTL2_DISABLE))
		return false;
	return zibs_msr_read(unit->spec->ctl_msr) & unit->spec->enable;
}

static void start(struct zibs_unit *unit, struct zibs_link *link, u64 now_ns)
{
	struct zibs_cpu *cpu = this_cpu_ptr(&zibs_cpus);

	if (!zibs_cpu_claimed(cpu))
		cpu->debt_free_ns = 0;
	unit->settings = link->subscriber->settings[unit->kind];
	unit->period = unit->settings.period;
	unit->sampled_ns = now_ns;
	unit->overwrites = 0;
	unit->yielded = false;
	unit->paused_ns = 0;
	unit->armed_ctl = 0;
	barrier();
	WRITE_ONCE(unit->claimed, true);
	disarm(unit, ZIBS_LOSS_START_STOP);
	/* Until just now, perf has run the placeholder at the longest period there is. */
	zibs_total_add(&link->totals->lost[ZIBS_LOSS_START_STOP],
		       zibs_unit_placeholder_count(unit) / unit->spec->max_period);
	park_placeholder(unit);
	zibs_unit_arm(unit, now_ns);
	watch(cpu);
}

static void stop(struct zibs_unit *unit)
{
	struct zibs_cpu *cpu = this_cpu_ptr(&zibs_cpus);

	disarm(unit, ZIBS_LOSS_START_STOP);
	/* Before CTL2 is restored, or the first NMI handler could disable the unit again. */
	WRITE_ONCE(unit->claimed, false);
	if (zibs_has_cap(ZIBS_CAP_CTL2))
		zibs_msr_write(unit->spec->ctl2_msr, unit->found_ctl2);
	if (!zibs_cpu_claimed(cpu))
		hrtimer_try_to_cancel(&cpu->timer);
}

/* The first link starts the unit. Later ones must have equal settings. */
void zibs_unit_link(struct zibs_unit *unit, struct zibs_link *link)
{
	lockdep_assert_irqs_disabled();
	link->linked_ns = ktime_get_mono_fast_ns();
	list_add_tail_rcu(&link->node, &unit->links);
	update_budget(this_cpu_ptr(&zibs_cpus));
	if (!unit->claimed)
		start(unit, link, link->linked_ns);
}

void zibs_unit_unlink(struct zibs_unit *unit, struct zibs_link *link)
{
	lockdep_assert_irqs_disabled();
	if (list_is_singular(&unit->links))
		stop(unit);
	list_del_rcu(&link->node);
	barrier();
	log_pause(unit, link, ktime_get_mono_fast_ns());
	update_budget(this_cpu_ptr(&zibs_cpus));
}

void __init zibs_units_init(void (*on_yield)(void))
{
	unsigned int number;
	int kind;

	report_yield = on_yield;
	for_each_possible_cpu(number) {
		struct zibs_cpu *cpu = per_cpu_ptr(&zibs_cpus, number);

		for_each_unit_kind(kind) {
			cpu->units[kind].kind = kind;
			cpu->units[kind].spec = &zibs_unit_specs[kind];
			INIT_LIST_HEAD(&cpu->units[kind].links);
		}
		cpu->random = get_random_u32();
		zibs_init_hard_irq_work(&cpu->paused, on_pause);
		hrtimer_setup(&cpu->timer, on_timer, CLOCK_MONOTONIC, TIMER_MODE);
	}
}

void zibs_units_exit(void)
{
	unsigned int number;

	for_each_possible_cpu(number) {
		irq_work_sync(&per_cpu(zibs_cpus, number).paused);
		hrtimer_cancel(&per_cpu(zibs_cpus, number).timer);
	}
}
