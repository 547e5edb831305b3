/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the recordings of a selection lack. Every view of them says so, in every format. */
#ifndef ZIBS_CAVEATS_H
#define ZIBS_CAVEATS_H

#include "output/document.h"
#include "query/coverage.h"

#define FEW_SAMPLES 100 /* fewer are worth a note */

struct caveats {
	const struct selection *selection;
	const struct zibs_event *event; /* NULL for all that are wanted */
	bool beside_facts; /* people have read of the losses and gaps in the view's header */
	bool timed;	   /* the view uses the timer beside the event */
};

/* Adds notes with the codes incomplete, lost_samples, gaps and lost_mappings, where they apply. */
void caveats_add(struct doc *doc, const struct caveats *of);

/* For output without a document. Opening the recordings has warned of the other two. */
void caveats_warn_of_missing_samples(const struct selection *selection);

/* For programs: the sections lost_by, gaps and gap_ns, each with a total for every cause. */
void caveats_put_causes(struct doc *doc, const uint64_t *lost, const uint64_t *gaps,
			const uint64_t *gap_ns);
/* Such as "7 lost (ring full: 7)" and "throttled 2 times (3 ms)"; the latter may be empty. */
void caveats_append_losses(GString *line, const struct coverage *coverage);
void caveats_append_gaps(GString *line, const struct coverage *coverage);

static inline bool total_is_some(uint64_t total)
{
	return total && total != ZIBS_UNKNOWN;
}

#endif
