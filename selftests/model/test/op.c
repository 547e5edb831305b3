// SPDX-License-Identifier: GPL-2.0-or-later
/* What Op samples say of loops whose every instruction is known. */
#include <emmintrin.h>

#include "sampler.h"

#define DATA(bit) BITS(msr[OP_DATA], bit, bit)
#define DATA3(bit) BITS(msr[OP_DATA3], bit, bit)
#define BRANCH DATA(37)
#define RETURN (BRANCH && DATA(34))
#define LOAD DATA3(0)
#define STORE DATA3(1)
#define MISS DATA3(7)
#define L2_MISS (MISS && DATA3(20))
#define ADDRESSED DATA3(17)
#define PREFETCH (LOAD && DATA3(21))
#define LATENCY BITS(msr[OP_DATA3], 47, 32)
#define WIDTH (BIT(BITS(msr[OP_DATA3], 25, 22)) / 2)
#define OPEN_MISSES BITS(msr[OP_DATA3], 31, 26)
#define OWNED BITS(msr[OP_DATA2], 5, 5)
#define FUSED DATA(39)
#define TO_RETIRE BITS(msr[OP_DATA], 15, 0)
#define SOURCE BITS(msr[OP_DATA2], 2, 0)
#define SCAN_CALLS (16 * MIB / 64 / 1024)
#define OFFSET(run) (msr[DC_LINEAR] - (uintptr_t)(run).argument)

static struct run sample_ops(workload_fn *workload, void *argument)
{
	struct run run = { .workload = workload, .argument = argument, .ctl = OP_BY_OPS };

	warm_up(workload, argument, 1);
	collect(&run);
	return run;
}

static struct run sample_chase(size_t bytes, bool huge)
{
	void *start = chain(bytes, huge);

	warm_up(chase, start, bytes / 64 / 1024 + 1);
	return sample_ops(chase, start);
}

/* Of the seven instructions, the share of the one that was sampled most, in percent. */
static unsigned int top_share(bool fixed_start)
{
	struct run run = { .workload = seven, .ctl = OP_BY_OPS, .count = 700 };
	unsigned int top = 0;

	run.fixed_start = fixed_start;
	collect(&run);
	for (uintptr_t rip = (uintptr_t)seven; rip < (uintptr_t)seven + 32; rip++) {
		unsigned int count = HOW_MANY(run, msr[OP_RIP] == rip);

		top = count > top ? count : top;
	}
	return 100 * top / run.count;
}

static void short_loop_aliases_unless_randomised(void **state)
{
	assert_in_range(top_share(false), 14, 21);
	assert_in_range(top_share(true), 50, 100);
}

static void invalid_fields_hold_junk(void **state)
{
	struct run run = sample_ops(seven, NULL);

	assert_none(run, LOAD || STORE || ADDRESSED);
	assert_all(run, msr[DC_LINEAR] >> 63);
	assert_all(run, BRANCH || msr[BRANCH_TARGET] >> 63);
	assert_share(run, SOURCE, 70, 99);
	assert_share(run, MISS, 30, 70);
	assert_share(run, LATENCY, 95, 100);
	assert_share(run, !BRANCH && DATA(36), 25, 65);
}

static void loads_have_their_widths(void **state)
{
	struct run run = sample_ops(loads, buffer(4 * KIB, false));

	assert_share(run, LOAD && !MISS, 65, 90);
	assert_none(run, STORE);
	assert_none(run, LOAD && (!ADDRESSED || WIDTH != OFFSET(run) / 64));
	assert_none(run, LOAD && DATA3(8) != (OFFSET(run) % 64 != 0));
	assert_none(run, LOAD && (msr[DC_LINEAR] ^ msr[DC_PHYSICAL]) % 4096);
	assert_some(run, LOAD && WIDTH == 32);
}

static void stores_have_their_widths(void **state)
{
	struct run run = sample_ops(stores, buffer(4 * KIB, false));

	assert_share(run, STORE, 62, 88);
	assert_none(run, LOAD || (STORE && DATA3(15)));
	assert_none(run, ADDRESSED && WIDTH != OFFSET(run) / 64);
	assert_some(run, STORE && WIDTH == 32);
}

static void atomics_load_store_and_lock(void **state)
{
	struct run run = sample_ops(atomics, buffer(4 * KIB, false));

	assert_all(run, LOAD == STORE);
	assert_none(run, LOAD && (WIDTH != OFFSET(run) / 64 || DATA3(15) != (WIDTH > 1)));
	assert_some(run, LOAD && WIDTH == 16);
}

static void working_sets_reach_their_levels(void **state)
{
	unsigned int l3 = has(CAP_ZEN4) ? 1 : 2;
	struct run run = sample_chase(128 * KIB, false);

	assert_share(run, LOAD && MISS && !L2_MISS, 20, 46);
	run = sample_chase(2 * MIB, false);
	assert_share(run, LOAD && L2_MISS && SOURCE == l3, 20, 46);
	run = sample_chase(24 * MIB, false);
	assert_share(run, LOAD && L2_MISS && SOURCE == 3 && LATENCY >= 250, 20, 46);
	assert_share(run, LOAD && DATA3(2) && DATA3(3), 10, 46);
	assert_none(run, LOAD && (msr[DC_LINEAR] - BIT(40) >= 24 * MIB || DATA3(4) || DATA3(5)));
}

