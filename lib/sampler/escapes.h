/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The kernel takes a task's perf events away when it runs a program that is set-uid or that it may
 * not read, and its children then inherit none. This notices such a process, has events attached to
 * it anew if this user may do that, and adds up the CPU time that passes unseen.
 */
#ifndef ZIBS_ESCAPES_H
#define ZIBS_ESCAPES_H

#include "lib/sampler/tasks.h"

/* All zero is none. */
struct zibs_escapes {
	uint64_t count;
	uint64_t unseen_ns;
	uint64_t latest_ns;
	struct zibs_escape *loose; /* those that have no events */
	size_t loose_count;
	size_t loose_capacity;
};

/* Attaches to @pid, which escaped at @time_ns. Return: 0 or -errno. */
typedef int (*zibs_recapture_fn)(pid_t pid, uint64_t time_ns, void *arg);

/* Return: 0 or -ENOMEM. */
int zibs_escapes_add(struct zibs_escapes *escapes, pid_t pid, uint64_t time_ns);
/*
 * Calls @fn once for each new one. Time is added only if @sampling. Unless @now, it skips those
 * that it has looked at lately.
 */
void zibs_escapes_look(struct zibs_escapes *escapes, bool sampling, bool now, zibs_recapture_fn fn,
		       void *arg);
void zibs_escapes_release(struct zibs_escapes *escapes);

#endif
