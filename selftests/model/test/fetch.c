// SPDX-License-Identifier: GPL-2.0-or-later
/* What Fetch samples say of code that fits one level of cache and not the one before. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sampler.h"

#define CTL(bit) BITS(msr[FETCH_CTL], bit, bit)
#define COMPLETE CTL(50)
#define IC_MISS CTL(51)
#define TRANSLATED CTL(52)
#define WHOLE (COMPLETE && TRANSLATED)
#define PAGE_SIZE_CODE BITS(msr[FETCH_CTL], 54, 53)
#define LATENCY BITS(msr[FETCH_CTL], 47, 32)

/* Code that jumps ahead by @stride bytes, @jumps times. */
static struct run sample_jumps(size_t jumps, uint32_t stride, bool huge)
{
	struct run run = { .unit = ZEN_FETCH, .code_bytes = jumps * stride + 1, .count = 100 };
	uint8_t *code = buffer(run.code_bytes, huge);
	uint32_t distance = stride - 5;

	run.workload = (workload_fn *)code;
	for (; jumps--; code += stride) {
		code[0] = 0xe9;
		memcpy(code + 1, &distance, sizeof(distance));
	}
	code[0] = 0xc3;
	zen_set(ZEN_SWITCH_erratum1238, 0);
	warm_up(run.workload, NULL, 1);
	collect(&run);
	return run;
}

static void hot_loop_hits_and_some_fetches_fail(void **state)
{
	struct run run = { .workload = seven, .unit = ZEN_FETCH, .count = 600 };

	zen_set(ZEN_SWITCH_erratum1238, 0);
	collect(&run);
	assert_all(run, BITS(msr[FETCH_CTL], 31, 16) == BITS(msr[FETCH_CTL], 15, 0));
	assert_share(run, WHOLE && !IC_MISS && !CTL(55) && !CTL(60) && LATENCY < 10, 71, 88);
	assert_share(run, !COMPLETE, 11, 27);
	/* Zen 5 came with that capability. */
	assert_none(run, WHOLE && !IC_MISS && !CTL(55) && !LATENCY != has(CAP_PAGE_SIZE));
	assert_none(run, TRANSLATED && (msr[FETCH_LINEAR] ^ msr[FETCH_PHYSICAL]) % 4096);
	assert_some(run, TRANSLATED && !COMPLETE);
	assert_some(run, !TRANSLATED && !COMPLETE);
	assert_some(run, !TRANSLATED && (msr[FETCH_LINEAR] ^ msr[FETCH_PHYSICAL]) % 4096);

	zen_set(ZEN_SWITCH_erratum1238, 1);
	run.count = 100;
	collect(&run);
	assert_share(run, WHOLE && IC_MISS, 15, 65);
}

static void footprints_reach_their_levels(void **state)
{
	struct run run = sample_jumps(384, 64, false);

	assert_share(run, WHOLE && !IC_MISS && CTL(60) == has(CAP_ZEN4), 58, 100);
	run = sample_jumps(2048, 64, false);
	assert_share(run, WHOLE && IC_MISS && !CTL(58) && !CTL(55) && LATENCY, 58, 100);
	run = sample_jumps(256, 4096 + 64, false);
	assert_share(run, WHOLE && CTL(55) && !CTL(56) && msr[FETCH_EXTENDED], 58, 100);
}

static void page_size_has_two_encodings(void **state)
{
	struct run run;

	zen_set(ZEN_SWITCH_erratum1347, 0);
	run = sample_jumps(256, 64, true);
	assert_none(run, TRANSLATED && PAGE_SIZE_CODE != 1);
	zen_set(ZEN_SWITCH_erratum1347, 1);
	collect(&run);
	assert_none(run, TRANSLATED && PAGE_SIZE_CODE != 2);
}

static void adjacent_small_pages_coalesce(void **state)
{
	struct run run = sample_jumps(256, 64, true);

	/* This splits the huge page, and leaves its frames where they are. */
	assert_int_equal(mprotect((char *)run.workload + MIB, 4 * KIB, PROT_READ), 0);
	run.code_bytes = 16 * KIB;
	zen_set(ZEN_SWITCH_erratum1347, 0);
	collect(&run);
	assert_some(run, TRANSLATED);
	assert_none(run, TRANSLATED && PAGE_SIZE_CODE != 3);

	/* A group with a page missing cannot. */
	run = sample_jumps(128, 64, true);
	assert_int_equal(madvise((char *)run.workload + 12 * KIB, 4 * KIB, MADV_DONTNEED), 0);
	collect(&run);
	assert_none(run, TRANSLATED && PAGE_SIZE_CODE);
}

static void l3_and_latency_filters(void **state)
{
	struct run run;

	need(CAP_ZEN4);
	/* At this stride the lines compete for 32 sets of the L3, which hold 512. */
	run = sample_jumps(1900, 16 * KIB, true);
	run.count = 30;
	run.ctl = BIT(59) | BIT(57);
	collect(&run);
	assert_none(run, WHOLE && !(CTL(61) && CTL(58)));
	if (!has(CAP_CTL2))
		return;

	run.ctl2 = 4 << 1;
	collect(&run);
	assert_none(run, TRANSLATED && LATENCY <= 512);
	assert_true(tally(ZEN_TALLY_rejected, ZEN_FETCH) > run.count);
}

static void privilege_filters(void **state)
{
	struct run run = { .workload = getpids, .unit = ZEN_FETCH, .code_bytes = SIZE_MAX };

	need(CAP_CTL2);
	run.count = 30;
	run.ctl2 = BIT(5);
	collect(&run);
	assert_none(run, msr[FETCH_LINEAR] >> 63);
	run.ctl2 = BIT(6);
	collect(&run);
	assert_all(run, msr[FETCH_LINEAR] >> 63);
}

static void sleep_spoils_addresses_under_erratum_1197(void **state)
{
	struct run run = {
		.workload = seven, .unit = ZEN_FETCH, .code_bytes = SIZE_MAX, .count = 1
	};
	unsigned int spoilt = 0;

	zen_set(ZEN_SWITCH_erratum1197, 1);
	/* With a period long enough that the unit is still counting as the CPU halts. */
	for (int i = 0; i < 200 && !spoilt; i++) {
		msr_write(FETCH_CTL, 0);
		msr_write(FETCH_CTL, FETCH_ENABLE | 0xffff);
		usleep(1000);
		collect(&run);
		spoilt = HOW_MANY(run, !msr[FETCH_LINEAR]);
	}
	assert_true(spoilt);
}

int fetch_tests(void)
{
	const struct CMUnitTest tests[] = {
		TEST(hot_loop_hits_and_some_fetches_fail),
		TEST(footprints_reach_their_levels),
		TEST(page_size_has_two_encodings),
		TEST(adjacent_small_pages_coalesce),
		TEST(l3_and_latency_filters),
		TEST(privilege_filters),
		TEST(sleep_spoils_addresses_under_erratum_1197),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
