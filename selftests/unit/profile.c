// SPDX-License-Identifier: GPL-2.0-or-later
/* The engine and the report's metrics, on recordings whose every number is known. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#include <glib/gstdio.h>

#include "lib/decode/class.h"
#include "lib/util.h"
#include "query/profile/profile.h"
#include "support/ibs.h"
#include "support/synthetic.h"
#include "views/report/document.h"

#define HIT "op_data3=0x60001"
#define L2_HIT "op_data3=0x1400060081"		 /* 20 cycles */
#define DRAM "op_data3=0x12c0016008d op_data2=3" /* 300 cycles, and both TLBs missed */
#define STORE_MISS "op_data3=0x3e700160082"	 /* with junk in the latency */
#define PREFETCH_MISS "op_data3=0x3e700360081"
#define FUNCTIONS "function at=0x1000 name=a\nfunction at=0x2000 name=b\n"

static char *directory, *path;

static void append_row(GString *text, const struct profile *profile, const struct row *row,
		       char **metrics)
{
	const struct event_profile *event = &profile->events[0];

	for (size_t i = 0; i < profile->query->keys.count; i++) {
		g_autofree char *key = writer_spell(&text_writer, report_key_cell(profile, row, i));

		g_string_append_printf(text, "%s%s", i ? "/" : "", key);
	}
	for (char **name = metrics; *name; name++) {
		double value = profile_metric(event, row, tally_plan_find(&event->plan, *name));

		g_string_append_printf(text, isnan(value) ? " -" : " %.6g", value);
	}
	g_string_append_c(text, ';');
}

/* Return: "key/key metric metric;" for each row of the recording at @path. */
static char *rows_of(const char *keys, const char *metric_names, size_t threads)
{
	g_auto(GStrv) metrics = g_strsplit(metric_names, " ", -1);
	struct input_options options = { .paths = { path }, .path_count = 1 };
	struct query query = { .metrics = report_metrics, .thread_count = threads };
	GString *text = g_string_new(NULL);
	struct selection selection;
	struct profile profile;
	struct zibs_error err;
	struct input input;

	assert_int_equal(field_list_parse(&query.keys, keys, &err), 0);
	assert_int_equal(input_open(&options, &input), 0);
	assert_int_equal(selection_init(&selection, &input, 1, NULL, NULL, directory, &err), 0);
	assert_int_equal(profile_build(&profile, &selection, &query, &err), 0);
	for (size_t i = 0; i < profile.events[0].row_count; i++)
		append_row(text, &profile, &profile.events[0].rows[i], metrics);
	profile_release(&profile);
	selection_release(&selection);
	input_close(&input);
	return g_string_free(text, FALSE);
}

static void assert_rows(const char *keys, const char *metrics, const char *expected)
{
	g_autofree char *rows = rows_of(keys, metrics, 0);

	assert_string_equal(rows, expected);
}

static void op_metrics_count_only_what_is_valid(void **state)
{
	synthetic_write(path, "event\n" FUNCTIONS "samples count=6 " HIT "\n"
			      "samples count=3 " L2_HIT "\n"
			      "samples count=1 " DRAM "\n"
			      "samples count=2 " STORE_MISS "\n"
			      "samples count=2 " PREFETCH_MISS "\n"
			      "samples count=2 op_data=0x1000000000 op_data3=0x3e700000080\n"
			      "samples count=3 ip=0x2000 op_data=0x2000000000\n"
			      "samples count=1 ip=0x2000 op_data=0x3000000000\n");
	assert_rows("symbol", "samples share estimate", "a 16 80 16000;b 4 20 4000;");
	assert_rows("symbol", "loads stores load_misses miss_rate", "a 12 2 4 40;b 0 0 0 -;");
	assert_rows("symbol", "total_miss_latency mean_miss_latency latency_share",
		    "a 360 90 100;b 0 - 0;");
	assert_rows("symbol", "branches mispredictions mispredict_rate", "a 0 0 -;b 4 1 25;");
	assert_rows("symbol", "tlb_misses tlb_miss_rate", "a 1 7.14286;b 0 -;");
}

