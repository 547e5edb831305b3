/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Attaches an event to processes that are running, and so making threads meanwhile. Nothing tells
 * whether a new thread has inherited the event, so it gets its own, and may then have two.
 */
#ifndef ZIBS_PERF_ATTACH_H
#define ZIBS_PERF_ATTACH_H

#include "lib/sampler/perf_rings.h"
#include "lib/sampler/target.h"

/* The target's tasks. With @siblings, all threads of a process of which it names only some. */
int zibs_perf_attach_tasks(struct zibs_perf_rings *perf, const struct zibs_target *target,
			   bool siblings);
/* Opens and maps an event wherever the target's tasks may run. A failure leaves it closed. */
int zibs_perf_attach_target(struct zibs_perf_rings *perf, const struct perf_event_attr *attr,
			    const struct zibs_target *target, bool siblings, size_t ring_bytes,
			    int epoll_fd);
/* The same with the siblings, and enabled. */
int zibs_perf_attach_sideband(struct zibs_perf_rings *perf, const struct perf_event_attr *attr,
			      const struct zibs_target *target, size_t ring_bytes, int epoll_fd);
/*
 * Takes each sample's thread and PERF_SAMPLE_ID. Return: whether to drop it, as the thread has two
 * events. The second is then closed.
 */
bool zibs_perf_attach_is_twin(struct zibs_perf_rings *perf, size_t ring, uint32_t tid, uint64_t id);

#endif
