// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * AMD uProf's columns; the first of each kind is its sort event. Unlike ours, its load rates are
 * all per load, prefetches included.
 */
#include "query/metric.h"

#define COUNT(name, kind, where, known)                     \
	{                                                   \
		name, KIND(kind), FORMULA_COUNT, { where }, \
		{                                           \
			known                               \
		}                                           \
	}
#define SUM(name, where, field)                                  \
	{                                                        \
		name, KIND(OP), FORMULA_COUNT, { where, field }, \
		{                                                \
			"load != null"                           \
		}                                                \
	}
#define LOAD_RATE(name, where, needs)                                                   \
	{                                                                               \
		"IBS_LD_" name "_RATE_%", KIND(OP), FORMULA_RATE, { "load && " where }, \
			{ "load" }, NEEDS_NO_FILTER | (needs)                           \
	}

/* clang-format off */
TABLE_OF_METRICS
const struct metric uprof_metrics[] = {
	COUNT("IBS_ALL_OPS", OP, NULL, NULL),
	COUNT("IBS_LOAD", OP, "load", "load != null"),
	COUNT("IBS_STORE", OP, "store", "load != null"),
	COUNT("IBS_LOAD_STORE", OP, "load || store", "load != null"),
	COUNT("IBS_BR", OP, "branch", "branch != null"),
	COUNT("IBS_BR_MISP", OP, "mispredicted", "branch != null"),
	SUM("IBS_TAG_TO_RETIRE_CYCLES", NULL, "tag_to_retire"),
	COUNT("IBS_ST_L1_DC_MISS", OP, "store && l1_miss", "load != null"),
	SUM("IBS_LD_L1_DC_MISS_LAT", "miss_latency", "miss_latency"),
	{ "IBS_LD_L1_DC_MISS_LAT_AVE", KIND(OP), FORMULA_MEAN,
	  { "miss_latency", "miss_latency" }, { "miss_latency" } },
	{ "IBS_BR_MISP_RATE_%", KIND(OP), FORMULA_RATE, { "mispredicted" }, { "branch" },
	  NEEDS_NO_FILTER },
	LOAD_RATE("L1_DC_HIT", "level == l1", 0),
	LOAD_RATE("L1_DC_MISS", "l1_miss", 0),
	LOAD_RATE("L2_HIT", "level == l2", 0),
	LOAD_RATE("LOCAL_CACHE_HIT", "level == l3", NEEDS_ZEN4),
	LOAD_RATE("PEER_CACHE_HIT", "level == peer-cache", NEEDS_ZEN4),
	LOAD_RATE("RMT_CACHE_HIT", "level == remote-cache", 0),
	LOAD_RATE("LOCAL_DRAM_HIT", "level == dram && !remote", 0),
	LOAD_RATE("RMT_DRAM_HIT", "level == dram && remote", 0),
	LOAD_RATE("DRAM_HIT", "level == dram", 0),

	COUNT("IBS_FETCH", FETCH, NULL, NULL),
	COUNT("IBS_FETCH_COMPLETED", FETCH, "fetch_completed", "fetch_killed != null"),
	COUNT("IBS_FETCH_ABORTED", FETCH, "fetch_killed == false && !fetch_completed",
	      "fetch_killed != null"),
	COUNT("IBS_FETCH_KILLED", FETCH, "fetch_killed", "fetch_killed != null"),
	COUNT("IBS_IC_MISS", FETCH, "icache_miss", "icache_miss != null"),

	{ "CPU_TIME", KIND(TIMER), FORMULA_ESTIMATE, .per.sum = "period" },
	{ "WALL_TIME", KIND(WALL), FORMULA_ESTIMATE, .per.sum = "period" },
	COUNT("SAMPLES", OTHER, NULL, NULL),
	{ 0 },
};
/* clang-format on */
