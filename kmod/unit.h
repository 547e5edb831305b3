/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The Op and Fetch units of each CPU, and the sessions' links to them.
 *
 * A unit's state changes only on its own CPU: in the NMI, or with interrupts off, where an NMI can
 * still land between any two instructions. So no lock guards it, and what is unlinked on that CPU
 * can be freed at once.
 *
 * A claimed unit is running, unless it is paused, which is logged as a gap, or is not wanted, since
 * no session's target is on the CPU.
 */
#ifndef ZIBS_UNIT_H
#define ZIBS_UNIT_H

#include <linux/bitfield.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <linux/perf_event.h>
#include <linux/rculist.h>

#include "budget.h"
#include "ibs.h"
#include "period.h"
#include "ring.h"
#include "target.h"

/* How long hardware may take from latching a sample to its NMI; Linux allows the same. */
#define ZIBS_NMI_FLIGHT_NS (50 * NSEC_PER_USEC)
/* How long an NMI that may well be on its way is waited for. An SMI can hold it up. */
#define ZIBS_NMI_OWED_NS (200 * NSEC_PER_MSEC)

/* What the NMI needs to know of a session. It does not change while the session is linked. */
struct zibs_subscriber {
	u32 flags;  /* ZIBS_SESSION_* */
	u32 budget; /* in thousandths */
	u32 stack_bytes;
	struct zibs_target target;
	struct pid_namespace *pid_ns;
	struct zibs_unit_request requests[ZIBS_UNIT_KINDS];
	struct zibs_settings settings[ZIBS_UNIT_KINDS];
	const struct cred *cred; /* the opener's */
	struct pid *owner;
	char owner_comm[TASK_COMM_LEN];
};

struct zibs_link {
	struct list_head node; /* in the unit's links */
	struct zibs_subscriber *subscriber;
	struct zibs_ring *ring;
	struct zibs_unit_totals *totals;
	bool on_target; /* the NMI under way interrupted one of its tasks */
	bool written;	/* and wrote a record, which the last handler publishes */
	u64 linked_ns;
};

struct zibs_unit {
	const struct zibs_unit_spec *spec;
	enum zibs_unit_kind kind;
	bool claimed;  /* the NMI handlers look at it */
	bool running;  /* and may arm it */
	bool wanted;   /* a session's target has the CPU */
	bool served;   /* the NMI under way took a sample, and left the unit stopped */
	bool holding;  /* it is being stopped, to go on later from the same count */
	bool yielded;  /* given up to a writer that keeps coming back */
	u32 taken;     /* moves with each sample, so that interrupted code can tell */
	u64 armed_ctl; /* the control bits of the present lap */
	u32 count;     /* where the counter goes on from when the unit next runs */
	u32 laps_left; /* of the period, after the present one */
	struct zibs_period period;
	u64 sound_ns;	/* when it was last known to be counting */
	u64 stopped_ns; /* when it last stopped running */
	u64 off_ns;	/* how long it has not run since it was claimed, up to then */
	struct zibs_settings settings;
	struct list_head links;
	u32 link_count;

	u64 paused_ns; /* 0 unless it is paused */
	enum zibs_gap_cause pause_cause;
	u32 overwrites;
	u64 first_overwrite_ns;

	struct perf_event *placeholder;
	u64 found_ctl2;
};

struct zibs_cpu {
	struct zibs_unit units[ZIBS_UNIT_KINDS];
	u32 random;
	u64 entered_ns; /* of the NMI under way */
	u64 entered_tsc;
	bool ours; /* it took a sample, or was claimed without one */

	struct zibs_budget budget;

	/* Which NMIs without a sample are ours all the same; see claim_empty(). */
	u64 last_activity_ns;
	unsigned long last_ip;
	u32 owed_nmis;
	u64 owed_until_ns;
	u32 erratum_nmis;
	u64 erratum_window_ns;

	u64 close_watch_until_ns;
	struct hrtimer timer;
	struct irq_work watch_now; /* does what the timer does, for an NMI, which cannot set it */
};

DECLARE_PER_CPU(struct zibs_cpu, zibs_cpus);

#define for_each_link(link, unit) list_for_each_entry_rcu(link, &(unit)->links, node, true)

static inline struct zibs_unit *zibs_unit_of(unsigned int cpu, enum zibs_unit_kind kind)
{
	return &per_cpu(zibs_cpus, cpu).units[kind];
}

static inline bool zibs_cpu_claimed(const struct zibs_cpu *cpu)
{
	return READ_ONCE(cpu->units[ZIBS_UNIT_OP].claimed) ||
	       READ_ONCE(cpu->units[ZIBS_UNIT_FETCH].claimed);
}

/* All below run on the unit's CPU, with interrupts off. */
bool zibs_unit_in_use(const struct zibs_unit *unit);
/* @task is the current one, or the one that the scheduler is switching to. */
void zibs_cpu_run_task(struct task_struct *task);
void zibs_unit_run_task(struct zibs_unit *unit, struct task_struct *task);
void zibs_unit_run_if_wanted(struct zibs_unit *unit, u64 now_ns);
bool zibs_unit_hold(struct zibs_unit *unit, u64 now_ns);
void zibs_unit_stop(struct zibs_unit *unit, u64 now_ns);
/* Stops the unit at once, whoever armed it. A sample that it holds is lost to @cause. */
void zibs_unit_disarm(struct zibs_unit *unit, enum zibs_loss_cause cause, u64 now_ns);
void zibs_unit_log_pause(const struct zibs_unit *unit, struct zibs_link *link, u64 now_ns);

/* In the NMI or with interrupts off. */
void zibs_unit_arm(struct zibs_unit *unit, u64 now_ns);
void zibs_unit_pause(struct zibs_unit *unit, enum zibs_gap_cause cause, u64 since_ns);
void zibs_unit_lose(struct zibs_unit *unit, enum zibs_loss_cause cause);
void zibs_cpu_expect_nmi(struct zibs_cpu *cpu, u64 now_ns);

#endif
