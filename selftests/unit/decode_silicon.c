// SPDX-License-Identifier: GPL-2.0-or-later
/* What the decoder makes of each sample in the published dumps of real parts. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include "support/outside.h"
#include "support/published.h"

#define NO_ACCESS "load=0 store=0 data_addr=- phys_addr=- width=- level=- hitm=- tlb=-"
#define NO_BRANCH "branch=0 taken=- target=-"
#define PAGE_WALK "load=1 width=8 tlb=miss page_size=- "

static void assert_readings(GPtrArray *samples, const char *const *readings, size_t count)
{
	assert_int_equal(samples->len, count);
	for (size_t i = 0; i < count; i++) {
		g_autofree char *row = g_strdup_printf("sample %zu", i + 1);

		ibs_assert_fields(samples->pdata[i], readings[i], row);
	}
	g_ptr_array_unref(samples);
}

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): readings are joined from the macros above */

static void test_zen5_ops(void **state)
{
	static const char *const readings[] = {
		NO_ACCESS " ip=0x14fd3ea tag_to_retire=155 completion_to_retire=155",
		NO_ACCESS " tag_to_retire=15 completion_to_retire=9",
		"store=1 width=1 level=l1 page_size=2097152 data_addr=0x7ed321c75ed2",
		"load=1 store=0 width=4 level=l1 tlb=l1 page_size=4096 miss_latency=-",
		"load=1 width=8 level=l1 page_size=2097152 data_addr=0x72b5b28",
		"store=1 width=4 level=l1",
		"store=1 width=4 level=l2 miss_latency=- open_misses=-",
		"store=1 width=8 page_size=4096",
		"load=1 store=1 width=4 level=l1 locked=0",
		"store=1 width=2",
		"store=1 width=16",
		"store=1 width=8 level=l2 joined_miss=1 open_misses=3 miss_latency=-",
		"load=1 width=1 level=l2 miss_latency=11 open_misses=2 joined_miss=0 hitm=-",
		"store=1 level=l2 joined_miss=0 open_misses=2",
		"store=1 level=l2 joined_miss=1 open_misses=1",
		"load=1 prefetch=1 level=l1 miss_latency=-",
	};

	assert_readings(published_zen5_ops(), readings, G_N_ELEMENTS(readings));
}

/* A latency of 0 is a value, and a page size that no document names is not. */
static void test_zen5_fetches(void **state)
{
	static const char *const readings[] = {
		"period=100000 fetch_completed=1 fetch_latency=0 page_size=- icache_miss=0 tlb=l1",
		"fetch_completed=0 fetch_killed=0 fetch_latency=0 page_size=- l2_miss=-",
		"period=108208 fetch_completed=1 fetch_latency=0 page_size=4096 op_cache_miss=0",
		"fetch_completed=1 fetch_latency=0 op_cache_miss=1 icache_miss=0 l2_miss=0 l3_miss=0",
		"ip=0x14fd600 fetch_completed=0 fetch_killed=0 op_cache_miss=1 l2_miss=-",
	};

	assert_readings(published_zen5_fetches(), readings, G_N_ELEMENTS(readings));
}

/* The rows without an access or a branch have stale addresses, sources and widths. */
static void test_uprof_ops(void **state)
{
	static const char *const readings[] = {
		NO_ACCESS " " NO_BRANCH " fused=0",
		NO_ACCESS " " NO_BRANCH " fused=1",
		NO_ACCESS " " NO_BRANCH " fused=1",
		NO_ACCESS " branch=1 fused=1 taken=1 target=0x7ff75b021090",
		NO_ACCESS " " NO_BRANCH,
		NO_ACCESS " fused=1 branch=0 tag_to_retire=447 completion_to_retire=435",
		PAGE_WALK "level=dram miss_latency=392 open_misses=7 tlb_refill_latency=43 hitm=-",
		NO_ACCESS " completion_to_retire=405",
		PAGE_WALK "level=l3 hitm=1 miss_latency=65 open_misses=12 tag_to_retire=413",
		PAGE_WALK "level=dram remote=0 miss_latency=395 phys_addr=0x71ccdb688",
		PAGE_WALK "level=dram miss_latency=381 tag_to_retire=1956",
		NO_ACCESS " remote=-",
		NO_ACCESS " branch=1 fused=1 taken=0 target=0x7ffbc1f1747d",
		"store=1 width=1 level=l1 hitm=- data_addr=0x240a886819f " NO_BRANCH,
		"load=1 width=4 level=l1 hitm=- page_size=4096",
		NO_ACCESS " microcode=1",
		"load=1 width=1 branch=1 fused=1 taken=0",
		"load=1 width=8 branch=1 return=1 taken=1 mispredicted=0 target=0x7ffbc1f454af",
		"store=1 width=8 " NO_BRANCH,
		NO_ACCESS " tag_to_retire=31 completion_to_retire=31",
		NO_ACCESS " branch=1 fused=0 taken=1 return=0",
	};

	assert_readings(published_uprof_ops(), readings, G_N_ELEMENTS(readings));
}

/* NOLINTEND(bugprone-suspicious-missing-comma) */

static int check_forwarded(const struct zibs_sample *sample, void *count)
{
	ibs_assert_fields(sample,
			  "load=- branch=- fused=- level=- hitm=- miss_latency=- tag_to_retire=-",
			  "a sample without registers");
	ibs_assert_fields(sample, sample->ip >> 63 ? "kernel=1" : "kernel=0", "its side");
	*(size_t *)count += !(sample->flags & ZIBS_SAMPLE_NO_IP);
	return 0;
}

/* Linux took these `cycles:P` with a Zen 3's IBS, but perf kept the address alone. */
static void test_zen3_forwarded_cycles(void **state)
{
	static const struct {
		const char *name;
		size_t samples;
	} files[] = {
		{ "perf-data/ibsfwd-zen3plus-flat-6.11.perf.data", 20391 },
		{ "perf-data/ibsfwd-zen3plus-callgraph-6.11.perf.data", 535 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
		g_autofree char *path = outside_data_path(files[i].name);
		struct zibs_reader *reader;
		size_t addresses = 0;

		assert_int_equal(zibs_reader_open(path, &reader, NULL), 0);
		assert_int_equal(zibs_reader_cpu(reader)->zen, 3);
		assert_false(zibs_cpu_has_erratum(zibs_reader_cpu(reader), 1293));
		assert_int_equal(zibs_reader_read(reader, check_forwarded, &addresses, NULL), 0);
		assert_int_equal(addresses, files[i].samples);
		zibs_reader_close(reader);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_zen5_ops),
		cmocka_unit_test(test_zen5_fetches),
		cmocka_unit_test(test_uprof_ops),
		cmocka_unit_test(test_zen3_forwarded_cycles),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
