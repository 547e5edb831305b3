/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What perf's data source word says, for recordings that lack IBS registers. */
#ifndef ZIBS_DECODE_FOREIGN_H
#define ZIBS_DECODE_FOREIGN_H

#include "lib/decode/decode.h"

/* perf's level numbers, of which older kernel headers lack some. */
enum {
	ZIBS_PERF_LEVEL_L1 = 1,
	ZIBS_PERF_LEVEL_L2 = 2,
	ZIBS_PERF_LEVEL_L3 = 3,
	ZIBS_PERF_LEVEL_UNCACHED = 8,
	ZIBS_PERF_LEVEL_CXL = 9,
	ZIBS_PERF_LEVEL_IO = 10,
	ZIBS_PERF_LEVEL_ANY_CACHE = 11,
	ZIBS_PERF_LEVEL_MISS_BUFFER = 12,
	ZIBS_PERF_LEVEL_RAM = 13,
	ZIBS_PERF_LEVEL_PMEM = 14,
};

/* Each returns the field's value, or -1 where the word does not tell. */
int zibs_foreign_load(const struct zibs_sample *s);
int zibs_foreign_store(const struct zibs_sample *s);
int zibs_foreign_level(const struct zibs_sample *s);
int zibs_foreign_l1_miss(const struct zibs_sample *s);
int zibs_foreign_remote(const struct zibs_sample *s);
int zibs_foreign_hitm(const struct zibs_sample *s);
int zibs_foreign_tlb(const struct zibs_sample *s);
int zibs_foreign_locked(const struct zibs_sample *s);

#endif
