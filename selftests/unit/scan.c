// SPDX-License-Identifier: GPL-2.0-or-later
/* The scan, its collectors and their histograms. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#include <glib/gstdio.h>

#include "query/profile/profile.h"
#include "support/recordings.h"
#include "support/synthetic.h"
#include "views/mem/memory.h"

#define MISS "op_data3=0x12c00160081 op_data2=3" /* 300 cycles */

static char *directory, *path;
static struct input input;
static struct selection selection;

/* Several blocks, of which the last ends within a tile. */
static int open_recording(void **state)
{
	struct input_options options = { .path_count = 1 };

	directory = g_dir_make_tmp("zibs-scan-XXXXXX", NULL);
	options.paths[0] = path = g_build_filename(directory, "out.bin", NULL);
	synthetic_write(
		path,
		"event stacks=1\nfunction at=0x1000 name=leaf\nfunction at=0x2000 name=caller\n"
		"samples count=50001 cpu=0 stack=0x2010\n"
		"samples count=30000 cpu=1 stack=0x2010 " MISS " dc_lin_addr=0x5000 stride=4104\n");
	return input_open(&options, &input) ?:
		       selection_init(&selection, &input, 1, NULL, NULL, directory, NULL);
}

static int remove_recording(void **state)
{
	g_autoptr(GDir) files = g_dir_open(directory, 0, NULL);

	selection_release(&selection);
	input_close(&input);
	for (const char *name; (name = g_dir_read_name(files));) {
		g_autofree char *file = g_build_filename(directory, name, NULL);

		g_unlink(file);
	}
	return g_rmdir(directory);
}

static void weigh_by_cpu(const struct tile *tile, struct histogram *histogram, void *arg)
{
	for_each_sample(tile->resolver, tile->selected) {
		struct bin bin = histogram_add(histogram);

		*bin.key = tile->resolver->sample->cpu;
		weigh_sample(tile->resolver->sample, bin.sums);
	}
}

static void take_weights(const struct histogram *histogram, void *weights)
{
	assert_int_equal(histogram->bins.count, 2);
	for_each_bin(bin, histogram)
		call_weight_add_sums((struct call_weight *)weights + *bin.key, bin.sums);
}

static void each_sample_counts_once_on_any_number_of_threads(void **state)
{
	for (size_t threads = 1; threads <= 8; threads++) {
		struct scan scan = { &selection, .thread_count = threads };
		struct call_weight weights[2] = { 0 };

		scan_add(&scan, &(struct collector){ .shapes = { { 1, WEIGHT_SUMS } },
						     .add = weigh_by_cpu,
						     .finish = take_weights,
						     .arg = weights });
		assert_int_equal(scan_run(&scan, NULL), 0);
		assert_int_equal(weights[0].samples, 50001);
		assert_int_equal(weights[0].latency, 0);
		assert_int_equal(weights[1].samples, 30000);
		assert_int_equal(weights[1].latency, 30000ULL * 1000 * 300);
	}
}

static void one_pass_gives_every_view_the_same_latency(void **state)
{
	const struct query query = { .metrics = report_metrics };
	const double latency = 30000.0 * 1000 * 300;
	struct scan scan = { &selection, .thread_count = 3 };
	uint64_t before = bytes_read_so_far();
	const struct planned_metric *share;
	struct memory_profile memory;
	struct call_forest forest;
	struct profile profile;

	profile_collect(&profile, &scan, &query);
	memory_profile_collect(&memory, &scan);
	call_forest_collect(&forest, &scan, &(struct call_query){ .no_inlines = true });
	assert_int_equal(scan_run(&scan, NULL), 0);
	assert_true(bytes_read_so_far() - before < input.summary->file_bytes * 3 / 2);
	share = tally_plan_find(&profile.events->plan, "latency_share");
	assert_true(profile.events->totals[share->of].weighted == latency);
	assert_true(memory.all.tally.waiting == latency);
	assert_true(forest.trees->nodes->total.latency == latency);
	profile_release(&profile);
	memory_profile_release(&memory);
	call_forest_release(&forest);
}

static void add_keys(struct histogram *histogram, uint64_t first, uint64_t end)
{
	for (uint64_t key = first; key < end; key++) {
		struct bin bin = histogram_add(histogram);

		bin.key[0] = key / 2; /* so that a batch holds a new key twice */
		bin.key[1] = bin.key[0] << 40;
		*bin.sums = (double)key;
	}
	histogram_flush(histogram);
}

static void histograms_merge_bin_by_bin(void **state)
{
	struct histogram small, large;

	histogram_init(&small, (struct histogram_shape){ 2, 1 });
	histogram_init(&large, (struct histogram_shape){ 2, 1 });
	add_keys(&small, 0, 1001);
	add_keys(&large, 1001, 400000);
	histogram_merge(&small, &large);
	assert_int_equal(small.bins.count, 200000);
	for_each_bin(bin, &small)
		assert_int_equal(*bin.sums, 4 * bin.key[0] + 1);
	histogram_release(&small);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_sample_counts_once_on_any_number_of_threads),
		cmocka_unit_test(one_pass_gives_every_view_the_same_latency),
		cmocka_unit_test(histograms_merge_bin_by_bin),
	};

	return cmocka_run_group_tests(tests, open_recording, remove_recording);
}
