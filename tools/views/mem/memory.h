/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the loads and stores of a selection waited for, and on which data. All events that have
 * loads or stores are added up. Counts are of samples; shares, means and percentiles weigh each
 * sample by its period. Shares are percentages, and NAN where the recording cannot give them.
 */
#ifndef ZIBS_MEMORY_H
#define ZIBS_MEMORY_H

#include "query/data/data.h"
#include "query/metric.h"
#include "query/data/line_access.h"
#include "symbols/lines/own_code.h"

#define LEVEL_UNKNOWN (ZIBS_LEVEL_MISS_BUFFER + 1) /* the hardware named none */
#define LEVEL_COUNT (LEVEL_UNKNOWN + 1)
#define TLB_UNKNOWN (ZIBS_TLB_MISS + 1)
#define TLB_COUNT (TLB_UNKNOWN + 1)
#define LATENCY_BUCKETS 17 /* 0 to 1 cycles, 2 to 3, 4 to 7 and so on; the last has no end */

struct memory_tally {
	uint64_t samples; /* one op can both load and store */
	uint64_t loads;	  /* without software prefetches */
	uint64_t stores;
	uint64_t timed; /* loads with a latency: for IBS, those that missed L1 */
	double weight;	/* of @samples */
	double load_weight;
	double store_weight;
	double timed_weight;
	double waiting; /* cycles times period */
};

struct memory_level {
	struct memory_tally tally;
	uint64_t p50, p90, p99, max;	 /* in cycles, if tally.timed */
	double buckets[LATENCY_BUCKETS]; /* by period */
};

/* Some code on some data; or in the tables by data alone, any code. */
struct memory_row {
	const struct memory_code *code; /* stands for the next three */
	const char *line;		/* each NULL if unknown */
	const char *symbol;
	const char *dso;
	struct own_frame own;
	const char *no_types; /* if that binary has no debug info: why, and the remedy */
	const struct data_names *data;
	struct memory_tally tally;
	int level;	    /* that it waited for longest; if it never waited, its commonest */
	double level_share; /* of the row's waiting, or of its samples */
};

/* Of struct memory_row: by waiting from the top down, then by samples. */
struct memory_rows {
	struct memory_row *rows;
	size_t count;
};

struct memory_page_size {
	uint64_t bytes;			       /* 0 for unknown */
	struct memory_tally by_tlb[TLB_COUNT]; /* by enum zibs_tlb */
};

struct memory_profile {
	const struct selection *selection;
	const struct zibs_event *event; /* the first that has loads or stores */
	bool fair;		/* no filter chose among the accesses, so shares of them hold */
	uint64_t samples;	/* all that were selected, other ops too */
	struct tally *by_event; /* the same, by the event's index */
	uint64_t prefetches;	/* which are in nothing below */
	struct memory_level all;
	struct memory_level levels[LEVEL_COUNT]; /* by enum zibs_level */
	struct memory_tally buckets[LATENCY_BUCKETS];
	GArray *page_sizes;	      /* of struct memory_page_size, smallest first */
	struct memory_level nodes[2]; /* local and remote, of loads that tell */
	struct memory_rows sites;     /* by line, function and data */
	/* The same, with one row for all of the library's lines under one of the user's: the worst.
	 */
	struct memory_rows own_sites;
	struct memory_rows data; /* by data */
	/* By struct layout: for each offset in a cache line, the weight of those that start there.
	 */
	struct map struct_starts;
	/* By what is known of the data: a type or variable; a stack; the mapping; nothing. */
	struct memory_tally named, stack, mapped, unknown;
};

/* The profile is ready once @scan has run, if it then passes the check. Release it in any case. */
void memory_profile_collect(struct memory_profile *profile, struct scan *scan);
/* Fails with -ENODATA, the reason and a remedy, if the samples cannot tell of loads or stores. */
int memory_profile_check(const struct memory_profile *profile, struct zibs_error *err);
/* Both, in a pass of its own. @progress may be NULL. */
int memory_profile_build(struct memory_profile *profile, const struct selection *selection,
			 void (*progress)(uint64_t done, uint64_t total), struct zibs_error *err);
void memory_profile_release(struct memory_profile *profile);

void memory_tally_add(struct memory_tally *into, const struct memory_tally *from);
/* Such as "dram"; NULL for LEVEL_UNKNOWN. */
const char *memory_level_name(int level);

static inline uint64_t latency_bucket_start(size_t bucket)
{
	return bucket ? 1ULL << bucket : 0;
}

static inline double memory_mean_latency(const struct memory_tally *tally)
{
	return tally->waiting / tally->timed_weight;
}

static inline double memory_latency_share(const struct memory_profile *profile,
					  const struct memory_tally *tally)
{
	return 100 * tally->waiting / profile->all.tally.waiting;
}

#endif
