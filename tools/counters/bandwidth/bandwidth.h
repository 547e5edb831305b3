/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns readings of the memory counters into figures and verdicts, by socket and channel. */
#ifndef ZIBS_BANDWIDTH_H
#define ZIBS_BANDWIDTH_H

#include <glib.h>

#include "lib/count/readings.h"

/* DRAM sustains at most some 75 to 90% of its peak, and its latency climbs steeply before that. */
#define BOUND_PERCENT 70
/* It can level off much lower: a Ryzen 9700X does at 62%. From here on, the latency decides. */
#define LOADED_PERCENT 50
#define IMBALANCE_LIMIT 1.25

enum bandwidth_metric {
	BANDWIDTH_READ,
	BANDWIDTH_WRITE,
	BANDWIDTH_TOTAL,
	BANDWIDTH_READ_BYTES,
	BANDWIDTH_WRITE_BYTES,
	BANDWIDTH_TOTAL_BYTES,
	BANDWIDTH_L3_MISS_RATE,
	BANDWIDTH_L3_LATENCY_NS,
	BANDWIDTH_L3_LATENCY_CYCLES,
	BANDWIDTH_METRICS,
};

extern const char *const bandwidth_metric_names[BANDWIDTH_METRICS];

/* The machine's is the last of its sockets' in this order. */
enum bandwidth_verdict {
	VERDICT_NOT_BOUND,
	VERDICT_UNKNOWN,
	VERDICT_MAYBE_BOUND,
	VERDICT_PHASES,
	VERDICT_CHANNEL_BOUND,
	VERDICT_BOUND,
	VERDICT_ABOVE_PEAK,
};

enum peak_source {
	PEAK_UNKNOWN,
	PEAK_GIVEN,
	PEAK_CLOCK,
	PEAK_SMBIOS,
};

/* What is not known is NAN. */
struct bandwidth_row {
	int socket;  /* ZIBS_ALL for the machine */
	int channel; /* ZIBS_ALL for it and for a socket */
	struct zibs_figure figures[BANDWIDTH_METRICS];
	double peak_gb_s;
	double peak_percent;
	enum bandwidth_verdict verdict;
	bool empty; /* a DF channel that has never had traffic, and so has no memory */
	/* For a socket. */
	double imbalance; /* the busiest channel over the mean */
	int busiest;
	double bound_percent; /* of the time; for the whole run alone */
};

struct bandwidth_result {
	const struct zibs_layout *layout;
	uint64_t end_ns;
	double elapsed; /* seconds from the first reading's start to the end */
	double seconds;
	bool whole_run;
	enum peak_source peak_source;
	unsigned int socket_count;
	GArray *rows; /* the machine, then each socket followed by its channels */
};

#define for_each_row(row, result)                                                               \
	for (const struct bandwidth_row *(row) = (const void *)(result)->rows->data;            \
	     (row) < &g_array_index((result)->rows, struct bandwidth_row, (result)->rows->len); \
	     (row)++)

static inline const struct bandwidth_row *bandwidth_total(const struct bandwidth_result *result)
{
	return &g_array_index(result->rows, struct bandwidth_row, 0);
}

static inline bool bandwidth_is_socket(const struct bandwidth_row *row)
{
	return row->socket != ZIBS_ALL && row->channel == ZIBS_ALL;
}

/* Return: 0, or an exit status, which ends the run. */
typedef int (*bandwidth_result_fn)(const struct bandwidth_result *result, void *arg);

/* Starts as zeros, but for the first four. */
struct bandwidth {
	double peak_gb_s;     /* of a socket, from the user; or 0 */
	uint64_t interval_ns; /* 0 for the whole run alone */
	bandwidth_result_fn show;
	void *arg;

	struct zibs_reading run;
	struct zibs_reading pending; /* since the last interval was shown */
	uint64_t intervals_ended;
	uint64_t channels[ZIBS_MAX_SOCKETS]; /* a mask of those that are counted */
	double bound_ns[ZIBS_MAX_SOCKETS];
};

/* A zibs_reading_fn for a struct bandwidth. It shows each interval that ends. */
int bandwidth_take(const struct zibs_reading *reading, void *arg);
/*
 * Shows what is left of the last interval, and then the run. With @cut_by_clock, a sliver is left
 * out of the intervals. Needs a reading.
 */
int bandwidth_finish(struct bandwidth *bandwidth, bool cut_by_clock);
void bandwidth_release(struct bandwidth *bandwidth);

#endif
