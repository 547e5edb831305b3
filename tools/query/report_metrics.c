// SPDX-License-Identifier: GPL-2.0-or-later
/* The columns of `zibs report`, in their order. Documentation/reference/output.md defines each. */
#include "query/metric.h"

#define MEMORY (KIND(OP) | KIND(OTHER))
#define SAMPLED (~KIND(WALL)) /* waits are timed, so a long one is no uncertain draw */
#define DEMAND_LOAD "load && !prefetch"

/* clang-format off */
TABLE_OF_METRICS
const struct metric report_metrics[] = {
	{ "samples", ANY_KIND, FORMULA_COUNT, .title = "Samples", .spare = 1 },
	{ "share", ANY_KIND, FORMULA_SHARE, .title = "Share" },
	{ "share_error", SAMPLED, FORMULA_SHARE_ERROR, .per.sum = "period", .needs = NEEDS_CHANCE,
	  .title = "+/-", .spare = 5, .legend = "of the share, with 95% confidence" },

	{ "latency_share", KIND(OP), FORMULA_SHARE, .of = { LATENCY, LATENCY },
	  .title = "Latency\nshare", .legend = "of the cycles that loads waited after missing L1" },
	{ "latency_share", KIND(FETCH), FORMULA_SHARE, .of = { LATENCY, LATENCY },
	  .title = "Latency\nshare", .legend = "of the cycles that fetches took" },
	{ "latency_share", KIND(OTHER), FORMULA_SHARE, .of = { LATENCY, LATENCY },
	  .title = "Weight\nshare", .legend = "of the weight that perf gave the samples" },

	{ "loads", MEMORY, FORMULA_COUNT, { "load" }, { "load != null" },
	  .title = "Loads", .spare = 3 },
	{ "stores", MEMORY, FORMULA_COUNT, { "store" }, { "store != null" },
	  .title = "Stores", .spare = 4 },
	{ "load_misses", MEMORY, FORMULA_COUNT, { DEMAND_LOAD " && l1_miss" }, { "load != null" } },
	{ "miss_rate", MEMORY, FORMULA_RATE,
	  { DEMAND_LOAD " && l1_miss" }, { DEMAND_LOAD " && l1_miss != null" },
	  NEEDS_NO_FILTER | NEEDS_IBS,
	  .title = "Miss\nrate", .legend = "L1 misses per load" },
	{ "total_miss_latency", KIND(OP), FORMULA_COUNT,
	  { LATENCY, LATENCY }, { "load != null" } },
	{ "mean_miss_latency", KIND(OP), FORMULA_MEAN,
	  { LATENCY, LATENCY }, { LATENCY },
	  .title = "Cycles\n/miss", .spare = 2, .legend = "mean over the sampled loads that missed L1" },
	{ "mean_weight", KIND(OTHER), FORMULA_MEAN, { LATENCY, LATENCY }, { LATENCY },
	  .title = "Weight\n/sample", .spare = 2 },
	{ "branches", KIND(OP), FORMULA_COUNT, { "branch" }, { "branch != null" } },
	{ "mispredictions", KIND(OP), FORMULA_COUNT, { "mispredicted" }, { "branch != null" } },
	{ "mispredict_rate", KIND(OP), FORMULA_RATE, { "mispredicted" }, { "branch" },
	  NEEDS_NO_FILTER, .title = "Mispred\nrate", .legend = "mispredictions per branch" },

	{ "fetches", KIND(FETCH), FORMULA_COUNT,
	  { "fetch_killed == false" }, { "fetch_killed != null" } },
	{ "killed_fetches", KIND(FETCH), FORMULA_COUNT, { "fetch_killed" }, { "fetch_killed != null" },
	  .title = "Killed", .spare = 4,
	  .legend = "fetches dropped before the TLB or cache; no rate or mean counts them" },
	{ "mean_fetch_latency", KIND(FETCH), FORMULA_MEAN,
	  { LATENCY, LATENCY }, { LATENCY }, .title = "Cycles\n/fetch" },
	{ "op_cache_misses", KIND(FETCH), FORMULA_COUNT,
	  { "op_cache_miss" }, { "op_cache_miss != null" } },
	{ "op_cache_miss_rate", KIND(FETCH), FORMULA_RATE,
	  { "op_cache_miss" }, { "op_cache_miss != null" }, NEEDS_NO_FILTER,
	  .title = "OpCache\nmiss", .legend = "op cache misses per fetch" },
	{ "icache_misses", KIND(FETCH), FORMULA_COUNT, { "icache_miss" }, { "icache_miss != null" } },
	{ "icache_miss_rate", KIND(FETCH), FORMULA_RATE,
	  { "icache_miss" }, { "icache_miss != null" }, NEEDS_NO_FILTER,
	  .title = "ICache\nmiss", .legend = "L1 instruction cache misses per fetch" },
	{ "l2_miss_rate", KIND(FETCH), FORMULA_RATE,
	  { "l2_miss" }, { "l2_miss != null" }, NEEDS_NO_FILTER,
	  .title = "L2\nmiss", .spare = 3, .legend = "L2 cache misses per completed fetch" },

	{ "tlb_misses", MEMORY | KIND(FETCH), FORMULA_COUNT, { "tlb != l1" }, { "tlb" } },
	{ "tlb_miss_rate", MEMORY, FORMULA_RATE, { "tlb != l1" }, { "tlb" }, NEEDS_NO_FILTER | NEEDS_IBS,
	  .title = "TLB\nmiss", .spare = 6, .legend = "L1 TLB misses per load or store" },
	{ "tlb_miss_rate", KIND(FETCH), FORMULA_RATE, { "tlb != l1" }, { "tlb" }, NEEDS_NO_FILTER,
	  .title = "TLB\nmiss", .legend = "L1 TLB misses per fetch" },

	{ "share_low", SAMPLED, FORMULA_SHARE_LOW, .per.sum = "period", .needs = NEEDS_CHANCE },
	{ "share_high", SAMPLED, FORMULA_SHARE_HIGH, .per.sum = "period", .needs = NEEDS_CHANCE },
	{ "estimate", ANY_KIND, FORMULA_ESTIMATE, .per.sum = "period",
	  .needs = NEEDS_NO_FILTER | NEEDS_NO_HOLES },

	/* Of a timer that is an event of its own, these repeat the share, and get no title. */
	{ "time_share", KIND(OP), FORMULA_SHARE, .of.timer = true,
	  .title = "Time", .legend = "of the CPU time, by the timer; the other columns are IBS's, and say why" },
	{ "time_share", SAMPLED & ~KIND(OP), FORMULA_SHARE, .of.timer = true },
	{ "time_share_error", KIND(OP), FORMULA_SHARE_ERROR, .of.timer = true, .per = { NULL, "period", true },
	  .title = "+/-", .spare = 5, .legend = "of the time's share, with 95% confidence" },
	{ "time_share_error", SAMPLED & ~KIND(OP), FORMULA_SHARE_ERROR, .of.timer = true, .per = { NULL, "period", true } },

	{ "time_share", KIND(WALL), FORMULA_SHARE, { "state == running" },
	  .title = "CPU\ntime", .legend = "of the time that threads ran" },
	{ "wall_share", KIND(WALL), FORMULA_SHARE },
	{ 0 },
};
/* clang-format on */
