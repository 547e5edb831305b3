/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The user's command: forked first, so that it can be targeted, and held until all is ready. */
#ifndef ZIBS_WORKLOAD_H
#define ZIBS_WORKLOAD_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

/* All zero is none. */
struct workload {
	pid_t pid;
	const char *name;
	int gate; /* a socket to the child; -1 once it is launched */
	bool exited;
	int wait_status;
};

/* These two return 0, or an exit status after saying why. The command gets @mask. */
int workload_fork(struct workload *workload, char **argv, const sigset_t *mask,
		  bool stdout_to_stderr);
int workload_launch(struct workload *workload);

/* Return: whether it has exited. */
bool workload_reap(struct workload *workload);
/* Ends one that was never launched; one that runs is left alone. */
void workload_cancel(struct workload *workload);
/* As a shell gives it: 128 and the number, after a signal. */
int workload_status(const struct workload *workload);

#endif
