// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * share false|true|padded|processes|private [MILLIONS]: two workers, on the first two CPUs, each
 * count that far, and on until the other has too.
 *
 *   false      in neighbouring members of one struct
 *   true       in one member, atomically
 *   padded     in members that lie a cache line apart
 *   processes  as for false, but as two processes that map the struct at different addresses
 *   private    as for true, but as two processes with a copy each at the same address
 */
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

#define BATCH 20000

static struct counters {
	volatile long left;
	volatile long right;
	char padding[48];
	volatile long apart;
} __attribute__((aligned(64))) counters;

struct worker {
	void (*count)(struct counters *in);
	struct counters *in;
	int cpu;
};

static unsigned long batches;
static volatile bool *arrived; /* by CPU */

#define COUNTER(name, step)                                             \
	static __attribute__((noinline)) void name(struct counters *in) \
	{                                                               \
		for (int i = 0; i < BATCH; i++)                         \
			(step);                                         \
	}

COUNTER(count_left, in->left++)
COUNTER(count_right, in->right++)
COUNTER(count_apart, in->apart++)
COUNTER(count_together, __atomic_fetch_add(&in->left, 1, __ATOMIC_RELAXED))

static void *work(void *arg)
{
	const struct worker *worker = arg;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(worker->cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "cannot run on CPU %d", worker->cpu);
	for (unsigned long done = 0; !arrived[0] || !arrived[1]; done++) {
		worker->count(worker->in);
		if (done == batches)
			arrived[worker->cpu] = true;
	}
	return NULL;
}

static void run_threads(struct worker *workers)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, work, &workers[1]))
		errx(1, "cannot start a thread");
	work(&workers[0]);
	pthread_join(thread, NULL);
}

static void run_processes(struct worker *workers, bool shared)
{
	int fd = memfd_create("counters", 0);
	pid_t child;

	if (fd < 0 || ftruncate(fd, sizeof(counters)))
		err(1, "cannot make shared memory");
	for (int i = 0; i < 2 && shared; i++) {
		workers[i].in =
			mmap(NULL, sizeof(counters), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		if (workers[i].in == MAP_FAILED)
			err(1, "cannot map shared memory");
	}
	child = fork();
	if (child < 0)
		err(1, "cannot fork");
	work(&workers[!child]);
	if (child)
		waitpid(child, NULL, 0);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	struct worker workers[] = { { count_left, &counters, 0 }, { count_right, &counters, 1 } };
	bool shared = !strcmp(mode, "processes"), private = !strcmp(mode, "private");

	batches = argument(argc, argv, 2, 5) * MILLION / BATCH;
	arrived = mmap(NULL, 2, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (arrived == MAP_FAILED)
		err(1, "cannot map shared memory");
	if (!strcmp(mode, "true") || private)
		workers[0].count = workers[1].count = count_together;
	else if (!strcmp(mode, "padded"))
		workers[1].count = count_apart;
	else if (strcmp(mode, "false") != 0 && !shared)
		errx(2, "give false, true, padded, processes or private");
	if (shared || private)
		run_processes(workers, shared);
	else
		run_threads(workers);
	return 0;
}
