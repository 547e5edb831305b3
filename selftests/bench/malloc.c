// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: bench-malloc ROUNDS LIVE
 *
 * Prints the thread's CPU time for a malloc() and free() of 16 to 128 bytes, in ns: the median of
 * so many rounds. It rests between them, so that a recorder on a busy machine can keep up. Each
 * block is released once LIVE later ones are allocated.
 */
#include <stdio.h>
#include <unistd.h>

#include "lib/util.h"

#define PAIRS 65536
#define ROUNDS_MAX 1000
#define LIVE_MAX 1024

static __attribute__((noinline)) uint64_t time_round(size_t live)
{
	static void *volatile blocks[LIVE_MAX];
	uint64_t start_ns = zibs_thread_cpu_ns();

	for (size_t i = 0; i < PAIRS; i++) {
		blocks[i % LIVE_MAX] = malloc(16 + i % 8 * 16);
		free(blocks[(i - live) % LIVE_MAX]);
		blocks[(i - live) % LIVE_MAX] = NULL;
	}
	return zibs_thread_cpu_ns() - start_ns;
}

static int compare_times(const void *left, const void *right)
{
	return ZIBS_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

int main(int argc, char **argv)
{
	size_t rounds = argc == 3 ? strtoul(argv[1], NULL, 10) : 0;
	uint64_t times_ns[ROUNDS_MAX], median_ns;

	if (!rounds || rounds > ROUNDS_MAX)
		return 2;
	for (size_t i = 0; i < rounds; i++) {
		times_ns[i] = time_round(strtoul(argv[2], NULL, 10));
		usleep(1000);
	}
	zibs_sort(times_ns, rounds, sizeof(*times_ns), compare_times);
	median_ns = times_ns[rounds / 2];
	printf("%.2f\n", (double)median_ns / PAIRS);
	return 0;
}
