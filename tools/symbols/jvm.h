/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Asks a running HotSpot JVM to write its perf map, as `jcmd PID Compiler.perfmap` does. The JVM
 * opens a socket for such requests when it gets SIGQUIT and finds a certain file in its /tmp.
 */
#ifndef ZIBS_JVM_H
#define ZIBS_JVM_H

#include <stdbool.h>
#include <sys/types.h>

struct jvm {
	pid_t pid;
	pid_t own_pid;
	int tmp_fd; /* its /tmp, which stays the caller's */
	bool signalled;
	bool made_file;
};

/* Return: 0 once the map is written, -EAGAIN while it does not listen yet, or another -errno. */
int jvm_ask_for_map(struct jvm *jvm);
/* Removes that file. */
void jvm_release(struct jvm *jvm);

#endif
