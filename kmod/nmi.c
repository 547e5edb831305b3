// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel runs every handler on every NMI, and perf's can take any valid sample while our
 * placeholder is scheduled. So two handlers bracket it: the first takes the samples and leaves the
 * units stopped, the last arms them again.
 */
#include <linux/delay.h>
#include <asm/nmi.h>
#include <asm/tsc.h>

#include "capture.h"
#include "nmi.h"
#include "unit.h"

/* Charged on top of the handlers' time, for the entry and exit that they cannot time. */
#define ENTRY_COST_NS NSEC_PER_USEC
/* Anything longer is an SMI or the like, not the sample's doing. */
#define MAX_COST_NS NSEC_PER_MSEC
/* A respite shorter than so many times the handlers' time may be nothing but exit and entry. */
#define CROWDED 8
#define CROWDED_IN_PLACE 32
#define BURST_NS (40 * NSEC_PER_MSEC)
#define THROTTLE_NS (20 * NSEC_PER_MSEC)
#define MIN_STEERED_PERIOD 4096U
#define ERRATUM_NMIS_PER_WINDOW 64
#define ERRATUM_WINDOW_NS (10 * NSEC_PER_MSEC)

static u64 ns_per_tsc_x64k __ro_after_init;

static bool take_sample(struct zibs_unit *unit, struct pt_regs *regs, u64 now_ns)
{
	const struct zibs_unit_spec *spec = unit->spec;
	bool overwritten;
	u64 ctl;

	/* Newer kernels' perf handler warns of a unit that is not disabled and has no event. */
	if (zibs_has_cap(ZIBS_CAP_CTL2))
		zibs_msr_write(spec->ctl2_msr, ZIBS_CTL2_DISABLE);
	unit->placeholder_count = zibs_unit_placeholder_count(unit);
	ctl = zibs_msr_read(spec->ctl_msr);
	overwritten = unit->running && (ctl & spec->control) != unit->armed_ctl;
	if (!(ctl & spec->valid)) {
		/* Another's write may have erased the sample that raised this NMI. */
		if (overwritten)
			this_cpu_write(zibs_cpus.last_activity_ns, now_ns);
		return false;
	}
	if (unlikely(!unit->running)) {
		zibs_unit_lose(unit, unit->paused_ns ? ZIBS_LOSS_FOREIGN : ZIBS_LOSS_START_STOP);
	} else if (unlikely(overwritten)) {
		zibs_unit_lose(unit, ZIBS_LOSS_FOREIGN);
		zibs_unit_pause(unit, ZIBS_GAP_FOREIGN, unit->sound_ns);
	} else {
		zibs_capture(unit, ctl, regs, now_ns);
		unit->served = true;
	}
	zibs_msr_write(spec->ctl_msr, 0);
	unit->taken++;
	return true;
}

/* Zen 2 interrupts without a sample when the count expires on the way into CC6. */
static bool within_erratum_bound(struct zibs_cpu *cpu, u64 now_ns)
{
	if (!zibs_ibs.empty_nmis ||
	    !(cpu->units[ZIBS_UNIT_OP].running || cpu->units[ZIBS_UNIT_FETCH].running))
		return false;
	if (now_ns - cpu->erratum_window_ns > ERRATUM_WINDOW_NS) {
		cpu->erratum_window_ns = now_ns;
		cpu->erratum_nmis = 0;
	}
	return cpu->erratum_nmis++ < ERRATUM_NMIS_PER_WINDOW;
}

/*
 * An unclaimed NMI can panic the machine, but claiming them all would hide hardware errors and the
 * crash button. Any NMI may have taken a sample ahead of that sample's own, which then follows
 * closely. That window is not used up, so another source's NMI cannot steal it.
 */
static bool is_ours(struct zibs_cpu *cpu, unsigned long ip, u64 now_ns)
{
	s64 quiet_ns = now_ns - cpu->last_activity_ns;

	if (quiet_ns < ZIBS_NMI_FLIGHT_NS)
		return true;
	/* It was waiting for the last one to return, for however long the CPU was held up. */
	if (ip == cpu->last_ip && (quiet_ns < ZIBS_NMI_OWED_NS || cpu->owed_nmis)) {
		cpu->last_ip = 0;
		return true;
	}
	if (cpu->owed_nmis && now_ns < cpu->owed_until_ns) {
		cpu->owed_nmis--;
		return true;
	}
	return within_erratum_bound(cpu, now_ns);
}

