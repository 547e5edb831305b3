// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * stalls fill|walk [TURNS]: `add`, which has most of the ops, takes turns with the
 * named function, which has most of the time.
 *
 *   fill  a store to each line of memory that is half as large again as the model's L3
 *   walk  a chain of loads through it
 *
 * On the model it has the clock follow the cycles while it runs. It prints the cycles of both
 * functions, and the time that they took together, in cycles too.
 */
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "../model/control.h"
#include "workload.h"

#define LINES (192UL << 10)
#define CLOCK_MHZ 200
#define STRIDE 4099 /* prime, so that the chain passes through every line */

static struct line {
	struct line *next;
	long value;
} __attribute__((aligned(64))) lines[LINES];

static __attribute__((noinline)) void add(void)
{
	for (int i = 0; i < 2000; i++)
		asm volatile(".rept 48\n addq $1, %%rax\n .endr" : : : "rax");
}

static __attribute__((noinline)) void fill(void)
{
	static size_t next;
	volatile struct line *line = &lines[next % LINES];

	next += 4096;
	for (int i = 0; i < 4096; i++)
		line[i].value = i;
}

static __attribute__((noinline)) void walk(void)
{
	static struct line *at = lines;

	for (int i = 0; i < 512; i++)
		at = ((volatile struct line *)at)->next;
}

static int64_t cycles_of(void (*function)(void))
{
	int64_t before = zen_tally(ZEN_TALLY_cycles, ZEN_BOTH, sched_getcpu());

	function();
	return zen_tally(ZEN_TALLY_cycles, ZEN_BOTH, sched_getcpu()) - before;
}

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

int main(int argc, char **argv)
{
	void (*stall)(void) = argc > 1 && !strcmp(argv[1], "walk") ? walk : fill;
	int64_t adding = 0, stalling = 0, start_ns;

	zen_set(ZEN_SWITCH_clock_mhz, CLOCK_MHZ);
	for (size_t i = 0; i < LINES; i++)
		lines[i].next = &lines[(i + STRIDE) % LINES];
	start_ns = now_ns();
	for (unsigned long turns = argument(argc, argv, 2, 400); turns; turns--) {
		adding += cycles_of(add);
		stalling += cycles_of(stall);
	}
	printf("%" PRId64 " %" PRId64 " %" PRId64 "\n", adding, stalling,
	       (now_ns() - start_ns) * CLOCK_MHZ / 1000);
	zen_set(ZEN_SWITCH_clock_mhz, 0);
	return 0;
}
