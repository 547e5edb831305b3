// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * orders walk|wait|probe [THOUSANDS]: prints a line, then takes that many steps that miss every
 * cache. walk() follows the member `next` of orders on the heap; probe() reads `hits` in a static
 * array. wait is walk, but only after a line of input.
 */
#include <malloc.h>
#include <stdio.h>
#include <string.h>

#include "workload.h"

#define COUNT (1UL << 18)

struct order {
	long id;
	long price;
	char side;
	double fees[13];
	struct order *next;
	unsigned int open : 1, urgent : 1;
} __attribute__((aligned(64)));

static struct bucket {
	long key;
	struct {
		int misses;
		int hits;
	} stats;
	char name[48];
} buckets[COUNT];

/* Of full period, so one cycle through all, in an order that no prefetcher follows. */
static size_t successor(size_t index)
{
	return (index * 1664525 + 1013904223) % COUNT;
}

static struct order *make_orders(void)
{
	struct order *orders;

	mallopt(M_MMAP_MAX, 0);
	orders = aligned_alloc(_Alignof(struct order), COUNT * sizeof(*orders));
	if (!orders)
		err(1, "cannot allocate the orders");
	for (size_t i = 0; i < COUNT; i++)
		orders[i].next = &orders[successor(i)];
	return orders;
}

static __attribute__((noinline)) long walk(const struct order *order, unsigned long steps)
{
	long total = 0;

	while (steps--) {
		if (steps % 8 == 0)
			total += order->price;
		order = order->next; /* the planted walk */
	}
	return total;
}

static __attribute__((noinline)) long probe(unsigned long steps)
{
	long total = 0;

	for (size_t i = 0; steps--; i = successor(i))
		total += buckets[i].stats.hits; /* the planted probe */
	return total;
}

int main(int argc, char **argv)
{
	unsigned long steps = argument(argc, argv, 2, 3000) * 1000;
	const char *mode = argc > 1 ? argv[1] : "";
	struct order *orders = NULL;
	volatile long total;

	if (strcmp(mode, "walk") != 0 && strcmp(mode, "wait") != 0 && strcmp(mode, "probe") != 0)
		errx(2, "usage: orders walk|wait|probe [THOUSANDS]");
	if (strcmp(mode, "probe") != 0)
		orders = make_orders();
	/* Until it is written, a page is the one page of zeros, which stays in the cache. */
	for (size_t i = 0; !orders && i < COUNT; i += 4096 / sizeof(*buckets))
		buckets[i].stats.hits = argc;
	if (puts("ready") < 0 || fflush(stdout))
		err(1, "cannot write");
	if (!strcmp(mode, "wait") && getchar() == EOF)
		errx(1, "no line came");
	total = orders ? walk(orders, steps) : probe(steps);
	(void)total;
	free(orders);
	return 0;
}
