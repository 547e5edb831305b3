/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who waited for whom: each thread's intervals on the wall clock, which lead to their wakers'. */
#ifndef ZIBS_FINDINGS_WAIT_GRAPH_H
#define ZIBS_FINDINGS_WAIT_GRAPH_H

#include "lib/decode/wall.h"
#include "query/scan.h"

/* What a thread was doing. Equal ones have one address. Texts are interned, and any may be NULL. */
struct activity {
	enum zibs_thread_state state;
	enum zibs_wait_kind kind; /* if it was blocked */
	const char *call;	  /* what @symbol had called, such as usleep */
	const char *symbol;	  /* the nearest function of own code; NULL without a stack */
	const char *line;
	const char *dso;
	const char *callers[3];
	const char *lock;
	uint64_t lock_place; /* in its page: it tells namesakes apart, and is the same in every run
			      */
};

struct interval {
	uint64_t start_ns;
	uint64_t duration_ns;
	uint64_t weight_ns; /* that it stands for */
	const struct activity *activity;
	uint32_t waits; /* likewise */
	uint32_t waker; /* a tid, or 0 */
	bool selected;	/* by --where; the others are there for chains to pass through */
};

struct thread_history {
	size_t input;
	const char *comm; /* its last name */
	uint64_t comm_ns;
	GArray *intervals; /* by start */
	double running_ns;
	double runnable_ns;
};

struct wait_graph {
	struct map threads; /* an input and a tid -> struct thread_history */
	double elapsed_ns;  /* summed over the inputs */
	double running_ns;
	double busiest_ns; /* the most that one thread ran */
	bool wakers_inferred;
};

/* Reads the wall clock's samples in a pass of its own. Release @graph after a failure too. */
int wait_graph_build(struct wait_graph *graph, const struct selection *selection,
		     const struct zibs_event *wall, struct zibs_error *err);
void wait_graph_release(struct wait_graph *graph);

/* A thread, and what it did at some moment. */
struct chain_link {
	const struct thread_history *thread;
	const struct interval *interval;
};

/*
 * Moves @link to the thread that later ended its wait, and to what that did at @time_ns.
 * Return: false, with @link unchanged, at the end of the chain.
 */
bool wait_graph_follow(const struct wait_graph *graph, struct chain_link *link, uint64_t time_ns);

#endif
