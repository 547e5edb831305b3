/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps probes in all the processes of a target for one run, and hands over their hits. */
#ifndef ZIBS_PROBER_H
#define ZIBS_PROBER_H

#include "lib/sampler/target.h"
#include "probes/ring.h"

struct prober_options {
	const GPtrArray *probes;
	const struct zibs_target *target; /* these two must outlive the prober */
	bool is_command;		  /* its one process is about to run a program */
	struct hit_contents contents;
	size_t ring_bytes; /* a power of two, or 0 */
	/* If hits carry counters: gives a thread its own with prober_set_counters(). */
	void (*thread_began)(pid_t tid, void *arg);
	void *arg;
};

struct prober;

/* It starts disabled. Return: 0 or -errno. Free it after a failure too. */
int prober_new(const struct prober_options *options, struct prober **ret, struct zibs_error *err);
void prober_free(struct prober *prober);

void prober_start(struct prober *prober);
/* For good: the command's tasks are let go. Hits can still be drained. */
void prober_stop(struct prober *prober);

/* Drain when this is readable; a command's new tasks wait for that. */
int prober_fd(const struct prober *prober);
void prober_mark(struct prober *prober);
/* Follows the tasks, and then is as hit_ring_drain(). */
int prober_drain(struct prober *prober, hit_fn fn, void *arg);

/* @fds are perf events of that thread alone, as many as hits carry. The caller may close them. */
int prober_set_counters(struct prober *prober, pid_t tid, const int *fds);

/* Calls whose first hit found the ring full. */
uint64_t prober_lost(const struct prober *prober, size_t index);
/* Whether any hit of any probe did. */
bool prober_has_lost(const struct prober *prober);
/* How often the probe came late to a process, or not at all. */
uint64_t prober_gaps(const struct prober *prober, size_t index);
/* Return: a sentence on that for g_free(), or NULL if the probe was wherever it was due. */
char *prober_gap_words(const struct prober *prober, size_t index);

#endif
