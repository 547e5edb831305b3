// SPDX-License-Identifier: GPL-2.0
#include "lap.h"

/* The range from which hardware restarts the Op count after a flushed or filtered op. */
#define RANDOM_START_RANGE 128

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

/* The count at which the present lap ends. */
u32 zibs_lap_end(const struct zibs_unit *unit)
{
	return (unit->armed_ctl & ZIBS_CTL_MAX_LO) * ZIBS_PERIOD_STEP |
	       (unit->armed_ctl & ZIBS_OP_CTL_MAX_HI);
}

void zibs_lap_plan(struct zibs_unit *unit)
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
void zibs_lap_plan_steered(struct zibs_unit *unit, u32 length, u64 now_ns)
{
	zibs_period_set(&unit->period, length, running_time_ns(unit, now_ns));
	zibs_lap_plan(unit);
	unit->laps_left = random_below(unit->period.laps);
	unit->count = random_below(unit->period.lap);
}

void zibs_lap_plan_next(struct zibs_unit *unit, u64 now_ns)
{
	u32 longer = 0;

	if (unlikely(unit->laps_left)) {
		unit->laps_left--;
	} else if (unit->period.interval_ns) {
		longer = zibs_period_after_sample(&unit->period, now_ns - unit->off_ns);
		unit->laps_left = unit->period.laps - 1;
	}
	if (unlikely(longer))
		zibs_lap_plan_steered(unit, longer, now_ns);
	else
		zibs_lap_plan(unit);
}

/* The unit has just been given its settings. */
void zibs_lap_plan_first(struct zibs_unit *unit, u64 now_ns)
{
	const struct zibs_settings *settings = &unit->settings;

	unit->period = (struct zibs_period){
		.least = zibs_settings_spaced_period(unit->kind, settings),
		.longest_lap = unit->spec->max_period,
		.interval_ns = settings->interval_ns,
	};
	if (settings->interval_ns) {
		zibs_lap_plan_steered(unit, zibs_period_clamp(&unit->period, settings->period),
				      now_ns);
	} else {
		zibs_period_set(&unit->period, settings->period, 0);
		unit->laps_left = 0;
		zibs_lap_plan(unit);
	}
}

u32 zibs_lap_review(struct zibs_unit *unit, u64 now_ns)
{
	return zibs_period_review(&unit->period, running_time_ns(unit, now_ns));
}