static void huge_pages_hit_the_tlb(void **state)
{
	struct run run = sample_chase(4 * MIB, true);

	assert_share(run, LOAD && !DATA3(2) && DATA3(4) && !DATA3(5), 20, 46);
}

/* Three thousand ops, each third of them waiting for the L3 at best. */
static void cycles_count_stalls(void **state)
{
	void *start = chain(MIB, false);

	msr_write(OP_CTL, OP_LONGEST & ~OP_BY_OPS);
	chase(start);
	assert_true(BITS(msr_read(OP_CTL), 58, 32) > 1024ULL * 38);
}

/* A third of the samples are loads. The bounds are five standard errors. */
static void latencies_have_the_published_tails(void **state)
{
	static const struct {
		size_t bytes;
		unsigned int median, p90;
	} levels[] = { { 128 * KIB, 12, 756 }, { 2 * MIB, 47, 642 }, { 24 * MIB, 711, 1812 } };

	for (size_t i = 0; i < sizeof(levels) / sizeof(*levels); i++) {
		struct run run = sample_chase(levels[i].bytes, true);

		run.count = 1500;
		collect(&run);
		assert_share(run, LOAD && MISS && LATENCY < levels[i].median, 9, 21);
		assert_share(run, LOAD && MISS && LATENCY <= levels[i].median, 11, 25);
		assert_share(run, LOAD && MISS && LATENCY > levels[i].p90, 1, 5);
	}
}

/* A new buffer may get pages that L3 still holds. One pass leaves only its far end there. */
static void *uncached_buffer(void)
{
	void *start = buffer(16 * MIB, true);

	warm_up(scan, start, SCAN_CALLS);
	return start;
}

/* Interrupts can only add to it. */
static int64_t cycles_per_line(workload_fn *workload)
{
	void *start = uncached_buffer();
	int64_t before = tally(ZEN_TALLY_cycles, ZEN_BOTH);

	warm_up(workload, start, SCAN_CALLS);
	return (tally(ZEN_TALLY_cycles, ZEN_BOTH) - before) / (int64_t)(SCAN_CALLS * 1024);
}

static void only_independent_misses_overlap(void **state)
{
	struct run run;

	assert_in_range(cycles_per_line(dependent_scan), 900, 1500);
	assert_in_range(cycles_per_line(scan), 100, 400);

	/* Each load still reports its whole latency, and the ops after it wait to retire. */
	run = sample_ops(scan, uncached_buffer());
	assert_share(run, LOAD && LATENCY >= 380 && OPEN_MISSES > 1, 5, 35);
	assert_none(run, LOAD && MISS && LATENCY > BITS(msr[OP_DATA], 31, 16));
	assert_share(run, !LOAD && TO_RETIRE > 300, 60, 95);
	run = sample_ops(seven, NULL);
	assert_share(run, TO_RETIRE > 300, 0, 5);
}

/* With twelve misses in flight, a line takes a twelfth of DRAM's mean latency. */
static void stores_that_miss_take_time(void **state)
{
	assert_in_range(cycles_per_line(clear), 80, 200);
}

static void own_stores_come_back_modified(void **state)
{
	struct run run;
	char *start;

	need(CAP_ZEN4);
	msr_write(OP_CTL, OP_LONGEST);
	start = chain(2 * MIB, true);
	run = sample_ops(chase, start);
	assert_share(run, LOAD && L2_MISS && SOURCE == 1 && !OWNED, 15, 50);

	msr_write(OP_CTL, OP_LONGEST);
	for (size_t offset = 0; offset < 2 * MIB; offset += 64)
		_mm_clflush(start + offset);
	warm_up(chase, start, 2 * MIB / 64 / 1024 + 1);
	run = sample_ops(chase, start);
	assert_share(run, LOAD && L2_MISS && SOURCE == 1 && OWNED, 15, 50);
	assert_none(run, LOAD && L2_MISS && SOURCE == 1 && !OWNED);
}

static void pairs_fuse_with_and_without_a_branch(void **state)
{
	struct run run = sample_ops(pairs, NULL);
	uintptr_t move = (uintptr_t)pairs + 6, test = move + 6;

	assert_share(run, msr[OP_RIP] == test, 6, 40);
	assert_none(run, msr[OP_RIP] == test + 3);
	assert_none(run, msr[OP_RIP] == test &&
				 !(FUSED && BRANCH && !DATA(35) && msr[BRANCH_TARGET] == test + 5));
	assert_share(run, msr[OP_RIP] == move, 6, 40);
	assert_none(run, msr[OP_RIP] == move && (BRANCH || FUSED != has(CAP_ZEN4)));
	assert_none(run, msr[OP_RIP] == move + 3 && has(CAP_ZEN4));
	assert_none(run, FUSED && msr[OP_RIP] != move && msr[OP_RIP] != test);
}

