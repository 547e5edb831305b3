/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Follows each thread through its switches, and turns all of its time into samples of the wall
 * clock. What happens to threads must be told in order of time.
 */
#ifndef ZIBS_THREAD_STATES_H
#define ZIBS_THREAD_STATES_H

#include "lib/sampler/perf_rings.h"
#include "lib/sampler/queue_delay.h"
#include "lib/sampler/wait_strata.h"
#include "lib/sampler/wakers.h"

struct zibs_thread {
	enum zibs_thread_state state;
	enum {
		ZIBS_THREAD_FOLLOWED,
		ZIBS_THREAD_UNSEEN,  /* nothing has told its state yet */
		ZIBS_THREAD_GUESSED, /* only /proc has, which a record may still contradict */
		ZIBS_THREAD_LOST,    /* its records may be missing */
		ZIBS_THREAD_MISSING, /* /proc has it no longer, and its last records may still come
				      */
		ZIBS_THREAD_ENDED,
	} certainty;
	uint64_t since_ns;   /* its time up to here is accounted for */
	uint64_t heard_ns;   /* of its last record, or of the last check that it is alive */
	uint64_t running_ns; /* that is in no sample yet */
	/* The thread's numbers and, while it is off the CPU, where it waits. It owns the stack. */
	struct zibs_sample wait;
	uint64_t looked_ns; /* when /proc was asked for this wait's stack, or 0 */
	struct zibs_wakeup wakeup;
	struct zibs_queue_delay delay;
	struct zibs_strata *strata;
};

/* The caller fills in the first three members, and the rest starts as zeros. */
struct zibs_threads {
	const struct zibs_event *event;
	const struct zibs_sink *sink;
	bool wakeups_traced;
	struct zibs_thread **by_tid;
	struct zibs_thread **all;
	size_t count;
	size_t capacity;
	struct zibs_last_runs last_runs;
	uint64_t lost_until_ns;
};

/* Those that return a number return 0, -ENOMEM, or what the sink does. */
int zibs_threads_init(struct zibs_threads *threads, size_t cpu_limit);
void zibs_threads_release(struct zibs_threads *threads);
/* Return: NULL if it is not followed. */
struct zibs_thread *zibs_threads_find(const struct zibs_threads *threads, uint32_t tid);

/* A thread that is there already, unless it is known; and one that is born. */
int zibs_threads_add(struct zibs_threads *threads, const struct zibs_perf_id *id);
int zibs_threads_fork(struct zibs_threads *threads, const struct zibs_perf_id *id);
int zibs_threads_exec(struct zibs_threads *threads, const struct zibs_perf_id *id);
int zibs_threads_exit(struct zibs_threads *threads, const struct zibs_perf_id *id, uint32_t cpu);
/* @place, which may be NULL, has the ip, flags, registers and stack of the switch. */
int zibs_threads_switch_out(struct zibs_threads *threads, const struct zibs_perf_id *id,
			    uint32_t cpu, bool preempted, const struct zibs_sample *place);
int zibs_threads_switch_in(struct zibs_threads *threads, const struct zibs_perf_id *id,
			   uint32_t cpu);
/* Records from between these times may be missing. That time gets no state. */
int zibs_threads_lose(struct zibs_threads *threads, uint64_t start_ns, uint64_t end_ns);

/* Says that all up to @now_ns has been told. Then come the timer's samples, and then the flush. */
int zibs_threads_advance(struct zibs_threads *threads, uint64_t now_ns);
/* Gives some of its thread's running time the stack of @sample. */
int zibs_threads_take_timer(struct zibs_threads *threads, const struct zibs_sample *sample);
/* Pours the time that has been held back for long, or @all of it, and forgets ended threads. */
int zibs_threads_flush(struct zibs_threads *threads, uint64_t now_ns, bool all);

#endif