static void shares_rates_and_means_are_weighted_by_period(void **state)
{
	synthetic_write(path, "event period=0\n" FUNCTIONS "samples count=8 period=100 " DRAM "\n"
			      "samples count=1 period=3200 " HIT "\n"
			      "samples count=1 period=6000 ip=0x2000 " L2_HIT "\n");
	assert_rows("symbol", "samples share miss_rate latency_share",
		    "b 1 60 100 33.3333;a 9 40 20 66.6667;");
	assert_rows("pid", "mean_miss_latency", "100 52.9412;");
}

/* The bounds are Wilson's for 60, 40 and 3 of 100, 100 and 3. */
static void a_share_has_its_interval(void **state)
{
	synthetic_write(path, "event\n" FUNCTIONS "samples count=60\nsamples count=40 ip=0x2000");
	assert_rows("symbol", "share_low share_high share_error",
		    "a 50.2003 69.0599 9.79974;b 30.9401 49.7997 9.79974;");
	synthetic_write(path, "event\n" FUNCTIONS "samples count=3");
	assert_rows("symbol", "share_low share_high", "a 43.8503 100;");
}

#define FETCHES                                                                \
	"event kind=fetch\n" FUNCTIONS                                         \
	"samples count=3 fetch_ctl=0x0014000a00000000\n" /* hits, 10 cycles */ \
	"samples count=1 fetch_ctl=0x149c005a00000000\n" /* misses all, 90 */  \
	"samples count=4 fetch_ctl=0x000003e700000000\n" /* killed */          \
	"samples count=2 ip=0x2000 fetch_ctl=0\n"

static void killed_fetches_stay_out_of_rates(void **state)
{
	synthetic_write(path, FETCHES);
	assert_rows("symbol", "fetches killed_fetches mean_fetch_latency", "a 4 4 30;b 0 2 -;");
	assert_rows("symbol", "icache_miss_rate op_cache_miss_rate l2_miss_rate tlb_miss_rate",
		    "a 25 25 25 25;b - - - -;");
}

static void what_a_cpu_cannot_measure_is_not_zero(void **state)
{
	synthetic_write(path, "machine cpu=zen2\n" FETCHES);
	assert_rows("pid", "icache_misses op_cache_misses op_cache_miss_rate", "100 1 - -;");
}

static void only_the_tasks_own_code_is_symbolised(void **state)
{
	synthetic_write(path, "event\n" FUNCTIONS "samples count=6\n"
			      "samples count=5 flags=4\n"
			      "samples count=4 ip=0x900000\n"
			      "samples count=3 ip=0xffffffff81000000\n"
			      "samples count=2 op_data=0x4000000000\n"
			      "samples count=1 ip=0x8000\n");
	assert_rows("symbol,offset", "samples",
		    "a/0x1000 6;[guest]/- 5;-/- 5;[unattributed]/- 4;-/0x8000 1;");
}

static void namesakes_stay_apart(void **state)
{
	synthetic_write(path, "event\nfunction at=0x1000 name=a\nfunction at=0x2000 name=a\n"
			      "samples\nsamples ip=0x1004\nsamples ip=0x2000");
	assert_rows("symbol", "samples", "a 2;a 1;");
}

static void small_holes_spare_the_estimate(void **state)
{
	synthetic_write(path, "event\nsamples count=200\nlost count=2\ngap cause=3 ns=900000000");
	assert_rows("pid", "estimate", "100 200000;");
	synthetic_write(path, "event\nsamples count=200\nlost count=3");
	assert_rows("pid", "estimate share", "100 - 100;");
	synthetic_write(path, "event\nsamples count=200\ngap cause=1 ns=3000000");
	assert_rows("pid", "estimate", "100 -;");
	synthetic_write(path, "event\nsamples count=79000\ngap cause=0 ns=22000000");
	assert_rows("pid", "estimate", "100 7.9e+07;");
}