static bool claim_empty(struct zibs_cpu *cpu, unsigned long ip, u64 now_ns)
{
	struct zibs_link *link;
	int kind;

	if (!is_ours(cpu, ip, now_ns))
		return false;
	for_each_unit_kind(kind) {
		for_each_link(link, &cpu->units[kind])
			zibs_total_add(&link->totals->empty_nmis, 1);
	}
	return true;
}

static int first_handler(unsigned int type, struct pt_regs *regs)
{
	struct zibs_cpu *cpu = this_cpu_ptr(&zibs_cpus);
	int kind, taken = 0;

	/* It is 0 on a CPU that was never armed. */
	if (!cpu->last_activity_ns && !zibs_cpu_claimed(cpu))
		return NMI_DONE;
	cpu->entered_tsc = rdtsc();
	cpu->entered_ns = ktime_get_mono_fast_ns();
	for_each_unit_kind(kind) {
		if (cpu->units[kind].claimed)
			taken += take_sample(&cpu->units[kind], regs, cpu->entered_ns);
	}
	cpu->ours = taken || claim_empty(cpu, regs->ip, cpu->entered_ns);
	if (unlikely(!taken))
		return cpu->ours ? NMI_HANDLED : NMI_DONE;
	if (taken > 1)
		zibs_cpu_expect_nmi(cpu, cpu->entered_ns);
	cpu->last_activity_ns = cpu->entered_ns;
	cpu->last_ip = regs->ip;
	return taken;
}

/*
 * Each NMI runs up a debt of its cost divided by the budget, whether or not it had a sample to
 * keep. NMIs that crowd each other are charged the time between them too, so the CPU always gets
 * on. The floor bounds the rate even while the clock stands still.
 *
 * Return: whether the units may go on.
 */
static bool charge(struct zibs_cpu *cpu, unsigned long ip, u64 spent_ns, u64 now_ns)
{
	u64 respite_ns = cpu->entered_ns - cpu->charged_ns;
	u64 cost_ns = spent_ns + ENTRY_COST_NS, debt_ns;

	if (respite_ns < spent_ns * (ip == cpu->charged_ip ? CROWDED_IN_PLACE : CROWDED))
		cost_ns += respite_ns;
	cpu->charged_ns = now_ns;
	cpu->charged_ip = ip;
	debt_ns = min_t(u64, cost_ns, MAX_COST_NS) * cpu->debt_per_ns_x16 / 16;
	debt_ns = max_t(u64, debt_ns, NSEC_PER_SEC / ZIBS_RATE_MAX);
	cpu->debt_free_ns = max(cpu->debt_free_ns, cpu->entered_ns) + debt_ns;
	if (likely(cpu->debt_free_ns < now_ns + BURST_NS))
		return true;
	WRITE_ONCE(cpu->resume_ns, cpu->debt_free_ns - BURST_NS + THROTTLE_NS);
	return false;
}

/* The period is chosen before its interval, so weighting samples by it stays unbiased. */
static void steer(struct zibs_unit *unit, u64 now_ns)
{
	u64 interval_ns = now_ns - unit->sampled_ns, goal_ns = unit->settings.interval_ns;
	u32 period = unit->period;

	if (interval_ns > goal_ns)
		period -= interval_ns > 2 * goal_ns ? period / 2 : period / 9;
	else
		period += interval_ns < goal_ns / 2 ? period : period / 8;
	period = round_down(period, ZIBS_PERIOD_STEP);
	unit->period = clamp(period, MIN_STEERED_PERIOD, unit->spec->max_period);
	unit->sampled_ns = now_ns;
}

