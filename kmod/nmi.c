// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel runs every handler on every NMI, and on Zen 6 perf's takes any valid sample. So two
 * handlers bracket the others: the first takes the samples and leaves the units stopped, the last
 * publishes the samples and arms the units again.
 */
#include <linux/delay.h>
#include <asm/nmi.h>
#include <asm/tsc.h>

#include "capture.h"
#include "lap.h"
#include "nmi.h"
#include "stall.h"
#include "watch.h"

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
	ctl = zibs_msr_read(spec->ctl_msr);
	overwritten = unit->running && (ctl & spec->control) != unit->armed_ctl;
	if (!(ctl & spec->valid)) {
		/* Another's write may have erased the sample that raised this NMI. */
		if (overwritten)
			this_cpu_write(zibs_cpus.last_activity_ns, now_ns);
		else
			unit->sound_ns = now_ns;
		return false;
	}
	if (unlikely(!unit->running)) {
		zibs_unit_lose(unit, unit->paused_ns || (ctl & spec->control) != unit->armed_ctl ?
					     ZIBS_LOSS_FOREIGN :
					     ZIBS_LOSS_START_STOP);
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

static void finish_link(struct zibs_link *link, bool doubted, u64 spent_ns)
{
	zibs_total_add(&link->totals->nmi_ns, spent_ns);
	if (!link->on_target)
		zibs_total_add(&link->totals->nmi_ns_others, spent_ns);
	if (!link->written)
		return;
	link->written = false;
	if (unlikely(doubted)) {
		zibs_ring_retract(link->ring);
		zibs_total_add(&link->totals->lost[ZIBS_LOSS_STALL], 1);
	} else {
		zibs_total_add(&link->totals->delivered, 1);
		zibs_ring_publish(link->ring);
	}
}

static void finish_sample(struct zibs_unit *unit, bool doubted, bool go_on, u64 spent_ns,
			  u64 now_ns)
{
	struct zibs_link *link;

	unit->served = false;
	for_each_link(link, unit)
		finish_link(link, doubted, spent_ns);
	zibs_lap_plan_next(unit, now_ns);
	if (unlikely(!go_on))
		zibs_unit_pause(unit, ZIBS_GAP_THROTTLE, now_ns);
	else if (unlikely(doubted))
		zibs_unit_pause(unit, ZIBS_GAP_STALL, unit->sound_ns);
	else
		zibs_unit_arm(unit, now_ns);
}

/* Two samples share a ring, so they are doubted together. stall.h has the reasons. */
static bool may_be_stale(const struct zibs_cpu *cpu, unsigned int served)
{
	int kind;

	if (served < 2 && !this_cpu_read(zibs_nmi_shared))
		return false;
	for_each_unit_kind(kind) {
		const struct zibs_unit *unit = &cpu->units[kind];

		if (unit->served &&
		    (s64)(cpu->entered_ns - unit->sound_ns) > ZIBS_SAMPLE_AGE_MAX_NS)
			return true;
	}
	return false;
}

static bool is_spaced(const struct zibs_unit *unit)
{
	return unit->served && unit->period.lap >= unit->period.least;
}

static void finish_nmi(struct zibs_cpu *cpu, unsigned long ip)
{
	struct zibs_unit *op = &cpu->units[ZIBS_UNIT_OP], *fetch = &cpu->units[ZIBS_UNIT_FETCH];
	unsigned int served = op->served + fetch->served, spaced = is_spaced(op) + is_spaced(fetch);
	bool doubted = READ_ONCE(zibs_machine_stalls) && may_be_stale(cpu, served);
	struct zibs_nmi nmi = {
		.entered_ns = cpu->entered_ns,
		/* Far cheaper than reading the clock again, and on one CPU of a Zen as good. */
		.spent_ns = (rdtsc() - cpu->entered_tsc) * ns_per_tsc_x64k >> 16,
		.ip = ip,
		.sessions = op->link_count + fetch->link_count,
		.spaced = served && spaced == served,
	};
	bool go_on = !cpu->ours || zibs_budget_charge(&cpu->budget, &nmi);
	u64 now_ns = nmi.entered_ns + nmi.spent_ns;
	int kind;

	if (served)
		cpu->last_activity_ns = now_ns;
	if (unlikely(this_cpu_read(zibs_nmi_shared)))
		zibs_cpu_watch_closely(cpu, now_ns);
	for_each_unit_kind(kind) {
		struct zibs_unit *unit = &cpu->units[kind];

		if (unit->served)
			finish_sample(unit, doubted, go_on, nmi.spent_ns >> (served - 1), now_ns);
		else if (unit->running && zibs_has_cap(ZIBS_CAP_CTL2))
			zibs_msr_write(unit->spec->ctl2_msr, unit->settings.ctl2);
	}
}

static int last_handler(unsigned int type, struct pt_regs *regs)
{
	struct zibs_cpu *cpu = this_cpu_ptr(&zibs_cpus);

	if (zibs_cpu_claimed(cpu))
		finish_nmi(cpu, regs->ip);
	this_cpu_write(zibs_nmi_shared, false);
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
	else
		zibs_stall_init(first_handler);
	return err;
}

void zibs_nmi_exit(void)
{
	if (zibs_ibs.state != ZIBS_HARDWARE_READY)
		return;
	/* The last stop may still have an NMI on its way. */
	msleep(ZIBS_NMI_OWED_NS / NSEC_PER_MSEC);
	zibs_stall_exit();
	unregister_nmi_handler(NMI_LOCAL, "zibs_first");
	unregister_nmi_handler(NMI_LOCAL, "zibs_last");
}
