/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The running sessions, each kept linked to the units it should have while CPUs come and go, the
 * machine sleeps, targets move and other drivers interfere. Time spent unlinked is logged as a gap.
 */
#ifndef ZIBS_ROSTER_H
#define ZIBS_ROSTER_H

#include "unit.h"

/* A session's place at one unit of one CPU. */
struct zibs_seat {
	struct zibs_link link;
	bool linked;
	u64 away_ns; /* since when it should have been linked, or 0 */
	enum zibs_gap_cause away_cause;
	unsigned long retry_jiffies; /* when a unit that was yielded may be tried again */
};

struct zibs_member_cpu {
	struct zibs_ring *ring; /* NULL outside the session's CPUs */
	struct zibs_seat seats[ZIBS_UNIT_KINDS];
	u64 arrived_ns; /* when the target came here while the CPU was spared, or 0 */
};

/* A session, as the roster sees it. */
struct zibs_member {
	struct list_head node;
	struct zibs_subscriber subscriber;
	bool uses[ZIBS_UNIT_KINDS];
	bool forbidden; /* by a lockdown that was raised while it ran */
	cpumask_var_t cpus;
	cpumask_var_t spared;  /* those of @cpus where the target may not run */
	cpumask_var_t watched; /* those, and for a moment the ones that are being armed */
	struct zibs_member_cpu *by_cpu;
};

struct zibs_holder_info {
	enum zibs_holder holder;
	u32 cpu;
	u32 pid; /* in the caller's namespace */
	char comm[TASK_COMM_LEN];
};

void zibs_roster_init(void);
void zibs_roster_exit(void);

/* With the machine's lock held. */
void zibs_roster_settle(unsigned int cpu);

int zibs_roster_join(struct zibs_member *member, bool force, struct netlink_ext_ack *extack);
void zibs_roster_leave(struct zibs_member *member);
/* The first holder of that unit among @cpus. */
void zibs_roster_find_holder(enum zibs_unit_kind kind, const struct cpumask *cpus,
			     struct zibs_holder_info *info);

#endif
