// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * steady-traffic module|perf df|umc: counts the model's devices, whose rate is known, for 40
 * intervals. Prints lines of `NAME OURS TRUE` for medians.sh: each channel's rates, and the peak.
 * It takes the path of `zibs bandwidth` up to the figures. For a guest with one node in each
 * socket.
 */
#include <err.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "../model/control.h"
#include "lib/count/counters.h"
#include "lib/count/plan.h"
#include "lib/util.h"

#define INTERVALS 40
/* On each node. Beside it, the CPUs' traffic is nothing. */
#define DEVICE_GB_S 1000

struct intervals {
	struct zibs_layout layout;
	struct zibs_reading readings[INTERVALS];
	int count;
};

/* An interval lasts until every event has had a turn, which takes longer on a busy host. */
static int take(const struct zibs_reading *reading, void *arg)
{
	struct intervals *intervals = arg;
	struct zibs_reading *sum = &intervals->readings[intervals->count];

	if (!sum->layout && zibs_reading_init(sum, &intervals->layout))
		errx(1, "out of memory");
	zibs_reading_add(sum, reading);
	intervals->count +=
		!isnan(zibs_reading_figure(sum, "total_gb_s", ZIBS_ALL, ZIBS_ALL).value);
	return intervals->count == INTERVALS;
}

static void print(const struct intervals *intervals, const char *metric, int socket, int channel,
		  double true_value)
{
	for (int i = 0; i < INTERVALS; i++) {
		struct zibs_figure figure =
			zibs_reading_figure(&intervals->readings[i], metric, socket, channel);

		if (figure.status == ZIBS_FIGURE_ABSENT)
			return;
		printf("%s/%d/%d %g %g\n", metric, socket, channel, figure.value, true_value);
	}
}

/* The model's tallies, which are nearly all the devices', say what part each channel has. */
static void print_socket(const struct intervals *intervals, int socket)
{
	bool by_rank = intervals->layout.memory_bank == ZIBS_BANK_UMC;
	double lines[ZEN_MAX_CHANNELS][2], all = 0;
	int fitted = 0;

	for (int channel = 0; channel < ZEN_MAX_CHANNELS; channel++) {
		for (int written = 0; written < 2; written++) {
			lines[channel][written] = (double)zen_lines(socket, channel, written);
			all += fmax(lines[channel][written], 0);
		}
	}
	for (int channel = 0; channel < ZEN_MAX_CHANNELS; channel++) {
		double reads = DEVICE_GB_S * lines[channel][0] / all;
		double writes = DEVICE_GB_S * lines[channel][1] / all;
		int ours = by_rank ? fitted : channel;

		if (lines[channel][0] < 0)
			continue;
		fitted++;
		print(intervals, "total_gb_s", socket, ours, reads + writes);
		print(intervals, "write_gb_s", socket, ours, writes);
	}
	print(intervals, "peak_gb_s", socket, ZIBS_ALL,
	      fitted * 16 * (double)zen_get(ZEN_SWITCH_memclk_mhz) / 1000);
}

int main(int argc, char **argv)
{
	struct zibs_counters_config config = { .interval_ns = 20 * NSEC_PER_MSEC };
	static struct zibs_slot slots[ZIBS_MAX_SLOTS];
	static struct intervals intervals;
	struct zibs_counters *counters;
	struct zibs_error error;

	if (argc != 3)
		errx(2, "name a route, and a kind of counters");
	config.source = strcmp(argv[1], "perf") ? ZIBS_SOURCE_MODULE : ZIBS_SOURCE_PERF;
	/* The suite makes perf's turns 50 ms long. */
	if (config.source == ZIBS_SOURCE_PERF)
		config.interval_ns = 100 * NSEC_PER_MSEC;
	config.kinds = ZIBS_BANK_BIT(strcmp(argv[2], "umc") ? ZIBS_BANK_DF : ZIBS_BANK_UMC);
	if (!zen_set(ZEN_SWITCH_device_gb_s, DEVICE_GB_S))
		errx(1, "this CPU is not the Zen model");
	if (zibs_counters_create(&config, &counters, &error) ||
	    zibs_counters_start(counters, &error))
		errx(1, "%s", error.cause);
	/* The layout outlives the counters, which slow the model down for as long as they count. */
	intervals.layout = *zibs_counters_layout(counters);
	intervals.layout.slots =
		memcpy(slots, intervals.layout.slots, intervals.layout.slot_count * sizeof(*slots));
	while (!zibs_counters_read(counters, take, &intervals))
		poll(&(struct pollfd){ zibs_counters_fd(counters), POLLIN, 0 }, 1, -1);
	zibs_counters_destroy(counters);
	zen_set(ZEN_SWITCH_device_gb_s, 0);
	for (int socket = 0; socket < ZEN_MAX_NODES; socket++)
		print_socket(&intervals, socket);
	return 0;
}
