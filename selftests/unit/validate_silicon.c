// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * validate's checks must pass on what healthy parts have reported. A fixture records nothing that
 * it already has, so each test gives it traces of published samples, moved into its workloads'
 * code.
 */
#include "validate/suite.h" /* declares a fail(), which cmocka then makes a macro */

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include "query/field.h"
#include "support/outside.h"
#include "support/published.h"

/* The dumps are short, and a check wants ten samples to judge by. */
#define COPIES 10

static int open_fixture(void **state)
{
	struct fixture *fixture = g_new(struct fixture, 1);
	struct zibs_cpu *zen5;

	fixture_init(fixture, ZIBS_SOURCE_MODULE, 0);
	assert_int_equal(zibs_cpu_from_name("zen5", &zen5, NULL), 0);
	fixture->cpu = *zen5;
	zibs_cpu_destroy(zen5);
	*state = fixture;
	return 0;
}

static int close_fixture(void **state)
{
	fixture_close(*state);
	g_free(*state);
	return 0;
}

/* An empty trace for that request. It runs @code_of, so that a walk needs no large memory. */
static struct trace *add_trace(struct fixture *fixture, struct request request,
			       enum workload_id code_of)
{
	struct trace *trace = g_new0(struct trace, 1);
	struct zibs_error err;

	trace->workload = fixture->workloads[request.workload] = workload_new(code_of, 0, &err);
	assert_non_null(trace->workload);
	trace->request = fixture_fill_in(fixture, request);
	trace->samples = g_array_new(FALSE, FALSE, sizeof(struct zibs_sample));
	g_ptr_array_add(fixture->traces, trace);
	return trace;
}

static void add_sample(struct trace *trace, const struct zibs_sample *sample, uint64_t ip)
{
	struct zibs_sample moved = *sample;

	moved.ip = ip;
	moved.flags &= ~ZIBS_SAMPLE_NO_IP;
	for (int i = 0; i < COPIES; i++)
		g_array_append_val(trace->samples, moved);
}

static uint64_t address_of(const struct trace *trace, const char *instruction)
{
	for_each_site(site, trace)
		if (g_str_has_prefix(site->step->text, instruction))
			return site->address;
	fail_msg("%s has no `%s`", trace->workload->name, instruction);
	return 0;
}

/* Return: the checks among @names that missed their bounds or showed nothing, for g_free(). */
static char *missing(struct fixture *fixture, const char *names)
{
	g_auto(GStrv) words = g_strsplit(names, " ", 0);
	GString *missed = g_string_new(NULL);

	for (char **word = words; *word; word++) {
		g_autoptr(GPtrArray) checks =
			suite_select(&(GPtrArray){ (void **)word, 1 }, &(struct zibs_error){});

		assert_non_null(checks);
		fixture_begin_check(fixture);
		((const struct check *)checks->pdata[0])->run(fixture);
		if (!fixture->verdict.missed && !fixture_stopped(fixture) &&
		    fixture->verdict.lines->len)
			continue;
		g_string_append(missed, *word);
	}
	return g_string_free(missed, FALSE);
}

static void assert_missing(struct fixture *fixture, const char *names, const char *expected)
{
	g_autofree char *missed = missing(fixture, names);

	assert_string_equal(missed, expected);
}

static struct trace *add_fetches(struct fixture *fixture, enum workload_id id,
				 const GPtrArray *samples)
{
	struct trace *trace = add_trace(
		fixture, (struct request){ id, .flags = ZIBS_SAMPLER_FETCH }, WORK_NEAR_JUMPS);

	for (size_t i = 0; i < samples->len; i++)
		add_sample(trace, samples->pdata[i], (uintptr_t)trace->workload->code.start);
	return trace;
}

static void test_fetches(void **state)
{
	g_autoptr(GPtrArray) hits = published_zen5_fetches();
	g_autoptr(GPtrArray) miss = published_fetch_miss();
	struct fixture *fixture = *state;
	struct trace *far;

	add_fetches(fixture, WORK_NEAR_JUMPS, hits);
	add_fetches(fixture, WORK_MIX, hits);
	add_fetches(fixture, WORK_FLUSH, miss);
	far = add_fetches(fixture, WORK_FAR_JUMPS, miss);
	assert_missing(fixture,
		       "fetch.ip fetch.icache fetch.op-cache fetch.l2 fetch.l3 fetch.latency "
		       "fetch.page-4k",
		       "");

	/* A part whose misses took no time either would be broken. */
	for (size_t i = 0; i < far->samples->len; i++)
		g_array_index(far->samples, struct zibs_sample, i).regs[ZIBS_FETCH_CTL] &=
			~(0xffffULL << 32);
	assert_missing(fixture, "fetch.latency", "fetch.latency");
}

