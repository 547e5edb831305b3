/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reads the rings of an event in order of time, and tells when one was full.
 * The kernel reports a loss only with the ring's next record, which may come long after the
 * samples that the loss affects, or never.
 */
#ifndef ZIBS_PERF_MERGE_H
#define ZIBS_PERF_MERGE_H

#include "lib/sampler/perf_rings.h"

/* Records from between these times may be missing. */
typedef int (*zibs_perf_loss_fn)(uint64_t start_ns, uint64_t end_ns, void *arg);

/* Hands over all that happened before this call. A non-zero return is passed on. */
int zibs_perf_rings_merge(struct zibs_perf_rings *perf, zibs_perf_record_fn fn,
			  zibs_perf_loss_fn loss, void *arg);

#endif
