/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A command that is bound to some CPUs has events only there. This measures the CPU time that it
 * spends on others all the same, as the time of one event that runs anywhere less that of those.
 */
#ifndef ZIBS_ELSEWHERE_H
#define ZIBS_ELSEWHERE_H

#include "lib/sampler/perf_rings.h"

/* All zero measures nothing. */
struct zibs_elsewhere {
	const struct zibs_perf_rings *bound;
	int fd;
	uint64_t total_ns;
};

/* After @bound has been attached to @pid, and enabled. It must outlive @elsewhere. */
void zibs_elsewhere_open(struct zibs_elsewhere *elsewhere, const struct zibs_perf_rings *bound,
			 pid_t pid);
void zibs_elsewhere_close(struct zibs_elsewhere *elsewhere);
/* Return: whether the total has grown. */
bool zibs_elsewhere_measure(struct zibs_elsewhere *elsewhere);

#endif