/* In percent. Of 384 CPUs in a minute, the first @blind have a gap and the first @busy are busy. */
static double hidden_by_gaps(uint32_t busy, uint32_t blind, uint64_t gap_ms, uint64_t cpu_ns)
{
	static struct zibs_cpu_totals cpus[384];
	struct zibs_summary summary = { .run = { 1, 1 + 60 * NSEC_PER_SEC },
					.cpu_totals = cpus,
					.cpu_totals_count = G_N_ELEMENTS(cpus) };

	for (uint32_t cpu = 0; cpu < G_N_ELEMENTS(cpus); cpu++) {
		cpus[cpu] = (struct zibs_cpu_totals){ 0,
						      cpu,
						      { .delivered = cpu < busy ? 200000 : 10 } };
		cpus[cpu].totals.gap_ns[ZIBS_GAP_THROTTLE] = cpu < blind ? gap_ms * 1000000 : 0;
	}
	return 100 * coverage_hidden_share(&summary, 0, cpu_ns);
}

static void gaps_weigh_by_cpu_time(void **state)
{
	assert_float_equal(hidden_by_gaps(384, 384, 2, ZIBS_UNKNOWN), 0.00333, 0.00001);
	assert_float_equal(hidden_by_gaps(384, 384, 2, 384 * 60 * NSEC_PER_SEC), 0.00333, 0.00001);
	assert_float_equal(hidden_by_gaps(384, 1, 30000, ZIBS_UNKNOWN), 100.0 / 384, 0.001);
	/* Idle CPUs do not dilute the gap of the one that works. */
	assert_float_equal(hidden_by_gaps(1, 1, 30000, ZIBS_UNKNOWN), 98.1, 0.1);
	/* Nor does the time for which the target slept. */
	assert_float_equal(hidden_by_gaps(1, 1, 200, NSEC_PER_SEC), 25, 0.001);
}

static void threads_do_not_change_the_result(void **state)
{
	g_autoptr(GString) description = g_string_new("event\n" FUNCTIONS);
	g_autofree char *alone = NULL;

	for (int i = 0; i < 600; i++)
		g_string_append_printf(description, "samples count=400 ip=%d period=%d %s\n",
				       0x1000 + i % 300 * 16, 1000 + i % 3, i % 7 ? HIT : DRAM);
	synthetic_write(path, description->str);
	alone = rows_of("symbol,ip", "samples share mean_miss_latency share_error", 1);
	for (size_t threads = 2; threads <= 5; threads++) {
		g_autofree char *together = rows_of(
			"symbol,ip", "samples share mean_miss_latency share_error", threads);

		assert_string_equal(together, alone);
	}
	assert_rows("pid", "samples", "100 240000;");
}

static bool settled_by_class(enum zibs_field field, uint64_t *value)
{
	enum zibs_field_type type = zibs_field_info(field)->type;

	if (field == ZIBS_FIELD_MISS_LATENCY || field == ZIBS_FIELD_FETCH_LATENCY ||
	    field == ZIBS_FIELD_TLB_REFILL_LATENCY) {
		*value = 0;
		return true;
	}
	return field >= ZIBS_FIELD_LOAD && (type == ZIBS_TYPE_FLAG || type == ZIBS_TYPE_CHOICE);
}

static void assert_same_class_same_fields(const struct zibs_sample *a, const struct zibs_sample *b)
{
	if (zibs_sample_class(a) != zibs_sample_class(b))
		return;
	for_each_field(field) {
		uint64_t x = 0, y = 0;
		bool has_x = zibs_sample_get(a, field, &x);
		bool has_y = zibs_sample_get(b, field, &y);

		if (settled_by_class(field, &x) && settled_by_class(field, &y) &&
		    (has_x != has_y || x != y))
			fail_msg("the class does not settle %s", zibs_field_info(field)->name);
	}
}

