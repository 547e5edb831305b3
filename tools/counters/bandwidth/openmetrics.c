// SPDX-License-Identifier: GPL-2.0-or-later
/* The gauges of `zibs bandwidth --openmetrics`. */
#include "counters/bandwidth/document.h"
#include "lib/util.h"
#include "output/openmetrics.h"

enum {
	PEAK = BANDWIDTH_METRICS,
	MEASURED,
	COUNTED,
	IMBALANCE,
};

/* A family has sockets or channels, never both, so that sum() over it is right. */
static const struct family {
	const char *name;
	bool of_channels;
	int figure;
	double factor;
	const char *help;
} families[] = {
	{ "memory_bandwidth_bytes_per_second", false, BANDWIDTH_TOTAL, 1e9,
	  "DRAM reads and writes." },
	{ "memory_read_bytes_per_second", false, BANDWIDTH_READ, 1e9, "DRAM reads." },
	{ "memory_write_bytes_per_second", false, BANDWIDTH_WRITE, 1e9, "DRAM writes." },
	{ "memory_peak_bytes_per_second", false, PEAK, 1e9, "Theoretical DRAM bandwidth." },
	{ "memory_measured", false, MEASURED, 1, "0 if the traffic was not measured." },
	{ "memory_counted_ratio", false, COUNTED, 1,
	  "Least share of the time that an event counted." },
	{ "memory_imbalance_ratio", false, IMBALANCE, 1, "The busiest channel over the mean." },
	{ "memory_channel_bandwidth_bytes_per_second", true, BANDWIDTH_TOTAL, 1e9,
	  "A channel's reads and writes." },
	{ "memory_channel_read_bytes_per_second", true, BANDWIDTH_READ, 1e9, "A channel's reads." },
	{ "memory_channel_write_bytes_per_second", true, BANDWIDTH_WRITE, 1e9,
	  "A channel's writes." },
	{ "l3_miss_ratio", false, BANDWIDTH_L3_MISS_RATE, 1e-2, "L3 misses over lookups." },
	{ "l3_miss_latency_seconds", false, BANDWIDTH_L3_LATENCY_NS, 1e-9,
	  "Mean L3 miss latency." },
	{ "l3_miss_latency_cycles", false, BANDWIDTH_L3_LATENCY_CYCLES, 1,
	  "Mean L3 miss latency." },
};

static double value_of(const struct bandwidth_row *row, int figure)
{
	switch (figure) {
	case PEAK:
		return row->peak_gb_s;
	case MEASURED:
		return row->figures[BANDWIDTH_TOTAL].status == ZIBS_FIGURE_MEASURED;
	case COUNTED:
		return row->figures[BANDWIDTH_TOTAL].counted;
	case IMBALANCE:
		return row->imbalance;
	default:
		return row->figures[figure].value;
	}
}

static void add_family(struct openmetrics *out, const struct family *family,
		       const struct bandwidth_result *result)
{
	openmetrics_family(out, family->name, family->help);
	for_each_row(row, result) {
		g_autoptr(GString) labels = g_string_new(NULL);

		if (row->socket == ZIBS_ALL || family->of_channels == bandwidth_is_socket(row))
			continue;
		openmetrics_label_number(labels, "socket", row->socket);
		if (family->of_channels)
			openmetrics_label_number(labels, "channel", row->channel);
		openmetrics_series(out, labels, value_of(row, family->figure) * family->factor);
	}
}

char *bandwidth_openmetrics(const struct bandwidth_result *result, uint64_t end_wall_ns)
{
	struct openmetrics out = openmetrics_begin();

	for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
		add_family(&out, &families[i], result);
	openmetrics_single(&out, "memory_approximate", "1 if this CPU's figures are approximate.",
			   result->layout->doubt != ZIBS_DOUBT_NONE);
	openmetrics_single(&out, "memory_interval_seconds", "How long these figures were measured.",
			   result->seconds);
	openmetrics_single(&out, "memory_timestamp_seconds", "When that ended.",
			   (double)end_wall_ns / NSEC_PER_SEC);
	return openmetrics_end(&out);
}
