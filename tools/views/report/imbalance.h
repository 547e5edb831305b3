/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How unevenly the ranks of a job share each row of a profile. */
#ifndef ZIBS_IMBALANCE_H
#define ZIBS_IMBALANCE_H

#include "output/document.h"
#include "query/profile/profile.h"

/* Over the ranks, of what their samples stand for. A rank without samples counts as 0. */
struct spread {
	const struct row *row; /* has the keys; NULL for the whole event */
	double least, mean, most;
	uint64_t heaviest_rank;
	bool significant; /* sampling error alone would hardly put any rank so far above the mean */
};

struct event_imbalance {
	const struct event_profile *event; /* of @by_rank */
	struct spread total;
	GArray *uneven; /* of struct spread: the significant ones, by how far the most is above the
			   mean */
};

struct imbalance {
	size_t rank_count; /* below 2 if the recordings are no job's; nothing else is then filled in
			    */
	uint64_t ranks_in_job;	/* may be ZIBS_UNKNOWN */
	uint64_t repeated_rank; /* one that several recordings have, or ZIBS_UNKNOWN */
	bool mixed_jobs;	/* the recordings disagree on the number of ranks */
	struct query query;
	struct profile by_rank;		/* the rank is its last key */
	struct event_imbalance *events; /* as many as it has */
};

/* With the keys of @query. It is ready once @scan has run. Release it after a failure too. */
void imbalance_collect(struct imbalance *imbalance, struct scan *scan, const struct query *query);
void imbalance_release(struct imbalance *imbalance);

/* People get nothing, and programs null, unless the recordings are of several ranks. */
void imbalance_document(struct doc *doc, const struct imbalance *imbalance, size_t limit);
/* One event's part of that: a title, notes, a table and its explanation. */
void imbalance_add_event(struct doc *doc, const struct imbalance *imbalance,
			 const struct event_imbalance *event, size_t limit);

#endif
