// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Documentation/reference/methods.md lists these. A core that nothing holds up spends under half
 * a cycle on an op, so 0.05 cycles for each op is a tenth of its time. Latencies get a higher bar,
 * since misses overlap with each other and with other work.
 */
#include "query/metric.h"
#include "views/findings/rules.h"

#define OP ZIBS_EVENT_OP
#define FETCH ZIBS_EVENT_FETCH
/* A load that joins a miss waits for the same line, which is fetched only once. */
#define FETCHED_LINE "miss_latency && !joined_miss"

/* clang-format off */
#define SHARING(rule_name, verdict, text) \
	{ rule_name, OP, RULE_SHARING, TRANSFER_CONDITION, "miss_latency", 40, 0.05, verdict, text, \
	  "transfers between cores", .command = "c2c" }

TABLE_OF_METRICS
const struct rule finding_rules[] = {
	{ "miss_latency", OP, 0, "miss_latency", "miss_latency" },

	SHARING("false_sharing", SHARING_FALSE,
		"False sharing: threads use different bytes of {lines}{data},{code}."),
	SHARING("true_sharing", SHARING_TRUE,
		"True sharing: threads contend for the same bytes of {lines}{data},{code}. Padding will not help; write them less often."),
	SHARING("mixed_sharing", SHARING_BOTH,
		"True and false sharing: threads contend for some bytes of {lines}{data}, and slow the use of the others,{code}."),
	SHARING("contention", SHARING_UNCLEAR,
		"Cores contend for {lines}{data},{code}. The samples cannot tell whether the sharing is false."),

	{ "dram", OP, RULE_DATA | RULE_SPREAD,
	  FETCHED_LINE " && level in (dram, pmem, cxl)", "miss_latency", .least = 0.25,
	  .statement = "Loads{data}{code} go to DRAM and are {share} of all miss latency.",
	  "loads", "load", "loads", "mem" },
	{ "cache", OP, RULE_DATA | RULE_SYMPTOM,
	  FETCHED_LINE " && level in (l3, peer-cache, node-cache, remote-cache)", "miss_latency",
	  .least = 0.25,
	  .statement = "Loads{data}{code} miss L2, wait for L3 or another core's cache, and are {share} of all miss latency.",
	  "loads", "load", "loads", "mem" },
	{ "l2", OP, RULE_DATA | RULE_SYMPTOM | RULE_NEEDS_ADVICE,
	  FETCHED_LINE " && level == l2", "miss_latency", .least = 0.25,
	  .statement = "Loads{data}{code} miss L1, wait for L2, and are {share} of all miss latency.",
	  "loads", "load", "loads", "mem" },
	{ "remote", OP, RULE_DATA | RULE_SPREAD | RULE_SYMPTOM,
	  FETCHED_LINE " && remote", "miss_latency", .least = 0.15,
	  .statement = "Loads{data}{code} go to another NUMA node and are {share} of all miss latency.",
	  "loads", "load", "loads", "report --sort node,remote,level --weight latency" },
	/* IBS gives a store no latency. Misses drain behind the core until its store queue is full. */
	{ "stores", OP, RULE_DATA | RULE_SYMPTOM | RULE_SLOW, "store && !load && l1_miss", NULL, 20, 0.05,
	  .statement = "Stores{data}{code} miss the cache faster than they drain. Write less memory, or reuse it while it is cached.",
	  "stores", "store", "stores", "mem" },
	{ "tlb", OP, RULE_DATA | RULE_SPREAD,
	  "!prefetch && tlb == miss", "tlb_refill_latency", 30, 0.1,
	  .statement = "Accesses{data}{code} miss both TLBs and wait for the page tables.",
	  "misses", "tlb", "loads and stores", "report --sort mapping,page_size,tlb --weight tlb_misses" },
	{ "mispredicted", OP, RULE_ANNOTATE, "mispredicted", NULL, 15, 0.05,
	  .statement = "Branches{code} are mispredicted, and are {share} of all mispredictions.",
	  "mispredictions", "branch", "branches", "report --sort own_line,line,offset --weight mispredictions" },
	{ "locked", OP, RULE_DATA | RULE_SYMPTOM, "locked && load", NULL, 8, 0.05,
	  .statement = "Atomic accesses{data}{code} are frequent, and each costs several ordinary ones.",
	  "locked accesses", "load || store", "loads and stores", "report --sort own_line,line,data,locked" },
	{ "misaligned", OP, RULE_DATA, "misaligned", NULL, 1, 0.05,
	  .statement = "Accesses{data}{code} are misaligned, so that each takes two.",
	  "misaligned accesses", "load || store", "loads and stores",
	  "report --sort own_line,line,data,width,misaligned" },

	/* A fifth of all fetches are abandoned, and nothing waits for those. */
	{ "icache", FETCH, RULE_SPREAD, "fetch_completed && (icache_miss || l2_miss)",
	  "fetch_latency", .least = 2,
	  .statement = "Fetches{code} miss the instruction cache. Make the hot code smaller, or lay it out together.",
	  "fetches", "fetch_completed", "fetches", "report --event fetch --weight latency" },
	{ "itlb", FETCH, RULE_SPREAD, "fetch_completed && tlb == miss",
	  "tlb_refill_latency", 30, 0.5,
	  .statement = "Fetches{code} miss both instruction TLBs and wait for the page tables.",
	  "misses", "fetch_completed && tlb", "fetches", "report --event fetch --sort dso,page_size,tlb --weight tlb_misses" },
	{ 0 },
};
/* clang-format on */
