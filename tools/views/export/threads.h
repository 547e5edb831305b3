/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each thread of one recording did, in the order of time: its samples, waits and regions. */
#ifndef ZIBS_EXPORT_THREADS_H
#define ZIBS_EXPORT_THREADS_H

#include "query/stacks/traces.h"
#include "views/export/export.h"

struct thread_sample {
	uint64_t time_ns;
	size_t step;   /* of the traces */
	double weight; /* by the job's, before scaling; never 0 */
};

/* Texts are interned. */
struct thread_interval {
	uint64_t start_ns;
	uint64_t end_ns;
	const char *name; /* a region's path, or a wait's state */
	bool is_wait;
	/* Of a wait. */
	size_t step;
	const char *kind; /* these two may be NULL */
	const char *waker;
};

struct thread_history {
	uint32_t pid;
	uint32_t tid;
	const char *name; /* its last; may be NULL */
	uint64_t named_ns;
	double weight;
	GArray *samples;   /* of struct thread_sample */
	GArray *intervals; /* of struct thread_interval */
};

struct thread_histories {
	struct traces traces;
	GArray *threads; /* of struct thread_history, the heaviest first */
};

/* Release them after a failure too. */
int thread_histories_build(struct thread_histories *histories, const struct export_job *job,
			   struct zibs_error *err);
void thread_histories_release(struct thread_histories *histories);

#endif
