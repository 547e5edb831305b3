/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells of the target's tasks as they come and go.
 *
 * A probe's perf event cannot be inherited: the kernel would look for the binary's path in the
 * memory of the process that forks, and fail the fork. So each process needs events of its own.
 */
#ifndef ZIBS_PROBE_WATCH_H
#define ZIBS_PROBE_WATCH_H

#include "lib/sampler/perf_rings.h"
#include "lib/sampler/target.h"

enum task_change {
	TASK_BEGAN,	   /* it may be told more than once */
	TASK_BEGAN_THREAD, /* the same, where it is known to be no new process */
	TASK_RAN_PROGRAM,
	TASK_ENDED,
};

typedef void (*task_change_fn)(enum task_change change, pid_t tid, void *arg);

/* For a command: a process of ours traces it, and holds each new task until we have seen it. */
struct tracer {
	pid_t pid; /* 0 if there is none */
	int socket;
};

/* Return: whether the command may be traced. */
bool tracer_start(struct tracer *tracer, pid_t command, int epoll_fd);
/* Return: false if the tracer has given up waiting for this, and traces no more. */
bool tracer_serve(struct tracer *tracer, task_change_fn fn, void *arg);
/* The tasks run on, untraced. */
void tracer_stop(const struct tracer *tracer);
void tracer_release(struct tracer *tracer);

/* For processes that were running already, which tracing would disturb. It tells a moment late. */
int fork_watch_open(struct zibs_perf_rings *rings, const struct zibs_target *target, int epoll_fd);
/* @fn hears of a new process that has gone already, too. Return: false if some changes were lost.
 */
bool fork_watch_serve(struct zibs_perf_rings *rings, task_change_fn fn, void *arg);

#endif
