/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts the machine's memory traffic during a run. Each returns 0 or an exit status. */
#ifndef ZIBS_METER_H
#define ZIBS_METER_H

#include "base/option_table.h"
#include "lib/count/counters.h"
#include "lib/count/plan.h"
#include "lib/util.h"
#include "run/run.h"

/* Between readings, unless the user chooses. */
#define METER_INTERVAL_NS (100 * NSEC_PER_MSEC)

/* What -I takes. */
extern const struct option_range meter_interval;
/* The time between readings, of which @interval_ns (or 0) is a multiple. */
uint64_t meter_tick_ns(uint64_t interval_ns);
/* If that would help. meter_open() does it too. */
void meter_load_module(void);
int meter_open(const struct zibs_counters_config *config, struct zibs_counters **counters);
/* Launches a prepared run, and hands over readings until its end. @fn returns an exit status. */
int meter_run(struct zibs_counters *counters, struct run *run, zibs_reading_fn fn, void *arg);

#endif
