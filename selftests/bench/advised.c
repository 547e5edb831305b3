// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: advised ADVICE MEGABYTES STEPS
 * For each kind of advice, a loop that needs it. With -DFOLLOWED the advice has been followed.
 * Both builds print the same sum.
 */
#define _GNU_SOURCE
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifndef FOLLOWED
#define FOLLOWED 0
#endif

#define HUGE_PAGE (2U << 20)
#define LOOP static __attribute__((noinline))

static size_t bytes, steps;

static void *allocate(size_t size, int pages)
{
	void *memory;

	if (posix_memalign(&memory, HUGE_PAGE, size) || madvise(memory, size, pages))
		err(1, "cannot allocate");
	return memset(memory, 1, size);
}

static uint64_t scramble(uint64_t number)
{
	return number * 6364136223846793005 + 1442695040888963407;
}

static size_t below(uint64_t random, size_t limit)
{
	return (random >> 32) * limit >> 32;
}

struct particle {
	uint64_t position, speed;
#if !FOLLOWED
	char history[112];
#endif
};

LOOP uint64_t split(void)
{
	size_t count = bytes / 128;
	struct particle *particles = allocate(count * sizeof(*particles), MADV_NOHUGEPAGE);

	for (size_t done = 0; done < steps; done += count)
		for (size_t i = 0; i < count; i++)
			particles[i].position += particles[i].speed;
	return particles[count / 2].position;
}

struct account {
#if FOLLOWED
	uint64_t balance, limit, rate;
	char owner[112], notes[120];
#else
	uint64_t balance;
	char owner[112];
	uint64_t limit;
	char notes[120];
	uint64_t rate;
#endif
};

LOOP uint64_t reorder(void)
{
	struct account *accounts = allocate(bytes, MADV_NOHUGEPAGE);
	uint64_t sum = 0, random = 1;

	for (size_t i = 0; i < steps; i++, random = scramble(random)) {
		const struct account *account = &accounts[below(random, bytes / sizeof(*account))];

		sum += account->balance * account->rate + account->limit;
	}
	return sum;
}

static _Alignas(64) struct counter {
	_Alignas(FOLLOWED ? 64 : 8) uint64_t events;
} counters[2];

/* Threads that share a CPU share its cache too. */
static void move_to_cpu(long number)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(number, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "cannot run on CPU %ld", number);
}

LOOP void *count_events(void *counter)
{
	move_to_cpu((struct counter *)counter - counters);
	for (size_t left = steps; left; left--)
		__atomic_fetch_add(&((struct counter *)counter)->events, 1, __ATOMIC_RELAXED);
	return NULL;
}

LOOP uint64_t pad(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, count_events, &counters[1]))
		errx(1, "cannot start a thread");
	count_events(&counters[0]);
	pthread_join(thread, NULL);
	return counters[0].events + counters[1].events;
}

LOOP uint64_t huge_pages(void)
{
	uint64_t *table = allocate(bytes, FOLLOWED ? MADV_HUGEPAGE : MADV_NOHUGEPAGE), random = 1;

	for (size_t i = 0; i < steps; i++)
		random = scramble(random + table[below(random, bytes / sizeof(*table))]);
	return random;
}

#define KEYS 100000
#define AHEAD 16

LOOP uint64_t prefetch(void)
{
	uint64_t *table = allocate(bytes, MADV_NOHUGEPAGE), sum = 0, random = 1;
	static uint32_t keys[KEYS + AHEAD];

	for (size_t done = 0; done < steps; done += KEYS) {
		for (size_t i = 0; i < KEYS; i++, random = scramble(random))
			keys[i] = (uint32_t)below(random, bytes / sizeof(*table));
		for (size_t i = 0; i < KEYS; i++) {
			uint64_t value = table[keys[i]] + i;

			if (FOLLOWED)
				__builtin_prefetch(&table[keys[i + AHEAD]]);
			for (int round = 0; round < 8; round++)
				value = scramble(value ^ value >> 29);
			sum += value;
		}
	}
	return sum;
}

#define COLUMNS 1000

LOOP uint64_t interchange(void)
{
	uint64_t(*matrix)[COLUMNS] = allocate(bytes, MADV_NOHUGEPAGE), sum = 0;
	size_t rows = bytes / sizeof(*matrix);

	for (size_t done = 0; done < steps; done += rows * COLUMNS) {
#if FOLLOWED
		for (size_t row = 0; row < rows; row++)
			for (size_t column = 0; column < COLUMNS; column++)
#else
		for (size_t column = 0; column < COLUMNS; column++)
			for (size_t row = 0; row < rows; row++)
#endif
				sum += matrix[row][column] ^ done;
	}
	return sum;
}

struct item {
	struct item *next;
	uint64_t values[7];
};

/* The count is a power of two, so this generator links all items into one ring. */
LOOP uint64_t flatten(void)
{
	struct item *items = allocate(bytes, MADV_NOHUGEPAGE);
	size_t count = bytes / sizeof(*items);
	uint64_t sum = 0;

	for (size_t i = 0; i < count; i++)
		items[i].next = scramble(i) % count ? &items[scramble(i) % count] : NULL;
	for (size_t done = 0; done < steps; done += count) {
#if FOLLOWED
		for (const struct item *item = items; item < items + count; item++)
#else
		for (const struct item *item = items; item; item = item->next)
#endif
			sum += item->values[0] ^ done;
	}
	return sum;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *advice;
		uint64_t (*run)(void);
	} loops[] = {
		{ "split", split },	  { "reorder", reorder },
		{ "pad", pad },		  { "huge-pages", huge_pages },
		{ "prefetch", prefetch }, { "interchange", interchange },
		{ "flatten", flatten },
	};

	for (size_t i = 0; argc == 4 && i < sizeof(loops) / sizeof(*loops); i++) {
		if (strcmp(argv[1], loops[i].advice) != 0)
			continue;
		bytes = strtoul(argv[2], NULL, 10) << 20;
		steps = strtoul(argv[3], NULL, 10);
		printf("%lu\n", loops[i].run());
		return 0;
	}
	errx(2, "usage: advised ADVICE MEGABYTES STEPS");
}
