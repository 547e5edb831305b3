/* SPDX-License-Identifier: GPL-2.0 */
/* One set of L3, DF or UMC counters. All of this runs under the machine's lock. */
#ifndef ZIBS_BANK_H
#define ZIBS_BANK_H

#include <linux/cpumask.h>
#include <linux/list.h>
#include <linux/perf_event.h>

#include "layout.h"

struct netlink_ext_ack;

/* Which banks a CPU reaches. */
struct zibs_cpu_banks {
	bool known;
	struct zibs_layout layout;
	u32 domains[ZIBS_BANK_KINDS];
};

/* What a session counts in every bank of one kind. */
struct zibs_bank_plan {
	u32 event_count;
	u64 controls[ZIBS_BANK_EVENTS_MAX];
};

struct zibs_pmu_types {
	u32 count;
	u32 types[ZIBS_COUNTER_PMU_TYPES_MAX];
};

struct zibs_bank {
	struct list_head node;
	enum zibs_bank_kind kind;
	u32 domain;
	u32 channel;
	u32 rank; /* among its node's active UMCs */
	u32 msr;
	u32 counters;
	const struct zibs_bank_plan *plan;
	const struct zibs_pmu_types *pmu_types;

	unsigned int cpu; /* the owner, through which alone it is read */
	bool claimed;
	bool counting;
	struct perf_event *placeholder;
	u64 perf_control; /* what slot 0 reads once perf has started the placeholder */
	u32 first_event;  /* of the group whose turn it is */
	u64 read_back[ZIBS_BANK_COUNTERS_MAX]; /* each control register, just after our write */
	u64 last_counts[ZIBS_BANK_COUNTERS_MAX];
	u64 started_ns;
	u64 visited_ns;
	struct zibs_counter_value values[];
};

/* As it comes online. */
void zibs_bank_identify_cpu(unsigned int cpu);
const struct zibs_cpu_banks *zibs_banks_of(unsigned int cpu);

static inline bool zibs_bank_reaches(const struct zibs_bank *bank, unsigned int cpu)
{
	return zibs_banks_of(cpu)->known && zibs_banks_of(cpu)->domains[bank->kind] == bank->domain;
}

static inline bool zibs_bank_takes_turns(const struct zibs_bank *bank)
{
	return bank->plan->event_count > bank->counters;
}

/* Claims it from perf if need be, and counts. -ENXIO while none of its CPUs can be used. */
int zibs_bank_start(struct zibs_bank *bank, bool force, struct netlink_ext_ack *extack);
/* Brings the values up to date and gives the next group its turn. It may stop counting. */
void zibs_bank_harvest(struct zibs_bank *bank);
void zibs_bank_release(struct zibs_bank *bank);

#endif
