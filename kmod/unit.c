// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/random.h>

#include "stall.h"
#include "unit.h"

#define WATCH_INTERVAL_NS (50 * NSEC_PER_MSEC)
#define CLOSE_WATCH_INTERVAL_NS (ZIBS_SAMPLE_AGE_MAX_NS / 2)
#define CLOSE_WATCH_NS (120 * NSEC_PER_MSEC)
#define TIMER_MODE HRTIMER_MODE_ABS_PINNED_HARD
/* So many foreign writes in a second come from a tool that uses the MSRs itself. */
#define OVERWRITES_TO_YIELD 10
#define MAX_OWED_NMIS 4
/* The range from which hardware restarts the Op count after a flushed or filtered op. */
#define RANDOM_START_RANGE 128
/* Enough reads of the control register to carry any count that is near its end past it. */
#define READS_TO_END 32

DEFINE_PER_CPU(struct zibs_cpu, zibs_cpus);

static void (*report_yield)(void) __ro_after_init;

static u32 random_below(u32 bound)
{
	struct zibs_cpu *cpu = this_cpu_ptr(&zibs_cpus);

	cpu->random = cpu->random * 1664525 + 1013904223;
	return reciprocal_scale(cpu->random, bound);
}

/* A clock that stands still while the unit does. */
static u64 running_time_ns(const struct zibs_unit *unit, u64 now_ns)
{
	return (READ_ONCE(unit->running) ? now_ns : unit->stopped_ns) - unit->off_ns;
}

static u32 count_of(const struct zibs_unit *unit, u64 ctl)
{
	return (ctl & unit->spec->count) >> unit->spec->count_shift;
}

/* The count at which the present lap ends. */
static u32 end_count(const struct zibs_unit *unit)
{
	return (unit->armed_ctl & ZIBS_CTL_MAX_LO) * ZIBS_PERIOD_STEP |
	       (unit->armed_ctl & ZIBS_OP_CTL_MAX_HI);
}

static void plan_lap(struct zibs_unit *unit)
{
	u32 end = unit->period.lap;

	unit->count = 0;
	/* Raising the end by the mean start keeps the mean interval at the period. */
	if (unit->settings.random_start) {
		unit->count = random_below(RANDOM_START_RANGE);
		end = min(end + RANDOM_START_RANGE / 2, unit->spec->max_period);
	}
	unit->armed_ctl = unit->settings.ctl | (end / ZIBS_PERIOD_STEP & ZIBS_CTL_MAX_LO) |
			  (end & ZIBS_OP_CTL_MAX_HI);
}

