/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Asks a running HotSpot JVM to write its perf map, as `jcmd PID Compiler.perfmap` does. The JVM
 * opens a socket for such requests when it gets SIGQUIT and finds a certain file in its /tmp.
 */
#ifndef ZIBS_JVM_H
#define ZIBS_JVM_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct jvm {
	pid_t pid;
	pid_t own_pid;
	int proc_fd; /* its directory in /proc, and its /tmp; both stay the caller's */
	int tmp_fd;
	bool may_signal;       /* the user named this very process */
	uint64_t signalled_ns; /* 0 if it was not */
	bool has_trigger;      /* that file awaits the signal's arrival */
};

/*
 * Return: 0 once the map is written, -EAGAIN while it does not listen yet, -EBUSY if it is stopped
 * or took too long to answer, or another -errno if it is no use to ask again.
 */
int jvm_ask_for_map(struct jvm *jvm);
/* Removes that file, unless the signal may still arrive: without it, the JVM prints its threads. */
void jvm_release(struct jvm *jvm);

#endif
