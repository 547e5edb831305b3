/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One measurement from start to end: its command, its signals, and what makes it stop. */
#ifndef ZIBS_RUN_H
#define ZIBS_RUN_H

#include <sys/resource.h>

#include "run/targets.h"
#include "run/workload.h"

struct run {
	const struct targets *targets;
	struct workload workload;
	int signal_fd;
	int signal;	/* the one that ended the run, or 0 */
	bool signalled; /* the command has had it too */
	bool over;
	uint64_t launched_ns; /* 0 until then */
	uint64_t targets_checked_ns;
	bool ended_by_us;
	bool stdout_to_stderr;
	/* As zibs found them, and as the command is to have them. */
	sigset_t mask;
	sighandler_t handlers[4];
	struct rlimit files;
};

/*
 * Takes over SIGINT, SIGTERM and SIGHUP, and forks the command. Call run_finish() after a failure
 * too. These return 0, or an exit status after saying why.
 */
int run_prepare(struct run *run, const struct targets *targets, bool stdout_to_stderr);
int run_launch(struct run *run);
/* Launches, and waits for the targets' delay. */
int run_launch_and_delay(struct run *run);
/* After run_end_command(): forks the command once more, for run_launch(). */
int run_again(struct run *run);
/* Sets the pids, tids, cgroup and cpus; they point into @run and its targets. */
void run_aim(const struct run *run, struct zibs_sampler_opts *opts);
/*
 * Sleeps until @fd (or -1) has input, @timeout_ms pass, @deadline_ns (or 0) comes or the run is
 * over. Return: whether the run goes on and the deadline is still ahead.
 */
bool run_wait(struct run *run, int fd, int timeout_ms, uint64_t deadline_ns);
/* Notes the signals that have come. Return: whether one of them asks zibs to stop. */
bool run_take_signals(struct run *run);
/* Ends the command if it still runs. Return: its status; 0 if there is none, or zibs ended it. */
int run_end_command(struct run *run);
/*
 * The same, and lets go of the rest. If measuring has @failed, as on a full disk, the command first
 * runs for as long as it would have.
 */
int run_finish(struct run *run, bool failed);

#endif
