// SPDX-License-Identifier: GPL-2.0-or-later
/* `zibs bandwidth` on the published counts of a Ryzen 9700X whose DDR5-5200 was saturated. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include "counters/bandwidth/bandwidth.h"
#include "support/outside.h"

#define MOST_SLOTS 16

static const char *const event_names[][2] = {
	{ "umc_cas_cmd.rd", "umc_reads" },
	{ "umc_cas_cmd.wr", "umc_writes" },
	{ "umc_mem_clk", "umc_clocks" },
	{ "l3_xi_sampled_latency.all", "l3_sampled_latency" },
	{ "l3_xi_sampled_latency_requests.all", "l3_sampled_fills" },
};

struct published {
	struct zibs_slot slots[MOST_SLOTS];
	struct zibs_tally tallies[MOST_SLOTS];
	struct zibs_layout layout;
	double latency_ns; /* as perf printed it */
	/* Events that zibs does not count. Each of a UMC's two buses is busy in so many clocks. */
	double bus_clocks;
	double clocks;
};

static void read_row(struct published *published, char **row)
{
	const char *umc = "amd_umc_";
	int channel = g_str_has_prefix(row[0], umc) ? row[0][strlen(umc)] - '0' : ZIBS_ALL;
	uint64_t count = strtoull(row[1], NULL, 10), ns = strtoull(row[2], NULL, 10);

	for (size_t i = 0; i < G_N_ELEMENTS(event_names); i++) {
		size_t slot = published->layout.slot_count;

		if (!strstr(row[0], event_names[i][0]))
			continue;
		assert_true(slot < MOST_SLOTS);
		published->slots[slot] =
			(struct zibs_slot){ zibs_count_event_find(event_names[i][1], 5), 0,
					    channel };
		published->tallies[slot] = (struct zibs_tally){ count, ns, ns, 0, 0 };
		published->layout.slot_count++;
	}
	if (strstr(row[0], "umc_data_slot_clks"))
		published->bus_clocks += (double)count / 2;
	if (strstr(row[0], "umc_mem_clk"))
		published->clocks += (double)count;
	if (row[3] && *row[3])
		published->latency_ns = g_ascii_strtod(row[3], NULL);
}

static int keep_socket(const struct bandwidth_result *result, void *socket)
{
	*(struct bandwidth_row *)socket = g_array_index(result->rows, struct bandwidth_row, 1);
	return 0;
}

static struct bandwidth_row judge(struct published *published, bool with_l3)
{
	g_auto(GStrv) lines = outside_data_lines("silicon/zen5-9700x-uncore-counts.tsv");
	struct bandwidth_row socket = { 0 };
	struct bandwidth bandwidth = { .show = keep_socket, .arg = &socket };
	struct zibs_reading reading = { &published->layout, 0, 0, published->tallies };

	*published = (struct published){
		.layout = { .zen = 5, .memory_bank = ZIBS_BANK_UMC, .slots = published->slots },
	};
	for (char **line = lines + 1; *line; line++) {
		g_auto(GStrv) row = g_strsplit(*line, "\t", 0);

		if (with_l3 || !g_str_has_prefix(*line, "l3_"))
			read_row(published, row);
	}
	reading.end_ns = published->tallies[0].enabled_ns;
	assert_int_equal(bandwidth_take(&reading, &bandwidth), 0);
	assert_int_equal(bandwidth_finish(&bandwidth, false), 0);
	bandwidth_release(&bandwidth);
	return socket;
}

static void test_figures_agree_with_the_other_counters(void **state)
{
	struct published published;
	struct bandwidth_row socket = judge(&published, true);

	assert_true(fabs(socket.figures[BANDWIDTH_L3_LATENCY_NS].value - published.latency_ns) <
		    1e-5);
	/* Two channels of 8 bytes at 5200 MT/s. Spreading the clock's spectrum lowers it a little.
	 */
	assert_true(fabs(socket.peak_gb_s / 83.2 - 1) < 0.005);
	assert_true(fabs(socket.peak_percent - 100 * published.bus_clocks / published.clocks) <
		    0.01);
	assert_true(socket.imbalance < 1.01);
}

static void test_it_is_bound_below_70_percent(void **state)
{
	struct published published;
	struct bandwidth_row socket = judge(&published, true);

	assert_true(socket.peak_percent < BOUND_PERCENT);
	assert_int_equal(socket.verdict, VERDICT_BOUND);
	assert_true(socket.bound_percent > 99.9);
}

static void test_without_the_latency_it_cannot_be_cleared(void **state)
{
	struct published published;

	assert_int_equal(judge(&published, false).verdict, VERDICT_MAYBE_BOUND);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_figures_agree_with_the_other_counters),
		cmocka_unit_test(test_it_is_bound_below_70_percent),
		cmocka_unit_test(test_without_the_latency_it_cannot_be_cleared),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
