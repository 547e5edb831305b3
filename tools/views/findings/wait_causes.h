/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which waits hold the target up. The longest is often harmless, as an idle pool's is, so each wait
 * is charged to a cause: the lock that it was for, or else whatever went on at the end of its chain
 * of wakers. Documentation/reference/methods.md gives the rules.
 */
#ifndef ZIBS_FINDINGS_WAIT_CAUSES_H
#define ZIBS_FINDINGS_WAIT_CAUSES_H

#include "views/findings/wait_graph.h"

/* The part that an activity plays in a cause. */
enum wait_role {
	ROLE_WAITER, /* it waits for the lock, or for another thread */
	ROLE_HOLDER, /* what the lock's holder does meanwhile */
	ROLE_END,    /* at the end of the chain */
	WAIT_ROLES,
};

struct wait_cause {
	bool is_lock;
	double ns;	   /* of all threads that it holds up */
	double others_ns;  /* the part of those that wait for it through a chain */
	double busiest_ns; /* the most that one of those threads ran */
	uint64_t waits;
	uint64_t samples;
	size_t threads;
	const struct thread_history *last_thread;
	double rank;
	struct main_part {
		const struct activity *activity; /* with the most time in that role, or NULL */
		const char *comm;
		double ns;
		double all_ns; /* of the role */
	} parts[WAIT_ROLES];
};

/* Whether threads wait for it through other threads, and not only in it. */
bool wait_cause_holds_up_others(const struct wait_cause *cause);
/* Return: the causes that are worth telling, the worst first. */
GArray *wait_causes_find(const struct wait_graph *graph);
/* Return: the time for which threads waited for a CPU, or 0 if that is not worth telling. */
double wait_causes_cpu_ns(const struct wait_graph *graph);

#endif
