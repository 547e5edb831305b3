// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * regions SCENE [NUMBER]: uses regions in the way that one of the functions below describes. Work
 * is either page faults or instructions, so that its amount is known.
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zibs-region.h>

#include "workload.h"

#define TEAM 4

static unsigned long number;

static void fault(size_t pages)
{
	size_t size = pages * getpagesize();
	volatile char *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	madvise((void *)memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += getpagesize())
		memory[at] = 1;
	munmap((void *)memory, size);
}

static void fault_in(const char *name, size_t pages)
{
	zibs_region_begin(name);
	fault(pages);
	zibs_region_end(name);
}

/* Two instructions a pass, one of them a branch. Left to itself, gcc 14 would unroll it. */
static __attribute__((noinline)) void spin(unsigned long passes)
{
#pragma GCC unroll 1
	do
		asm volatile("");
	while (--passes);
}

static void spin_in(const char *name, unsigned long passes)
{
	zibs_region_begin(name);
	spin(passes);
	zibs_region_end(name);
}

/* One name in two places, and two names from one buffer. */
static void nested(void)
{
	char name[16];

	errno = EDOM;
	zibs_region_begin("outer");
	if (errno != EDOM)
		errx(1, "errno changed");
	fault(100);
	for (int i = 0; i < 3; i++)
		fault_in("inner", 200);
	zibs_region_end(NULL);
	fault_in("inner", 300);
	for (int i = 0; i < 4; i++) {
		snprintf(name, sizeof(name), "step %d", i % 2);
		fault_in(name, i % 2 ? 200 : 100);
	}
	fault_in("=\033[2J,\"", 100);
}

static void *work(void *pages)
{
	fault_in("work", *(size_t *)pages);
	return NULL;
}

static void run_team(size_t pages)
{
	pthread_t team[TEAM];

	for (int i = 0; i < TEAM; i++)
		if (pthread_create(&team[i], NULL, work, &pages))
			errx(1, "cannot start a thread");
	for (int i = 0; i < TEAM; i++)
		pthread_join(team[i], NULL);
}

/* The threads are not in their creator's region. */
static void threads(void)
{
	zibs_region_begin("main");
	run_team(200);
	zibs_region_end("main");
}

/* NUMBER teams, one after the other. */
static void churn(void)
{
	for (unsigned long i = 0; i < number; i++)
		run_team(1);
}

/* The child ends a region that its parent began, has one of its own, and runs `regions nested`. */
static void family(void)
{
	zibs_region_begin("parent");
	if (!fork()) {
		zibs_region_end("parent");
		fault_in("child", 400);
		execl("/proc/self/exe", "regions", "nested", NULL);
		err(1, "exec");
	}
	wait(NULL);
	zibs_region_end("parent");
}

static void crash(void)
{
	fault_in("done", 100);
	zibs_region_begin("doomed");
	raise(SIGKILL);
}

/* Two stray ends, one that is missing, and eight levels too many. */
static void unbalanced(void)
{
	zibs_region_end(NULL);
	zibs_region_begin("outer");
	zibs_region_end("other");
	zibs_region_begin("forgotten");
	zibs_region_end("outer");
	for (int i = 0; i < 40; i++)
		zibs_region_begin("d");
	for (int i = 0; i < 40; i++)
		zibs_region_end("d");
	fault_in("after", 100);
}

/* NUMBER million passes in all: 40% in a, 30% in a/b, 20% in c and 10% outside. */
static void phases(void)
{
	const unsigned long rounds = 10, tenth = number * MILLION / rounds / 10;

	for (unsigned long i = 0; i < rounds; i++) {
		zibs_region_begin("a");
		spin(4 * tenth);
		spin_in("b", 3 * tenth);
		zibs_region_end("a");
		spin_in("c", 2 * tenth);
		spin(tenth);
	}
}

/* With a region open, it becomes `regions outside`, which has none. */
static void abandon(void)
{
	zibs_region_begin("abandoned");
	execl("/proc/self/exe", "regions", "outside", NULL);
	err(1, "exec");
}

static void outside(void)
{
	spin(200 * MILLION);
}

/* NUMBER regions, each of a short sleep and a million passes. */
static void naps(void)
{
	char name[32];

	for (unsigned long i = 0; i < number; i++) {
		snprintf(name, sizeof(name), "nap%lu", i);
		zibs_region_begin(name);
		usleep(10000);
		spin(MILLION);
		zibs_region_end(name);
	}
}

/* NUMBER empty regions in one that counts what they cost. */
static void empty(void)
{
	zibs_region_begin("all");
	for (unsigned long left = number; left; left--) {
		zibs_region_begin("empty");
		zibs_region_end("empty");
	}
	zibs_region_end("all");
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		{ "nested", nested }, { "threads", threads }, { "churn", churn },
		{ "family", family }, { "crash", crash },     { "unbalanced", unbalanced },
		{ "phases", phases }, { "abandon", abandon }, { "outside", outside },
		{ "naps", naps },     { "empty", empty },
	};

	number = argument(argc, argv, 2, 1);
	for (size_t i = 0; argc > 1 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (!strcmp(argv[1], scenes[i].name)) {
			scenes[i].play();
			return 0;
		}
	}
	errx(2, "name a scene");
}