/* From a random point, so that every op has its fair chance at once; period.h says why. */
static void plan_steered_period(struct zibs_unit *unit, u32 length, u64 now_ns)
{
	zibs_period_set(&unit->period, length, running_time_ns(unit, now_ns));
	plan_lap(unit);
	unit->laps_left = random_below(unit->period.laps);
	unit->count = random_below(unit->period.lap);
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

void zibs_unit_plan_next_lap(struct zibs_unit *unit, u64 now_ns)
{
	u32 longer = 0;

	if (unlikely(unit->laps_left)) {
		unit->laps_left--;
	} else if (unit->period.interval_ns) {
		longer = zibs_period_after_sample(&unit->period, now_ns - unit->off_ns);
		unit->laps_left = unit->period.laps - 1;
	}
	if (unlikely(longer))
		plan_steered_period(unit, longer, now_ns);
	else
		plan_lap(unit);
}

/*
 * Another handler has claimed an NMI. AMD's core counter driver then claims every NMI for 100 ms,
 * which would put all our older samples in doubt. Frequent looks keep them known to be young.
 */
void zibs_cpu_watch_closely(struct zibs_cpu *cpu, u64 now_ns)
{
	if (now_ns >= cpu->close_watch_until_ns)
		irq_work_queue(&cpu->paused);
	WRITE_ONCE(cpu->close_watch_until_ns, now_ns + CLOSE_WATCH_NS);
}

/* The unit must be stopped. The timer will log the gap and let it run again. */
void zibs_unit_pause(struct zibs_unit *unit, enum zibs_gap_cause cause, u64 since_ns)
{
	WRITE_ONCE(unit->running, false);
	unit->pause_cause = cause;
	unit->paused_ns = since_ns;
	unit->stopped_ns = since_ns;
	irq_work_queue(this_cpu_ptr(&zibs_cpus.paused));
}

void zibs_unit_lose(struct zibs_unit *unit, enum zibs_loss_cause cause)
{
	struct zibs_link *link;

	for_each_link(link, unit) {
		/* hold() has just seen the unit empty, so this is a sample of hold() itself. */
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

static void disarm(struct zibs_unit *unit, enum zibs_loss_cause cause, u64 now_ns)
{
	zibs_cpu_expect_nmi(this_cpu_ptr(&zibs_cpus), now_ns);
	stop_counter(unit, cause);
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

static bool is_near_end(const struct zibs_unit *unit, u64 ctl)
{
	return !(ctl & unit->spec->valid) &&
	       count_of(unit, ctl) + unit->spec->near_end >= end_count(unit);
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
	disarm(unit, foreign ? ZIBS_LOSS_FOREIGN : ZIBS_LOSS_STALL, now_ns);
	zibs_unit_pause(unit, foreign ? ZIBS_GAP_FOREIGN : ZIBS_GAP_STALL, unit->sound_ns);
}

/* Stops the unit and keeps its count, or a task with short turns would never be sampled. */
static void hold(struct zibs_unit *unit, u64 now_ns)
{
	u32 count;

	/* First, to keep the way from the last look at the count to the stop short. */
	zibs_cpu_expect_nmi(this_cpu_ptr(&zibs_cpus), now_ns);
	inspect(unit, true, now_ns);
	if (!READ_ONCE(unit->running))
		return;
	WRITE_ONCE(unit->holding, true);
	count = stop_counter(unit, ZIBS_LOSS_START_STOP);
	WRITE_ONCE(unit->holding, false);
	/* A start beyond the end is undefined. */
	unit->count = min(count, end_count(unit) - 1);
	unit->stopped_ns = now_ns;
}

static void run_if_wanted(struct zibs_unit *unit, u64 now_ns)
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
static void run_task(struct zibs_unit *unit, struct task_struct *task)
{
	bool wanted = is_wanted(unit, task);
	u64 now_ns;

	if (!wanted && !unit->wanted)
		return;
	now_ns = ktime_get_mono_fast_ns();
	if (wanted)
		inspect(unit, false, now_ns);
	else
		hold(unit, now_ns);
	WRITE_ONCE(unit->wanted, wanted);
	run_if_wanted(unit, now_ns);
}

void zibs_cpu_run_task(struct task_struct *task)
{
	struct zibs_cpu *cpu = this_cpu_ptr(&zibs_cpus);
	int kind;

	lockdep_assert_irqs_disabled();
	for_each_unit_kind(kind) {
		if (cpu->units[kind].claimed)
			run_task(&cpu->units[kind], task);
	}
}

/* A rate that the budget cannot pay for is lowered, which leaves no gaps as pausing would. */
static void steer(struct zibs_cpu *cpu, struct zibs_unit *unit, u64 now_ns)
{
	u64 units = cpu->units[ZIBS_UNIT_OP].claimed + cpu->units[ZIBS_UNIT_FETCH].claimed;
	u32 length;

	if (!unit->settings.interval_ns)
		return;
	WRITE_ONCE(unit->period.interval_ns, max_t(u64, unit->settings.interval_ns,
						   units * zibs_budget_interval_ns(&cpu->budget)));
	length = zibs_period_review(&unit->period, running_time_ns(unit, now_ns));
	if (!length)
		return;
	hold(unit, now_ns);
	plan_steered_period(unit, length, now_ns);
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
	/* Another driver may have armed it meanwhile. */
	if (zibs_msr_read(unit->spec->ctl_msr))
		disarm(unit, ZIBS_LOSS_FOREIGN, now_ns);
	for_each_link(link, unit)
		log_pause(unit, link, now_ns);
	if (unit->pause_cause != ZIBS_GAP_THROTTLE)
		plan_lap(unit);
	WRITE_ONCE(unit->paused_ns, 0);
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

		if (!unit->claimed || unit->yielded)
			continue;
		run_task(unit, current);
		steer(cpu, unit, ktime_get_mono_fast_ns());
		/* An NMI can pause the unit at any point here, but then it queues another visit. */
		if (READ_ONCE(unit->paused_ns)) {
			barrier();
			resume_ns = READ_ONCE(cpu->budget.resume_ns);
			now_ns = ktime_get_mono_fast_ns();
			if (unit->pause_cause == ZIBS_GAP_THROTTLE && now_ns < resume_ns)
				next_ns = min(next_ns, resume_ns);
			else
				resume(unit, now_ns);
		}
		run_if_wanted(unit, ktime_get_mono_fast_ns());
	}
	now_ns = ktime_get_mono_fast_ns();
	if (now_ns < READ_ONCE(cpu->close_watch_until_ns))
		next_ns = min(next_ns, now_ns + CLOSE_WATCH_INTERVAL_NS);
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
	zibs_budget_set(&cpu->budget, budget);
}

bool zibs_unit_in_use(const struct zibs_unit *unit)
{
	if (zibs_has_cap(ZIBS_CAP_CTL2) &&
	    (zibs_msr_read(unit->spec->ctl2_msr) & ZIBS_CTL2_DISABLE))
		return false;
	return zibs_msr_read(unit->spec->ctl_msr) & unit->spec->enable;
}

static void start(struct zibs_unit *unit, const struct zibs_settings *settings, u64 now_ns)
{
	struct zibs_cpu *cpu = this_cpu_ptr(&zibs_cpus);

	if (!zibs_cpu_claimed(cpu))
		zibs_budget_reopen(&cpu->budget, now_ns);
	unit->settings = *settings;
	unit->period = (struct zibs_period){
		.least = settings->spaced_period,
		.longest_lap = unit->spec->max_period,
		.interval_ns = settings->interval_ns,
	};
	unit->stopped_ns = now_ns;
	unit->off_ns = now_ns;
	if (settings->interval_ns) {
		plan_steered_period(unit, zibs_period_clamp(&unit->period, settings->period),
				    now_ns);
	} else {
		zibs_period_set(&unit->period, settings->period, 0);
		unit->laps_left = 0;
		plan_lap(unit);
	}
	unit->overwrites = 0;
	unit->yielded = false;
	unit->wanted = false;
	unit->paused_ns = 0;
	barrier();
	WRITE_ONCE(unit->claimed, true);
	disarm(unit, ZIBS_LOSS_START_STOP, now_ns);
	watch(cpu);
}

static void stop(struct zibs_unit *unit, u64 now_ns)
{
	struct zibs_cpu *cpu = this_cpu_ptr(&zibs_cpus);

	inspect(unit, true, now_ns);
	disarm(unit, ZIBS_LOSS_START_STOP, now_ns);
	WRITE_ONCE(unit->claimed, false);
	if (!zibs_cpu_claimed(cpu))
		hrtimer_try_to_cancel(&cpu->timer);
}

/* The first link starts the unit. Later ones must have equal settings. */
void zibs_unit_link(struct zibs_unit *unit, struct zibs_link *link)
{
	lockdep_assert_irqs_disabled();
	link->linked_ns = ktime_get_mono_fast_ns();
	list_add_tail_rcu(&link->node, &unit->links);
	unit->link_count++;
	update_budget(this_cpu_ptr(&zibs_cpus));
	if (unit->claimed)
		run_task(unit, current);
	else
		start(unit, &link->subscriber->settings[unit->kind], link->linked_ns);
}

/* The last link stops the unit, and leaves it disabled through CTL2. */
void zibs_unit_unlink(struct zibs_unit *unit, struct zibs_link *link)
{
	lockdep_assert_irqs_disabled();
	if (!--unit->link_count)
		stop(unit, ktime_get_mono_fast_ns());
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
