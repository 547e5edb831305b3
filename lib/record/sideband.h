/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows the target's mappings, forks and names, which give addresses their meaning. */
#ifndef ZIBS_SIDEBAND_H
#define ZIBS_SIDEBAND_H

#include "record/plan.h"

struct zibs_sideband_source;

/* Starts at once, and keeps what is there already for the first drain. Return: 0 or -ENOMEM. */
int zibs_sideband_open(struct zibs_plan *plan, int epoll_fd, struct zibs_sideband_source **ret);
void zibs_sideband_close(struct zibs_sideband_source *source);

int zibs_sideband_drain(struct zibs_sideband_source *source, const struct zibs_sink *sink);
/* Before a sample: pours what perf cannot have told of its process. */
int zibs_sideband_cover(struct zibs_sideband_source *source, uint32_t pid,
			const struct zibs_sink *sink);
/* After a CPU came back at @time_ns, on which perf has since told nothing. */
int zibs_sideband_renew(struct zibs_sideband_source *source, uint64_t time_ns,
			const struct zibs_sink *sink);
/*
 * Of a bound target: gives the CPU time that it has spent on other CPUs, which have no rings. If
 * that has grown, pours its mappings anew.
 */
int zibs_sideband_look_elsewhere(struct zibs_sideband_source *source, uint64_t *elsewhere_ns,
				 const struct zibs_sink *sink);

/* Whether it has only /proc, and so wants frequent drains. */
bool zibs_sideband_polls(const struct zibs_sideband_source *source);
/* perf reports a loss only with its next record; @exactly asks it, at a call for each file. */
uint64_t zibs_sideband_lost(const struct zibs_sideband_source *source, bool exactly);

#endif
