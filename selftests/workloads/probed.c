// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: probed SCENE [COUNT]
 *
 * Calls functions a known number of times, in the ways that are hard to probe. Each scene says
 * which. It fails if a function gives a wrong result.
 */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noipa))
#define THREADS 3
#define PAGE_BYTES 4096
#define DEPTH 100 /* beyond the 64 of the kernel's return probes */

struct customer {
	char name[16];
	short rank;
};

struct order {
	long id;
	const char *item;
	struct customer *customer;
	unsigned char sizes[4];
};

static long count = 100;
static volatile long sink;
static jmp_buf way_out;

APART static long leaf(long n)
{
	return n - 2;
}

APART static void touch_page(void)
{
	char *page = mmap(NULL, PAGE_BYTES, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	*page = 1;
	sink = munmap(page, PAGE_BYTES);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
APART static void descend(int levels)
{
	touch_page();
	if (levels > 1)
		descend(levels - 1);
	sink++;
}

APART static long wrapper(long n)
{
	return leaf(n + 1000);
}

APART static void escape(long n)
{
	if (n % 2)
		longjmp(way_out, 1);
}

/* Optimised, its loop goes back to its first instruction. */
APART static void count_down(volatile int *left)
{
	while (--*left)
		continue;
}

static inline __attribute__((always_inline)) void inlined(long amount)
{
	sink += amount;
}

APART static int ship(struct order *order, int priority)
{
	long total = order->id + priority;

	sink = total; /* the probed line */
	return -priority;
}

static void *call_leaf(void *unused)
{
	for (long i = 0; i < count; i++) {
		if (leaf(i) != i - 2)
			abort();
	}
	return unused;
}

static void *run_leaf_scene(void *arg)
{
	char **argv = arg;

	execl(argv[0], argv[0], "leaf", argv[2], NULL);
	abort();
}

/* leaf: COUNT times in each of three threads, of two children, and of the program that one runs. */
static void family(char **argv)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, call_leaf, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	for (int child = 0; child < 2; child++) {
		if (fork())
			continue;
		call_leaf(NULL);
		if (child)
			run_leaf_scene(argv);
		_exit(0);
	}
	while (wait(NULL) > 0)
		continue;
}

/* leaf: COUNT times, and as often in the program that a second thread then runs. */
static void exec_in_thread(char **argv)
{
	pthread_t thread;

	call_leaf(NULL);
	pthread_create(&thread, NULL, run_leaf_scene, argv);
	pthread_join(thread, NULL);
}

/* Each COUNT times, but inlined twice that. leaf is also reached through wrapper. */
static void shapes(void)
{
	for (volatile long i = 0; i < count; i++) {
		int left = 5;

		sink = wrapper(i);
		inlined(1);
		sink = leaf(i);
		inlined(2);
		count_down(&left);
		if (!setjmp(way_out))
			escape(i);
	}
}

/* ship: six orders, of which the last has no customer. */
static void orders(void)
{
	struct customer customer = { "ada", -3 };

	for (int i = 0; i < 6; i++) {
		struct order order = {
			100 + i, i % 2 ? "nail" : "screw", i < 5 ? &customer : NULL, { 1, 2, 3, 4 }
		};

		sink = ship(&order, i % 3);
	}
}

static void touch_pages(void)
{
	for (long i = 0; i < count; i++)
		touch_page();
}

/* So that zibs cannot take the hits as they come. */
static void while_parent_is_stopped(void (*work)(void))
{
	kill(getppid(), SIGSTOP);
	work();
	kill(getppid(), SIGCONT);
}

/* leaf: COUNT times for each line of the input, after which it answers. */
static void serve(void)
{
	char line[16];

	while (puts("ready") >= 0 && !fflush(stdout) && fgets(line, sizeof(line), stdin))
		call_leaf(NULL);
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "";

	if (argc > 2)
		count = strtol(argv[2], NULL, 10);
	if (!strcmp(scene, "leaf"))
		call_leaf(NULL);
	else if (!strcmp(scene, "family"))
		family(argv);
	else if (!strcmp(scene, "exec"))
		exec_in_thread(argv);
	else if (!strcmp(scene, "recursion"))
		descend(DEPTH); /* which touches a page at each level */
	else if (!strcmp(scene, "pages"))
		touch_pages();
	else if (!strcmp(scene, "unheard"))
		while_parent_is_stopped(touch_pages);
	else if (!strcmp(scene, "shapes"))
		shapes();
	else if (!strcmp(scene, "orders"))
		orders();
	else if (!strcmp(scene, "serve"))
		serve();
	else
		return 2;
	return 0;
}
