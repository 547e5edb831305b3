// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * pingpong [THOUSANDS [DISTANCE [CPU]]]: two processes, on CPU 0 and that one, each increment a
 * word of one shared page that many times, in bump(). The words lie DISTANCE bytes apart (8).
 */
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

#define PAGE_BYTES 4096

struct page {
	volatile unsigned long words[PAGE_BYTES / 2 / sizeof(long)];
	volatile unsigned long arrived[2];
};

static __attribute__((noinline)) void bump(volatile unsigned long *word, unsigned long times)
{
	while (times--)
		*word += 1;
}

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "cannot run on CPU %d", cpu);
}

int main(int argc, char **argv)
{
	unsigned long rounds = argument(argc, argv, 1, 1000);
	unsigned long apart = argument(argc, argv, 2, 8) / sizeof(long);
	struct page *page =
		mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int child;

	if (page == MAP_FAILED)
		err(1, "cannot map a page");
	if (apart >= sizeof(page->words) / sizeof(long))
		errx(2, "the distance must be below %zu", sizeof(page->words));
	move_to((int)argument(argc, argv, 3, 1));
	child = fork();
	if (child < 0)
		err(1, "cannot fork");
	if (!child)
		move_to(0);
	/* Each goes on until both have done their rounds, so that they overlap on any host. */
	for (unsigned long round = 0; !page->arrived[0] || !page->arrived[1]; round++) {
		bump(&page->words[child ? 0 : apart], 1000);
		if (round == rounds)
			page->arrived[!child] = 1;
	}
	return child && wait(NULL) < 0;
}
