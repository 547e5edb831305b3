/* SPDX-License-Identifier: GPL-2.0 */
/* A counting session: its banks, and the thread that reads them and streams the readings. */
#ifndef ZIBS_METER_H
#define ZIBS_METER_H

#include "bank.h"
#include "ring.h"

struct zibs_meter {
	/* The creator fills these. */
	u32 interval_us;
	struct zibs_pmu_types pmu_types;
	struct zibs_ring *ring;

	struct zibs_bank_plan plans[ZIBS_BANK_KINDS];
	struct list_head banks;
	u32 bank_count;
	struct list_head node; /* among those that run */
	struct task_struct *thread;
	bool multiplexed;
	bool disturbed; /* a bank has stopped or may start, so do not wait for the tick */
	u32 tick;
	u64 started_ns;
};

struct zibs_meter *zibs_meter_create(void);
void zibs_meter_destroy(struct zibs_meter *meter);
int zibs_meter_add_event(struct zibs_meter *meter, const struct zibs_counter_request *request,
			 struct netlink_ext_ack *extack);
/* After the last event. */
int zibs_meter_find_banks(struct zibs_meter *meter, struct netlink_ext_ack *extack);
size_t zibs_meter_tick_bytes(const struct zibs_meter *meter);
int zibs_meter_start(struct zibs_meter *meter, bool force, struct netlink_ext_ack *extack);
void zibs_meter_stop(struct zibs_meter *meter);

/* With the machine's lock held. */
void zibs_meters_settle(unsigned int cpu);

#endif
