/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A perf group on one bank of counters, which notices a tool that writes to its registers. */
#ifndef ZIBS_BANK_GROUP_H
#define ZIBS_BANK_GROUP_H

#include "lib/count/perf_group.h"
#include "lib/count/backend.h"

/* perf's turns move on by one group a tick, so that single events would wait too long. */
#define ZIBS_BANK_GROUP_EVENTS 4

struct zibs_bank_group {
	size_t bank;
	size_t first_event; /* in the bank's plan */
	struct zibs_perf_group perf;
	/* The bank's control registers, and the enable bit in them. */
	uint32_t first_msr;
	unsigned int counters;
	uint64_t enable;

	int msr_fd;	  /* -1 unless the registers can be watched */
	bool overwritten; /* at the last look */
};

/* Opens it, disabled. Close it after a failure too. Return: 0 or -errno. */
int zibs_bank_group_open(struct zibs_bank_group *group);
void zibs_bank_group_close(struct zibs_bank_group *group);
int zibs_bank_group_enable(struct zibs_bank_group *group);
/* @totals, one for each of its events, are left alone if perf gives nothing. */
void zibs_bank_group_read(struct zibs_bank_group *group, struct zibs_slot_total *totals);

#endif