static void prefetch_is_joined_by_its_load(void **state)
{
	struct run run;

	zen_set(ZEN_SWITCH_erratum1293, 0);
	run = sample_ops(prefetches, buffer(4 * KIB, false));
	assert_share(run, PREFETCH && L2_MISS && OFFSET(run) == 0, 8, 34);
	assert_share(run, LOAD && !PREFETCH && DATA3(16) && SOURCE == 3, 8, 34);
	assert_none(run, PREFETCH && SOURCE != 3);

	zen_set(ZEN_SWITCH_erratum1293, 1);
	collect(&run);
	assert_some(run, PREFETCH && SOURCE != 3 && !L2_MISS);
}

static void random_branch_is_mispredicted(void **state)
{
	struct run run = { .workload = branches, .ctl = OP_BY_OPS, .count = 600 };
	uintptr_t branch = (uintptr_t)branches + 18;

	collect(&run);
	assert_share(run, msr[OP_RIP] == branch && DATA(36), 4, 15);
	assert_none(run, msr[OP_RIP] == branch &&
				 (!BRANCH || msr[BRANCH_TARGET] != branch + 2 + 2 * DATA(35)));
	assert_share(run, msr[OP_RIP] != branch && BRANCH && DATA(36), 0, 1);
	assert_true(tally(ZEN_TALLY_flushed, ZEN_OP) > 0);
}

static void returns_are_predicted(void **state)
{
	struct run run = sample_ops(calls, NULL);

	assert_share(run,
		     RETURN && LOAD && !DATA(36) && msr[BRANCH_TARGET] == (uintptr_t)calls + 11, 13,
		     38);
	assert_share(run, BRANCH && STORE && DATA(35) && !RETURN, 13, 38);
}

static void l3_and_latency_filters(void **state)
{
	struct run run = { .workload = chase, .ctl = OP_BY_OPS | BIT(16), .count = 30 };

	need(CAP_ZEN4);
	run.argument = chain(24 * MIB, true);
	collect(&run);
	assert_all(run, LOAD && L2_MISS && SOURCE == 3);
	assert_true(tally(ZEN_TALLY_rejected, ZEN_OP) > 0);
	if (!has(CAP_LOAD_LATENCY))
		return;

	run.ctl |= BIT(63) | 3ULL << 59;
	collect(&run);
	assert_all(run, LOAD && LATENCY > 512);
	assert_some(run, LATENCY <= 1024);
	run.ctl &= ~BIT(16);
	zen_set(ZEN_SWITCH_erratum1606, 0);
	collect(&run);
	assert_all(run, LOAD && LATENCY > 512);
	zen_set(ZEN_SWITCH_erratum1606, 1);
	collect(&run);
	assert_some(run, !LOAD);
}

static void streaming_store_flag_and_filter(void **state)
{
	struct run run;

	need(CAP_CTL2);
	run = sample_ops(streams, buffer(4 * KIB, false));
	assert_none(run, ADDRESSED && STORE && BITS(msr[OP_DATA2], 8, 8) != (OFFSET(run) < 128));
	run.ctl2 = BIT(3);
	collect(&run);
	assert_all(run, STORE && BITS(msr[OP_DATA2], 8, 8));
}

static void privilege_filters(void **state)
{
	struct run run = { .workload = getpids, .ctl = OP_BY_OPS, .ctl2 = BIT(2), .count = 30 };

	need(CAP_CTL2);
	collect(&run);
	assert_true(tally(ZEN_TALLY_rejected, ZEN_OP) > tally(ZEN_TALLY_latched, ZEN_OP));
	/* A user's system call still shows an address of the kernel. */
	assert_some(run, BRANCH && DATA(40) && msr[BRANCH_TARGET] >> 63);

	run.ctl2 = BIT(1);
	run.code_bytes = SIZE_MAX;
	collect(&run);
	assert_all(run, msr[OP_RIP] >> 63);
}

static void invalid_rip_is_junk(void **state)
{
	struct run run = { .workload = seven, .code_bytes = SIZE_MAX, .count = 20 };

	zen_set(ZEN_SWITCH_rip_invalid, 100);
	collect(&run);
	assert_all(run, DATA(38) && msr[OP_RIP] >> 63);
}

int op_tests(void)
{
	const struct CMUnitTest tests[] = {
		TEST(short_loop_aliases_unless_randomised),
		TEST(invalid_fields_hold_junk),
		TEST(loads_have_their_widths),
		TEST(stores_have_their_widths),
		TEST(atomics_load_store_and_lock),
		TEST(working_sets_reach_their_levels),
		TEST(huge_pages_hit_the_tlb),
		TEST(cycles_count_stalls),
		TEST(latencies_have_the_published_tails),
		TEST(only_independent_misses_overlap),
		TEST(stores_that_miss_take_time),
		TEST(own_stores_come_back_modified),
		TEST(pairs_fuse_with_and_without_a_branch),
		TEST(prefetch_is_joined_by_its_load),
		TEST(random_branch_is_mispredicted),
		TEST(returns_are_predicted),
		TEST(l3_and_latency_filters),
		TEST(streaming_store_flag_and_filter),
		TEST(privilege_filters),
		TEST(invalid_rip_is_junk),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
