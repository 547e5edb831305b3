// SPDX-License-Identifier: GPL-2.0-or-later
/* That a Fetch sample says where the code was found. Fetching is speculative, so few rules are
 * strict. */
#include "validate/check.h"

static struct subset completed(struct fixture *fixture, enum workload_id id)
{
	return those(in_code(fixture, FETCH_TRACE(fixture, id)), "fetch_completed");
}

static bool is_on_a_jump(const struct zibs_sample *sample, const void *arg)
{
	const struct workload *workload = arg;

	return workload_holds(workload, sample->ip) &&
	       (sample->ip - (uintptr_t)workload->code.start) % workload->stride < LINE_BYTES;
}

static void fetch_ip(struct fixture *fixture)
{
	const struct trace *trace = FETCH_TRACE(fixture, WORK_NEAR_JUMPS);
	struct subset all = all_of(fixture, trace);

	expect_that(all, OFTEN, "fetch_completed");
	expect_test(those(all, "fetch_completed && !kernel"), MOSTLY,
		    "the address is in a line that ran", is_on_a_jump, trace->workload);
}

static void fetch_phys_addr(struct fixture *fixture)
{
	struct request request = { WORK_NEAR_JUMPS, ZIBS_SAMPLER_FETCH, .periods = 400 };

	expect_physical(fixture, request, &fixture_workload(fixture, WORK_NEAR_JUMPS)->code,
			ZIBS_FIELD_IP);
}

static void fetch_icache(struct fixture *fixture)
{
	if (zibs_cpu_has_erratum(&fixture->cpu, 1238))
		fixture_skip(fixture, "erratum 1238: %s", zibs_erratum_effect(1238));
	expect_that(completed(fixture, WORK_NEAR_JUMPS), BETWEEN(0, 40), "icache_miss");
	expect_that(completed(fixture, WORK_FAR_JUMPS), OFTEN, "icache_miss");
}

/* The mix's call keeps it out of Zen 4's loop buffer, which would fetch nothing. */
static void fetch_op_cache(struct fixture *fixture)
{
	expect_that(completed(fixture, WORK_FAR_JUMPS), MOSTLY, "op_cache_miss");
	expect_that(completed(fixture, WORK_MIX), BETWEEN(0, 50), "op_cache_miss");
}

static void fetch_l2(struct fixture *fixture)
{
	expect_that(completed(fixture, WORK_NEAR_JUMPS), BETWEEN(0, 10), "l2_miss");
	expect_that(completed(fixture, WORK_FLUSH), AT_TIMES, "l2_miss");
}

static void fetch_l3(struct fixture *fixture)
{
	expect_that(completed(fixture, WORK_NEAR_JUMPS), BETWEEN(0, 10), "l3_miss");
	expect_that(completed(fixture, WORK_FLUSH), AT_TIMES, "l3_miss");
}

/* Adjacent frames may share an entry, four at a time. */
static void fetch_tlb(struct fixture *fixture)
{
	expect_that(those(completed(fixture, WORK_NEAR_JUMPS), "tlb != null"), NEARLY_ALWAYS,
		    "tlb == l1");
	expect_that(completed(fixture, WORK_FAR_JUMPS), OFTEN, "tlb != l1");
}

static void fetch_tlb_refill(struct fixture *fixture)
{
	expect_that(those(completed(fixture, WORK_FAR_JUMPS), "tlb != l1"), MOSTLY,
		    "tlb_refill_latency > 0");
}

/* Nothing is asked of a hit, which on Zen 5 takes 0 cycles. Erratum 1238 hides the cache's flag. */
static void fetch_latency(struct fixture *fixture)
{
	struct subset near = those(completed(fixture, WORK_NEAR_JUMPS), "fetch_latency != null");
	struct subset far = those(completed(fixture, WORK_FAR_JUMPS),
				  "icache_miss || icache_miss == null && tlb != l1");

	expect_enough(near);
	expect_that(far, MOSTLY, "fetch_latency > %" PRIu64,
		    median(near, ZIBS_FIELD_FETCH_LATENCY));
}

/* On a Zen 5, a fifth of a compiler's fetches did not complete. */
static void fetch_shares(struct fixture *fixture)
{
	expect_that(in_code(fixture, FETCH_TRACE(fixture, WORK_NEAR_JUMPS)), MOSTLY,
		    "fetch_completed");
	expect_that(completed(fixture, WORK_FAR_JUMPS), BETWEEN(25, 100), "tlb == miss");
}

static struct subset translated(struct fixture *fixture, enum workload_id id)
{
	struct subset samples = those(completed(fixture, id), "page_size != null");

	if (zibs_cpu_has_erratum(&fixture->cpu, 1347))
		expect(fixture, true, "erratum 1347 is allowed for: %s", zibs_erratum_effect(1347));
	return samples;
}

/* One page alone, which no TLB can merge with its neighbours. */
static void fetch_page_4k(struct fixture *fixture)
{
	expect_that(translated(fixture, WORK_MIX), NEARLY_ALWAYS, "page_size == 4K");
}

static void fetch_page_2m(struct fixture *fixture)
{
	struct subset samples = translated(fixture, WORK_2M_JUMPS);

	expect_that(samples, MOSTLY, "page_size == 2M");
	expect_that(samples, NEVER, "page_size > 2M");
}

#define FETCH_CTL LINUX_HEADER("ibs_fetch_ctl")

const struct check fetch_checks[] = {
	{ "fetch.ip", fetch_ip, ZIBS_CAP_FETCH, APM, "fetches complete, in the lines that ran" },
	{ "fetch.phys-addr", fetch_phys_addr, ZIBS_CAP_FETCH, APM,
	  "physical addresses agree with the page table" },
	{ "fetch.icache", fetch_icache, ZIBS_CAP_FETCH, APM,
	  "256 lines of code hit the instruction cache, and 4,096 miss it" },
	{ "fetch.op-cache", fetch_op_cache, ZIBS_CAP_FETCH | ZIBS_CAP_ZEN4, FETCH_CTL,
	  "a short loop hits the op cache, and 4,096 lines miss it" },
	{ "fetch.l2", fetch_l2, ZIBS_CAP_FETCH, FETCH_CTL,
	  "flushed code misses L2, and hot code does not" },
	{ "fetch.l3", fetch_l3, ZIBS_CAP_FETCH | ZIBS_CAP_ZEN4, FETCH_CTL,
	  "flushed code misses L3, and hot code does not" },
	{ "fetch.tlb", fetch_tlb, ZIBS_CAP_FETCH, APM,
	  "12 pages of code hit the L1 TLB, and 4,096 miss it" },
	{ "fetch.tlb-refill", fetch_tlb_refill, ZIBS_CAP_FETCH | ZIBS_CAP_FETCH_EXTD,
	  LINUX_HEADER("ic_ibs_extd_ctl"), "refilling the TLB takes time" },
	{ "fetch.latency", fetch_latency, ZIBS_CAP_FETCH, APM,
	  "a fetch that misses takes longer than one that hits" },
	{ "fetch.shares", fetch_shares, ZIBS_CAP_FETCH, HEURISTIC,
	  "most predicted fetches complete, and 4,096 pages miss both TLBs" },
	{ "fetch.page-4k", fetch_page_4k, ZIBS_CAP_FETCH, APM, "a 4 KiB page reads as such" },
	{ "fetch.page-2m", fetch_page_2m, ZIBS_CAP_FETCH, APM, "a 2 MiB page reads as such" },
	{ 0 },
};
