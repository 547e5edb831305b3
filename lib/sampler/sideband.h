/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows the target's mappings, forks and names, which give addresses their meaning. */
#ifndef ZIBS_SIDEBAND_H
#define ZIBS_SIDEBAND_H

#include "lib/sampler/code_alarm.h"
#include "lib/sampler/escapes.h"
#include "lib/sampler/hotplug.h"
#include "lib/sampler/plan.h"

struct zibs_sideband_source;

/* Starts at once, and keeps what is there already for the first drain. Return: 0 or -ENOMEM. */
int zibs_sideband_open(struct zibs_plan *plan, int epoll_fd, struct zibs_sideband_source **ret);
void zibs_sideband_close(struct zibs_sideband_source *source);

/* The functions that follow pour into the same @sink, and are for the same drain of the sampler. */
int zibs_sideband_drain(struct zibs_sideband_source *source, const struct zibs_sink *sink);
/* Before samples: pours what perf has not told of their processes. */
int zibs_sideband_cover(struct zibs_sideband_source *source, const struct zibs_sample *samples,
			size_t count);
/* After the last sample. */
int zibs_sideband_settle(struct zibs_sideband_source *source);
/* Returns as a zibs_hotplug_fn does. */
int zibs_sideband_replug(struct zibs_sideband_source *source, const struct zibs_cpu_change *change);
struct zibs_escapes *zibs_sideband_escapes(struct zibs_sideband_source *source);
/* Attaches anew to @tasks, which are one that has escaped and its descendants, and pours them. */
int zibs_sideband_recapture(struct zibs_sideband_source *source, const struct zibs_target *tasks,
			    uint64_t escaped_ns);
/*
 * Of a bound target: gives the CPU time that it has spent on other CPUs, which have no rings. If
 * that has grown, it pours a loss.
 */
int zibs_sideband_look_elsewhere(struct zibs_sideband_source *source, uint64_t *elsewhere_ns,
				 const struct zibs_sink *sink);

/* From now on, where it can, new code makes the descriptor readable. */
void zibs_sideband_open_alarm(struct zibs_sideband_source *source);
const struct zibs_code_alarm *zibs_sideband_alarm(const struct zibs_sideband_source *source);
/* Whether it has only /proc, and so wants frequent drains. */
bool zibs_sideband_polls(const struct zibs_sideband_source *source);
/*
 * perf counts a loss only with its next record; @exactly asks it, at a call for each file.
 * Return: ZIBS_UNKNOWN if records may be missing that nobody counted.
 */
uint64_t zibs_sideband_lost(const struct zibs_sideband_source *source, bool exactly);

#endif
