/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * One thread's counters. perf changes the lock in an event's page whenever it moves, stops or
 * starts its counter, as at every context switch. So as long as the locks add up to what they did,
 * one look at the pages stays true, and a reading is little more than RDPMC and RDTSC.
 */
#ifndef ZIBS_REGION_COUNTERS_H
#define ZIBS_REGION_COUNTERS_H

#include <linux/perf_event.h>
#include <stdbool.h>

#include "lib/region/channel.h"

struct region_counter {
	const volatile struct perf_event_mmap_page *page; /* NULL if it is not mapped */
	uint64_t offset;
	uint32_t number; /* for RDPMC */
	int fd;
};

struct region_counter_group {
	struct region_counter counters[REGION_GROUP_EVENTS];
	uint32_t count;
	uint32_t opened;
	uint32_t word; /* its first, in a reading */
	bool core;
	bool on; /* at the last look, it had its counters */
	uint64_t lags[REGION_LAG_WORDS];
	uint64_t running_ns;
};

struct region_counters {
	uint32_t locks; /* their sum at the last look */
	uint64_t tick_scale;
	uint64_t tick_offset_ns; /* from scaled ticks to the clock, on the CPU of the last look */
	bool mapped;		 /* every core counter is, and allows RDPMC */
	bool looked;		 /* and the last look can be used */
	uint32_t word_count;
	uint32_t group_count;
	int32_t *errors;
	struct region_counter_group groups[REGION_GROUPS];
};

/* @counters starts as zeros. A group that fails gets its errno in @errors, now or later. */
void zibs_region_counters_open(struct region_counters *counters,
			       const struct region_channel *channel, int32_t *errors);
/* A fork's child has the descriptors, but not the pages. */
void zibs_region_counters_close(struct region_counters *counters, bool in_child);
/* What takes a system call is read on the outside: first at a begin, and last at an end. */
void zibs_region_counters_read(struct region_counters *counters, bool beginning, uint64_t *words);

/* Whether a whole reading is the time and one group that region_count() can read. */
static inline bool region_counters_are_simple(const struct region_counters *counters)
{
	return counters->looked && counters->group_count == 1;
}

#ifdef __x86_64__
#define REGION_HAS_RDPMC true
#define REGION_COUNTER_BITS 48

/* The fence keeps this, and the counts that follow, behind the program's own instructions. */
static inline uint64_t region_scaled_ticks(const struct region_counters *counters)
{
	uint64_t low, high;

	__asm__ volatile("lfence; rdtsc" : "=a"(low), "=d"(high) : : "memory");
	return (unsigned __int128)(high << 32 | low) * counters->tick_scale >> 32;
}

static inline uint64_t region_rdpmc(uint32_t number)
{
	uint64_t low, high;

	__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(number) : "memory");
	return (uint64_t)(int16_t)high << 32 | low;
}
#else
#define REGION_HAS_RDPMC false
#define REGION_COUNTER_BITS 0
#define region_scaled_ticks(counters) ((void)(counters), 0)
#define region_rdpmc(number) ((void)(number), 0)
#endif

/* Left alone, gcc puts off the sums, and spills every half of every counter meanwhile. */
static inline uint64_t region_settle(uint64_t value)
{
	__asm__ volatile("" : "+r"(value));
	return value;
}

/* These two are right only if the locks, read afterwards, still add up. */
static inline uint64_t region_time(const struct region_counters *counters)
{
	return region_settle(region_scaled_ticks(counters) + counters->tick_offset_ns);
}

static inline uint64_t region_count(const struct region_counter *counter)
{
	return region_settle(region_rdpmc(counter->number) + counter->offset);
}

#endif
