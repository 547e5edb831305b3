/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the events for each kind of bank, and gives each event in each bank a slot. */
#ifndef ZIBS_COUNT_PLAN_H
#define ZIBS_COUNT_PLAN_H

#include "lib/count/readings.h"
#include "lib/count/uncore.h"

#define ZIBS_BANK_BIT(kind) (1U << (kind))
#define ZIBS_ALL_BANKS (ZIBS_BANK_BIT(ZIBS_BANK_KINDS) - 1)

struct zibs_bank_plan {
	size_t count;
	struct zibs_planned_event {
		const struct zibs_count_event *event;
		unsigned int channel;
	} events[ZIBS_BANK_EVENTS_MAX];
};

struct zibs_count_plan {
	const struct zibs_uncore *uncore;
	enum zibs_bank_kind memory_bank; /* ZIBS_BANK_L3 if nothing but the L3 was asked for */
	enum zibs_doubt doubt;
	struct zibs_bank_plan banks[ZIBS_BANK_KINDS];
};

/* @kinds is a mask of the banks that may be used. Return: 0, or -EOPNOTSUPP with the reason. */
int zibs_count_plan_init(struct zibs_count_plan *plan, const struct zibs_uncore *uncore,
			 unsigned int kinds, struct zibs_error *err);

struct zibs_bank {
	enum zibs_bank_kind kind;
	uint32_t cpu; /* any that reaches it */
	int socket;
	uint64_t order; /* among the socket's banks of its kind */
	size_t first_slot;
};

/* Fills in the layout's slots, which the caller frees, and where each bank's begin. */
int zibs_count_plan_lay_out(const struct zibs_count_plan *plan, struct zibs_bank *banks,
			    size_t bank_count, struct zibs_layout *layout, struct zibs_error *err);

#endif