static void a_bit_that_changes_a_flag_changes_the_class(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (const char *const *part = ibs_parts; *part; part++) {
		for (int round = 0; round < 200; round++) {
			struct zibs_sample *sample = ibs_blank_sample(
				*part, round % 4 ? ZIBS_EVENT_OP : ZIBS_EVENT_FETCH);

			ibs_randomise(sample, random);
			for (int bit = 0; bit < 64 * (ZIBS_OP_DATA3 + 1); bit++) {
				struct zibs_sample other = *sample;

				other.regs[bit / 64] ^= 1ULL << bit % 64;
				assert_same_class_same_fields(sample, &other);
			}
			zibs_sample_destroy(sample);
		}
	}
}

static void only_addresses_need_more_than_the_status_registers(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);

	for (const char *const *part = ibs_parts; *part; part++) {
		for (int round = 0; round < 500; round++) {
			enum zibs_event_kind kind = round % 4 ? ZIBS_EVENT_OP : ZIBS_EVENT_FETCH;
			struct zibs_sample *sample = ibs_blank_sample(*part, kind);
			struct zibs_sample bare;

			ibs_randomise(sample, random);
			bare = *sample;
			for (int reg = 0; reg < ZIBS_RECORD_REGS; reg++)
				bare.regs[reg] *= zibs_kinds[kind].status_regs >> reg & 1;
			for_each_field(field) {
				g_autofree char *whole = ibs_field_text(sample, field);
				g_autofree char *spared = ibs_field_text(&bare, field);

				if (zibs_field_info(field)->type != ZIBS_TYPE_ADDRESS)
					assert_string_equal(spared, whole);
			}
			zibs_sample_destroy(sample);
		}
	}
}

static int make_directory(void **state)
{
	directory = g_dir_make_tmp("zibs-profile-XXXXXX", NULL);
	path = g_build_filename(directory, "out.bin", NULL);
	return !directory;
}

static int remove_directory(void **state)
{
	g_autofree char *map = g_build_filename(directory, "perf-100.map", NULL);

	return g_remove(map) || g_remove(path) || g_rmdir(directory);
}

/* Hardware leaves these as earlier ops set them, and each would double the classes of a hit. */
static void junk_in_a_hit_makes_no_class(void **state)
{
	static const unsigned int junk_bits[] = { 3, 6, 9, 10, 11, 12, 19, 20 };
	const struct zibs_event event = { .kind = ZIBS_EVENT_OP };
	struct zibs_sample hit = { &event, .regs[ZIBS_OP_DATA3] = 0x60001 };
	uint64_t class = zibs_sample_class(&hit);

	for (size_t i = 0; i < ARRAY_SIZE(junk_bits); i++) {
		hit.regs[ZIBS_OP_DATA3] |= 1U << junk_bits[i];
		assert_int_equal(zibs_sample_class(&hit), class);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(op_metrics_count_only_what_is_valid),
		cmocka_unit_test(shares_rates_and_means_are_weighted_by_period),
		cmocka_unit_test(a_share_has_its_interval),
		cmocka_unit_test(killed_fetches_stay_out_of_rates),
		cmocka_unit_test(what_a_cpu_cannot_measure_is_not_zero),
		cmocka_unit_test(only_the_tasks_own_code_is_symbolised),
		cmocka_unit_test(namesakes_stay_apart),
		cmocka_unit_test(small_holes_spare_the_estimate),
		cmocka_unit_test(gaps_weigh_by_cpu_time),
		cmocka_unit_test(threads_do_not_change_the_result),
		cmocka_unit_test(a_bit_that_changes_a_flag_changes_the_class),
		cmocka_unit_test(junk_in_a_hit_makes_no_class),
		cmocka_unit_test(only_addresses_need_more_than_the_status_registers),
	};

	return cmocka_run_group_tests(tests, make_directory, remove_directory);
}
