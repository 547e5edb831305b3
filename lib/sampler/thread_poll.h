/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Asks /proc for what the records of switches do not tell about the threads that are followed. */
#ifndef ZIBS_THREAD_POLL_H
#define ZIBS_THREAD_POLL_H

#include "lib/sampler/target.h"
#include "lib/sampler/thread_states.h"

struct zibs_thread_poll {
	size_t copy_bytes;
	bool only_helps;    /* perf samples the stacks of switches, and so finds the common waits */
	size_t young_reads; /* in this poll */
	size_t next;	    /* the thread whose turn it is, where not all can be looked at */
	bool denied;	    /* some thread's stack could not be read */
};

/* Both return 0 or -ENOMEM. The first adds the target's threads, as from @since_ns. */
int zibs_threads_list(struct zibs_threads *threads, const struct zibs_target *target,
		      uint64_t since_ns);
/* After a flush: reads the states, stacks and queue delays that are missing. */
int zibs_threads_poll(struct zibs_threads *threads, struct zibs_thread_poll *poll, uint64_t now_ns);

#endif
