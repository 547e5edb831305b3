/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Who ended a wait: as the tracepoint sched_waking tells it, or else as the switches suggest. */
#ifndef ZIBS_WAKERS_H
#define ZIBS_WAKERS_H

#include "lib/decode/wall.h"
#include "lib/sampler/perf_rings.h"

struct zibs_wakeup {
	uint64_t time_ns; /* 0 unless it was traced */
	uint32_t pid;	  /* of the waker */
	uint32_t tid;
	enum zibs_waker_source source;
};

void zibs_wakeup_put(const struct zibs_wakeup *wakeup, struct zibs_sample *wait);
void zibs_wakeup_clear(struct zibs_sample *wait);

struct zibs_waking_tracepoint {
	uint64_t id;
	uint32_t tid_offset; /* of the woken thread, in the raw data */
};

/* Return: false unless tracefs is mounted, and this user may read it. */
bool zibs_waking_find(struct zibs_waking_tracepoint *tracepoint);
/* @record is a sample of TID, TIME and RAW. Return: the thread that it woke, or 0. */
uint32_t zibs_waking_parse(const struct zibs_waking_tracepoint *tracepoint,
			   const struct perf_event_header *record, struct zibs_wakeup *wakeup);

/* The thread of the target that each CPU ran last. */
struct zibs_last_runs {
	struct zibs_last_run {
		struct zibs_perf_id id; /* its time is that of the last switch, in or out */
		bool goes_on;
	} * cpus;
	size_t cpu_limit;
};

int zibs_last_runs_init(struct zibs_last_runs *runs, size_t cpu_limit);
void zibs_last_runs_release(struct zibs_last_runs *runs);

static inline void zibs_last_runs_note(struct zibs_last_runs *runs, uint32_t cpu,
				       const struct zibs_perf_id *id, bool goes_on)
{
	if (cpu < runs->cpu_limit)
		runs->cpus[cpu] = (struct zibs_last_run){ *id, goes_on };
}

/* For a @wait from @start_ns to @end_ns, when its thread got a CPU again. */
struct zibs_wakeup zibs_last_runs_infer_waker(const struct zibs_last_runs *runs,
					      const struct zibs_sample *wait, uint64_t start_ns,
					      uint64_t end_ns);

#endif
