/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens, starts and reads every counter that a plan needs, for one run of the target. */
#ifndef ZIBS_STAT_COUNTERS_H
#define ZIBS_STAT_COUNTERS_H

#include "counters/stat/energy.h"
#include "counters/stat/instances.h"
#include "counters/stat/probe_counts.h"
#include "counters/stat/region_counts.h"
#include "counters/stat/traffic.h"

struct stat_counters {
	struct stat_instances
		instances; /* the caller sets the fields that it names; the rest starts as zeros */
	struct region_counts *regions; /* the caller's, or NULL */
	struct probe_counts *probes;   /* the caller may add them once the rest is open */
	struct stat_traffic traffic;
	struct stat_energy energies[ZIBS_SENSOR_CORE_ENERGY + 1];
	uint64_t pause_ns; /* the longest between two reads */
	uint64_t marks_ns[STAT_SINCES];
	uint64_t read_ns;
	uint64_t poll_ns; /* when stat_counters_poll() is next due */
	double usage[STAT_CLOCKS];
};

/* Release it after a failure too. */
int stat_counters_open(struct stat_counters *counters, const struct zibs_sampler_opts *aim,
		       uint64_t interval_ns, struct zibs_error *err);
void stat_counters_release(struct stat_counters *counters);
void stat_counters_start(struct stat_counters *counters);
/* Call it at poll_ns, and when stat_traffic_fd() is readable. */
int stat_counters_poll(struct stat_counters *counters, struct zibs_error *err);
/* At the end of an interval or, with @last, of the run. */
void stat_counters_read(struct stat_counters *counters, bool last);
/* Adds what was counted up to that read to @result. The next interval starts there. */
void stat_counters_deliver(struct stat_counters *counters, enum stat_since since,
			   struct stat_result *result);

#endif
