/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * How often to sample where the user did not say, and how large the rings are. A default rate is
 * the lowest of three: what a CPU can afford, what the recorder can drain from all the target's
 * CPUs when they are busy, and what the rings that the memory limits allow can buffer.
 */
#ifndef ZIBS_BUDGET_H
#define ZIBS_BUDGET_H

#include "lib/sampler/plan.h"

#define ZIBS_SIDEBAND_RING_BYTES (256UL << 10) /* less is worth a note */
/* For notes: what to look at when rings are smaller than wanted. */
#define ZIBS_MODULE_RING_LIMIT "the module's max_ring_mib"
#define ZIBS_PERF_RING_LIMIT "`ulimit -l`"

/* What one sample of an event with these flags is taken to cost the recorder, in CPU time. */
uint64_t zibs_budget_drain_ns(const struct zibs_plan *plan, uint32_t flags);
/* What it usually takes of a ring. */
size_t zibs_budget_sample_bytes(const struct zibs_plan *plan, const struct zibs_event *event,
				bool module);
/* A ring must hold two of the largest samples of such an event. */
size_t zibs_budget_least_ring_bytes(const struct zibs_plan *plan, uint32_t flags);
/* The size that the user chose, as a power of two; or 0. */
size_t zibs_budget_chosen_ring_bytes(const struct zibs_plan *plan);

/* For an event that has neither: sets its rate or, where it cannot follow one, its period. */
void zibs_budget_set_pace(struct zibs_plan *plan, struct zibs_event *event);

/* Return: the size of the module's rings. This and the next may lower default rates. */
size_t zibs_budget_module_rings(struct zibs_plan *plan);
/*
 * Before perf maps its first ring: divides the memory that may be locked, into plan->rings. @ibs
 * says that IBS goes through perf too, and @followers that it needs them. Later calls do nothing.
 */
void zibs_budget_perf_rings(struct zibs_plan *plan, bool ibs, bool followers);

#endif