static bool has(const struct zibs_sample *sample, enum zibs_field flag)
{
	return sample_value_or(sample, flag, 0);
}

/* An instruction of the mix that is of the sample's kind. */
static const char *instruction_like(const struct zibs_sample *sample)
{
	if (has(sample, ZIBS_FIELD_RETURN))
		return "ret";
	if (has(sample, ZIBS_FIELD_BRANCH))
		return has(sample, ZIBS_FIELD_FUSED) ? "test" : "jmp";
	if (has(sample, ZIBS_FIELD_STORE))
		return "add [rdi";
	return has(sample, ZIBS_FIELD_LOAD) ? "mov r9, [rdi" : "add r10";
}

static GPtrArray *all_ops(void)
{
	GPtrArray *ops = published_zen5_ops();

	g_ptr_array_extend_and_steal(ops, published_uprof_ops());
	return ops;
}

static void test_ops(void **state)
{
	g_autoptr(GPtrArray) ops = all_ops();
	struct fixture *fixture = *state;
	struct trace *mix =
		add_trace(fixture, (struct request){ WORK_MIX, .periods = MIX_PERIODS }, WORK_MIX);

	for (size_t i = 0; i < ops->len; i++)
		add_sample(mix, ops->pdata[i], address_of(mix, instruction_like(ops->pdata[i])));
	assert_missing(fixture, "op.fusion op.retirement", "");

	/* No part fuses a call. */
	for (size_t i = 0; i < ops->len; i++)
		if (has(ops->pdata[i], ZIBS_FIELD_BRANCH))
			add_sample(mix, ops->pdata[i], address_of(mix, "call"));
	assert_missing(fixture, "op.fusion", "op.fusion");
}

static void add_walk(struct fixture *fixture, enum workload_id id, const GPtrArray *ops,
		     const char *condition)
{
	struct trace *trace = add_trace(fixture, (struct request){ .workload = id }, WORK_L1);
	struct subset all = { fixture, trace, "published", ops->len, (void *)ops->pdata };
	struct subset some = those(all, "%s", condition);

	for (size_t i = 0; i < some.count; i++)
		add_sample(trace, some.samples[i], address_of(trace, "mov r9"));
}

/* One of the loads from DRAM retired 1,500 cycles after its data came. */
static void test_misses(void **state)
{
	g_autoptr(GPtrArray) ops = all_ops();
	struct fixture *fixture = *state;

	add_walk(fixture, WORK_L2, ops, "load && l1_miss && !l2_miss");
	add_walk(fixture, WORK_L3, ops, "load && l2_miss");
	add_walk(fixture, WORK_DRAM, ops, "load && l2_miss");
	add_walk(fixture, WORK_DRAM_STORES, ops, "store");
	add_walk(fixture, WORK_L2_TLB, ops, "tlb == l2");
	add_walk(fixture, WORK_PAST_TLB, ops, "load && l2_miss");
	assert_missing(fixture,
		       "memory.l2 memory.dram memory.stores memory.latency memory.latencies "
		       "memory.tlb-refill memory.first-touch",
		       "");
}

static int keep_sample(const struct zibs_sample *sample, void *trace)
{
	g_array_append_vals(((struct trace *)trace)->samples, sample, 1);
	return 0;
}

/* These files hold no registers, so only the rule on addresses applies. */
static void test_zen3_addresses(void **state)
{
	g_autofree char *path = outside_data_path("perf-data/ibsfwd-zen3plus-flat-6.11.perf.data");
	struct fixture *fixture = *state;
	struct trace *mix =
		add_trace(fixture, (struct request){ WORK_MIX, .periods = MIX_PERIODS }, WORK_MIX);
	struct zibs_reader *reader;

	assert_int_equal(zibs_reader_open(path, &reader, NULL), 0);
	assert_int_equal(zibs_reader_read(reader, keep_sample, mix, NULL), 0);
	assert_missing(fixture, "op.invalid-ips", "");
	zibs_reader_close(reader);
}

#define FIXTURE_TEST(name) cmocka_unit_test_setup_teardown(name, open_fixture, close_fixture)

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(test_fetches),
		FIXTURE_TEST(test_ops),
		FIXTURE_TEST(test_misses),
		FIXTURE_TEST(test_zen3_addresses),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