static void finish_sample(struct zibs_unit *unit, bool go_on, u64 spent_ns, u64 now_ns)
{
	struct zibs_link *link;

	unit->served = false;
	for_each_link(link, unit) {
		zibs_total_add(&link->totals->nmi_ns, spent_ns);
		if (!link->on_target)
			zibs_total_add(&link->totals->nmi_ns_others, spent_ns);
	}
	if (unit->settings.interval_ns)
		steer(unit, now_ns);
	if (likely(go_on))
		zibs_unit_arm(unit, now_ns);
	else
		zibs_unit_pause(unit, ZIBS_GAP_THROTTLE, now_ns);
}

/* The unit held no sample when the first handler looked. */
static void restore(struct zibs_cpu *cpu, struct zibs_unit *unit, bool go_on, u64 now_ns)
{
	if (unlikely(zibs_unit_placeholder_count(unit) != unit->placeholder_count)) {
		/*
		 * One came before perf's handler, which took it and armed the unit its own way.
		 * A start that is under way counts all of those itself.
		 */
		if (unit->armed_ctl)
			zibs_unit_lose(unit, ZIBS_LOSS_FOREIGN);
		zibs_cpu_expect_nmi(cpu, now_ns);
		zibs_msr_write(unit->spec->ctl_msr, 0);
		unit->taken++;
		/*
		 * Its own NMI follows at once, and at some periods the next sample then falls in
		 * the same place, again and again. Only the budget ends that.
		 */
		if (unit->running && go_on)
			zibs_unit_arm(unit, now_ns);
		else if (unit->running)
			zibs_unit_pause(unit, ZIBS_GAP_THROTTLE, now_ns);
	} else if (unit->running && zibs_has_cap(ZIBS_CAP_CTL2)) {
		zibs_msr_write(unit->spec->ctl2_msr, unit->settings.ctl2);
	}
}

static int last_handler(unsigned int type, struct pt_regs *regs)
{
	struct zibs_cpu *cpu = this_cpu_ptr(&zibs_cpus);
	unsigned int served = cpu->units[ZIBS_UNIT_OP].served + cpu->units[ZIBS_UNIT_FETCH].served;
	u64 now_ns, spent_ns;
	bool go_on = true;
	int kind;

	if (!zibs_cpu_claimed(cpu))
		return NMI_DONE;
	/* Far cheaper than reading the clock again, and on one CPU of a Zen as good. */
	spent_ns = (u32)(rdtsc() - cpu->entered_tsc) * ns_per_tsc_x64k >> 16;
	now_ns = cpu->entered_ns + spent_ns;
	if (cpu->ours)
		go_on = charge(cpu, regs->ip, spent_ns, now_ns);
	if (served)
		cpu->last_activity_ns = now_ns;
	for_each_unit_kind(kind) {
		struct zibs_unit *unit = &cpu->units[kind];

		if (unit->served)
			finish_sample(unit, go_on, served > 1 ? spent_ns / 2 : spent_ns, now_ns);
		else if (unit->claimed)
			restore(cpu, unit, go_on, now_ns);
	}
	return NMI_DONE;
}

int __init zibs_nmi_init(void)
{
	int err;

	if (zibs_ibs.state != ZIBS_HARDWARE_READY)
		return 0;
	/* A kernel that could not calibrate the TSC leaves 0; overcharge then. */
	ns_per_tsc_x64k = (USEC_PER_SEC << 16) / (tsc_khz ?: USEC_PER_SEC);
	err = register_nmi_handler(NMI_LOCAL, last_handler, 0, "zibs_last");
	if (err)
		return err;
	err = register_nmi_handler(NMI_LOCAL, first_handler, NMI_FLAG_FIRST, "zibs_first");
	if (err)
		unregister_nmi_handler(NMI_LOCAL, "zibs_last");
	return err;
}

void zibs_nmi_exit(void)
{
	if (zibs_ibs.state != ZIBS_HARDWARE_READY)
		return;
	/* The last stop may still have an NMI on its way. */
	msleep(ZIBS_NMI_OWED_NS / NSEC_PER_MSEC);
	unregister_nmi_handler(NMI_LOCAL, "zibs_first");
	unregister_nmi_handler(NMI_LOCAL, "zibs_last");
}
