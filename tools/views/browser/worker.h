/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A process that runs the browser's commands, one after another, and keeps the binaries that they
 * load. So the keys never wait for a scan, any step of it can be cancelled by ending the process,
 * and a command that exits over a bad option does not take the browser with it.
 */
#ifndef ZIBS_BROWSER_WORKER_H
#define ZIBS_BROWSER_WORKER_H

#include <sys/types.h>

#include "views/browser/request.h"

/* It starts as zeros. */
struct worker {
	pid_t pid; /* 0 if there is none */
	int socket;
	int output, messages; /* files in memory: its standard output and error */
	bool busy;
	int percent; /* of the pass that it is making; -1 between passes */
};

struct worker_result {
	int status;
	GString *packed; /* the lines; NULL unless the status is 0 */
	char *messages;
};

/* Cancels what it was doing. Return: 0 or -errno. */
int worker_start(struct worker *worker, const struct request *request, size_t width);
/* Does not wait. Return: whether it has finished; the caller then owns what @result has. */
bool worker_poll(struct worker *worker, struct worker_result *result);
/* Does nothing unless it is busy. */
void worker_cancel(struct worker *worker);
void worker_release(struct worker *worker);

#endif
