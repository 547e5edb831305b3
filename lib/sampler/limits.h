/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the machine allows a recorder, and over how many CPUs that has to stretch. */
#ifndef ZIBS_LIMITS_H
#define ZIBS_LIMITS_H

#include "lib/sampler/target.h"

#define ZIBS_NO_LIMIT UINT64_MAX

struct zibs_limits {
	uint32_t cpus; /* on which each event has a ring */
	uint32_t sideband_cpus;
	uint32_t machine_cpus;
	uint32_t recorders;    /* that share the machine's limits, as the ranks of a job do */
	uint32_t perf_rate_hz; /* the highest */
	uint64_t module_bytes; /* for the rings of all sessions */
	/* perf's rings count against what the user may lock, and then what the process may. */
	uint64_t user_lock_bytes;
	uint64_t process_lock_bytes; /* or ZIBS_NO_LIMIT */
};

/* @recorders may be 0, for one. */
void zibs_limits_read(struct zibs_limits *limits, const struct zibs_target *target,
		      uint32_t recorders);

#endif
