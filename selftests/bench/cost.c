// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage, in a guest: bench-cost ROUNDS BATCH RECORDER [ARGUMENT...]
 *
 * Runs a recorder on CPU 2. Its command must start a worker on CPU 1, write the worker's pid to
 * descriptor 3, and wait for it: perf would take a stop of the command itself for its end. Prints
 * the samples, the NMIs, their instructions and MSR accesses, and all the instructions of CPU 2 in
 * the recorder's turns.
 *
 * An emulated CPU gives samples slowly, and a busy host more slowly still. So the two take turns:
 * the worker runs until a BATCH of samples has gathered, and then the recorder for half a second.
 * It wakes as often for each sample, and finds as much to do, as on a real machine. Nothing forks
 * meanwhile, which would give the recorder work too.
 */
#include <err.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../model/control.h"

#define SAMPLED_CPU 1
#define RECORDER_CPU 2
#define READY_FD 3
#define POLL_US 5000
#define DRAIN_US 500000

static int64_t sampled(enum zen_tally tally)
{
	return zen_tally(tally, ZEN_BOTH, SAMPLED_CPU);
}

static int64_t recorder_instructions(void)
{
	return zen_tally(ZEN_TALLY_instructions, ZEN_BOTH, RECORDER_CPU);
}

/* Return: the recorder's pid, once the @worker runs. */
static pid_t start_recorder(char **argv, pid_t *worker)
{
	char line[16] = "";
	cpu_set_t cpus;
	pid_t recorder;
	int ready[2];

	CPU_ZERO(&cpus);
	CPU_SET(RECORDER_CPU, &cpus);
	if (pipe(ready))
		err(EXIT_FAILURE, "pipe");
	recorder = fork();
	if (recorder < 0)
		err(EXIT_FAILURE, "fork");
	if (!recorder) {
		if (!sched_setaffinity(0, sizeof(cpus), &cpus) && dup2(ready[1], READY_FD) >= 0)
			execvp(argv[0], argv);
		err(EXIT_FAILURE, "%s", argv[0]);
	}
	close(ready[1]);
	if (read(ready[0], line, sizeof(line) - 1) <= 0)
		errx(EXIT_FAILURE, "%s did not start its command", argv[0]);
	*worker = (pid_t)strtol(line, NULL, 10);
	if (*worker <= 0)
		errx(EXIT_FAILURE, "the command gave no pid");
	return recorder;
}

int main(int argc, char **argv)
{
	pid_t recorder, worker;
	int64_t waiting = 0; /* timers that ran on while it was stopped */
	long rounds, batch;

	if (argc < 4 || !zen_present())
		errx(2, "usage, in a guest: bench-cost ROUNDS BATCH RECORDER [ARGUMENT...]");
	rounds = strtol(argv[1], NULL, 10);
	batch = strtol(argv[2], NULL, 10);
	recorder = start_recorder(argv + 3, &worker);
	kill(worker, SIGSTOP);
	usleep(DRAIN_US);
	zen_reset_tallies();
	for (long round = 1; round <= rounds; round++) {
		kill(recorder, SIGSTOP);
		waitpid(recorder, NULL, WUNTRACED);
		waiting -= recorder_instructions();
		kill(worker, SIGCONT);
		while (sampled(ZEN_TALLY_latched) < round * batch)
			usleep(POLL_US);
		kill(worker, SIGSTOP);
		waiting += recorder_instructions();
		kill(recorder, SIGCONT);
		usleep(DRAIN_US);
	}
	kill(worker, SIGKILL);
	waitpid(recorder, NULL, 0);
	printf("%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n",
	       sampled(ZEN_TALLY_latched), sampled(ZEN_TALLY_nmis_taken),
	       sampled(ZEN_TALLY_nmi_instructions), sampled(ZEN_TALLY_nmi_msr_accesses),
	       recorder_instructions() - waiting);
	return 0;
}
