/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ZIBS_UTIL_H
#define ZIBS_UTIL_H

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define NSEC_PER_SEC 1000000000ULL
#define NSEC_PER_MSEC 1000000ULL

static inline uint64_t zibs_timespec_ns(const struct timespec *time)
{
	return (uint64_t)time->tv_sec * NSEC_PER_SEC + (uint64_t)time->tv_nsec;
}

static inline uint64_t zibs_clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return zibs_timespec_ns(&now);
}

/* The clock of every sample and side-band record. */
static inline uint64_t zibs_now_ns(void)
{
	return zibs_clock_ns(CLOCK_MONOTONIC);
}

static inline uint64_t zibs_thread_cpu_ns(void)
{
	return zibs_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* Makes room for @needed items in the array that @items points to. Return: 0 or -ENOMEM. */
static inline int zibs_array_reserve(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	void **array = items;
	void *grown;

	if (needed <= *capacity)
		return 0;
	if (needed < 2 * *capacity)
		needed = 2 * *capacity;
	grown = reallocarray(*array, needed, item_size);
	if (!grown)
		return -ENOMEM;
	*array = grown;
	*capacity = needed;
	return 0;
}

#define ZIBS_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

typedef int (*zibs_compare_fn)(const void *, const void *);

/* As qsort(), but an empty array may be NULL. */
static inline void zibs_sort(void *items, size_t count, size_t item_size, zibs_compare_fn compare)
{
	if (count)
		qsort(items, count, item_size, compare);
}

/* How many of the sorted @items are not above @key. */
static inline size_t zibs_count_up_to(const void *key, const void *items, size_t count,
				      size_t item_size, zibs_compare_fn compare)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = (low + count) / 2;

		if (compare((const char *)items + middle * item_size, key) <= 0)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

#endif
