/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the memory and L3 counters at intervals, through whichever backend works. */
#ifndef ZIBS_COUNTERS_H
#define ZIBS_COUNTERS_H

#include "lib/count/readings.h"

struct zibs_counters_config {
	enum zibs_source source;
	unsigned int kinds;   /* a mask of the enum zibs_bank_kind that may be used */
	uint64_t interval_ns; /* from ZIBS_INTERVAL_US_MIN to ZIBS_INTERVAL_US_MAX */
	bool force;	      /* take counters that another driver left enabled */
};

struct zibs_counters;

/* Sets up counting, stopped. @err may not be NULL, here and below. */
int zibs_counters_create(const struct zibs_counters_config *config, struct zibs_counters **ret,
			 struct zibs_error *err);
void zibs_counters_destroy(struct zibs_counters *counters);
/* What kept ZIBS_SOURCE_AUTO from the module; the cause is empty if nothing did. */
const struct zibs_error *zibs_counters_why_not_module(const struct zibs_counters *counters);
/* Once. */
int zibs_counters_start(struct zibs_counters *counters, struct zibs_error *err);
/* After the start. */
const struct zibs_layout *zibs_counters_layout(const struct zibs_counters *counters);
/* Polls readable when a reading waits. */
int zibs_counters_fd(const struct zibs_counters *counters);
/* Hands over the readings that wait, without blocking, for up to a tenth of a second. */
int zibs_counters_read(struct zibs_counters *counters, zibs_reading_fn fn, void *arg);
/* Hands over the rest, the last one ending now. @err is left alone if @fn fails. */
int zibs_counters_stop(struct zibs_counters *counters, zibs_reading_fn fn, void *arg,
		       struct zibs_error *err);

#endif
