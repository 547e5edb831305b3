// SPDX-License-Identifier: LGPL-2.1-or-later
#include <sys/param.h>
#include <unistd.h>

#include "lib/sampler/elsewhere.h"

#define SLACK_NS 100000

void zibs_elsewhere_open(struct zibs_elsewhere *elsewhere, const struct zibs_perf_rings *bound,
			 pid_t pid)
{
	struct perf_event_attr attr = zibs_perf_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	attr.disabled = 0;
	attr.inherit = attr.exclude_kernel = 1;
	*elsewhere = (struct zibs_elsewhere){ bound, .fd = zibs_perf_open(&attr, pid, -1, 0) };
}

void zibs_elsewhere_close(struct zibs_elsewhere *elsewhere)
{
	if (elsewhere->bound && elsewhere->fd >= 0)
		close(elsewhere->fd);
}

/*
 * A bound event's own time enabled also grows on other CPUs, and covers tasks that were attached
 * later. But Linux forgets the last stretch of it when a task exits on such a CPU.
 */
bool zibs_elsewhere_measure(struct zibs_elsewhere *elsewhere)
{
	uint64_t anywhere_ns, bound_ns = 0;

	if (!elsewhere->bound)
		return false;
	/* The whole is read before its parts, so time that passes meanwhile cannot count. */
	anywhere_ns = zibs_perf_read(elsewhere->fd).running_ns;
	for (size_t i = 0; i < elsewhere->bound->ring_count; i++) {
		struct zibs_perf_tally times = zibs_perf_rings_read(elsewhere->bound, i);

		if (!i)
			anywhere_ns = MAX(anywhere_ns, times.enabled_ns);
		bound_ns += times.running_ns;
	}
	if (anywhere_ns <= bound_ns + elsewhere->total_ns + SLACK_NS)
		return false;
	elsewhere->total_ns = anywhere_ns - bound_ns;
	return true;
}
