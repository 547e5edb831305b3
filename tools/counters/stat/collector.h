/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gets the counts of a plan for one run, from every source. */
#ifndef ZIBS_STAT_COLLECTOR_H
#define ZIBS_STAT_COLLECTOR_H

#include "counters/stat/energy.h"
#include "counters/stat/instances.h"
#include "counters/stat/region_counts.h"
#include "counters/stat/traffic.h"

struct stat_collector {
	struct stat_instances
		instances; /* the caller sets the fields that it names; the rest starts as zeros */
	struct region_counts *regions; /* the caller's, or NULL */
	struct stat_traffic traffic;
	struct stat_energy energies[ZIBS_SENSOR_CORE_ENERGY + 1];
	uint64_t pause_ns; /* the longest between two reads */
	uint64_t marks_ns[STAT_SINCES];
	uint64_t read_ns;
	uint64_t poll_ns; /* when stat_collector_poll() is next due */
	double usage[STAT_CLOCKS];
};

/* Release it after a failure too. */
int stat_collector_open(struct stat_collector *collector, const struct zibs_sampler_opts *aim,
			uint64_t interval_ns, struct zibs_error *err);
void stat_collector_release(struct stat_collector *collector);
void stat_collector_start(struct stat_collector *collector);
/* Call it at poll_ns, and when stat_traffic_fd() is readable. */
int stat_collector_poll(struct stat_collector *collector, struct zibs_error *err);
/* At the end of an interval or, with @last, of the run. */
void stat_collector_read(struct stat_collector *collector, bool last);
/* Adds what was counted up to that read to @result. The next interval starts there. */
void stat_collector_deliver(struct stat_collector *collector, enum stat_since since,
			    struct stat_result *result);

#endif
