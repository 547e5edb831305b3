// SPDX-License-Identifier: GPL-2.0
#include <linux/random.h>

#include "lap.h"
#include "stall.h"
#include "watch.h"

#define WATCH_INTERVAL_NS (50 * NSEC_PER_MSEC)
#define CLOSE_WATCH_INTERVAL_NS (ZIBS_SAMPLE_AGE_MAX_NS / 2)
#define CLOSE_WATCH_NS (120 * NSEC_PER_MSEC)
#define TIMER_MODE HRTIMER_MODE_ABS_PINNED_HARD
/* So many foreign writes in a second come from a tool that uses the MSRs itself. */
#define OVERWRITES_TO_YIELD 10

static void (*report_yield)(void) __ro_after_init;

/*
 * Another handler has claimed an NMI. AMD's core counter driver then claims every NMI for 100 ms,
 * which would put all our older samples in doubt. Frequent looks keep them known to be young.
 */
void zibs_cpu_watch_closely(struct zibs_cpu *cpu, u64 now_ns)
{
	if (now_ns >= cpu->close_watch_until_ns)
		irq_work_queue(&cpu->watch_now);
	WRITE_ONCE(cpu->close_watch_until_ns, now_ns + CLOSE_WATCH_NS);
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
	length = zibs_lap_review(unit, now_ns);
	if (!length)
		return;
	zibs_unit_hold(unit, now_ns);
	zibs_lap_plan_steered(unit, length, now_ns);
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
		zibs_unit_disarm(unit, ZIBS_LOSS_FOREIGN, now_ns);
	for_each_link(link, unit)
		zibs_unit_log_pause(unit, link, now_ns);
	if (unit->pause_cause != ZIBS_GAP_THROTTLE)
		zibs_lap_plan(unit);
	WRITE_ONCE(unit->paused_ns, 0);
}

/* Looks after both units, and sets the timer for the next time. */
void zibs_cpu_watch(struct zibs_cpu *cpu)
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
		/* This finds a stall first, which steering would take for slow code. */
		zibs_unit_run_task(unit, current);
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
		zibs_unit_run_if_wanted(unit, ktime_get_mono_fast_ns());
	}
	now_ns = ktime_get_mono_fast_ns();
	if (now_ns < READ_ONCE(cpu->close_watch_until_ns))
		next_ns = min(next_ns, now_ns + CLOSE_WATCH_INTERVAL_NS);
	hrtimer_start(&cpu->timer, ns_to_ktime(next_ns), TIMER_MODE);
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	zibs_cpu_watch(container_of(timer, struct zibs_cpu, timer));
	return HRTIMER_NORESTART;
}

static void on_irq_work(struct irq_work *work)
{
	zibs_cpu_watch(container_of(work, struct zibs_cpu, watch_now));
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
		zibs_init_hard_irq_work(&cpu->watch_now, on_irq_work);
		hrtimer_setup(&cpu->timer, on_timer, CLOCK_MONOTONIC, TIMER_MODE);
	}
}

void zibs_units_exit(void)
{
	unsigned int number;

	for_each_possible_cpu(number) {
		irq_work_sync(&per_cpu(zibs_cpus, number).watch_now);
		hrtimer_cancel(&per_cpu(zibs_cpus, number).timer);
	}
}
