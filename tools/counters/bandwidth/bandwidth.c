// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "base/diag.h"
#include "counters/bandwidth/bandwidth.h"
#include "lib/util.h"

#define CHANNEL_WIDTH_BYTES 8
#define ABOVE_PEAK_PERCENT 105 /* beyond the error of taking turns */
#define PHASES_PERCENT 10
/* Below this share of the peak, slow misses come from waking memory up, not from queues. */
#define TRICKLE_PERCENT 5
/* Rules of thumb: an L3 miss to idle local memory takes some 70 to 130 ns, by part. */
#define RAISED_LATENCY_NS 150
#define QUEUED_LATENCY_NS 200
/* Zen 1 to 3 give the latency in cycles. */
#define TYPICAL_GHZ 3
#define IMBALANCE_LEAST_BYTES 1e6 /* in the busiest channel; a trickle is uneven by chance */
#define SLIVERS_PER_INTERVAL 4

const char *const bandwidth_metric_names[BANDWIDTH_METRICS] = {
	"read_gb_s",	"write_gb_s",	      "total_gb_s",
	"read_bytes",	"write_bytes",	      "total_bytes",
	"l3_miss_rate", "l3_miss_latency_ns", "l3_miss_latency_cycles",
};

static bool is_counted(const struct bandwidth *bandwidth, int socket, int channel)
{
	return bandwidth->channels[socket] >> channel & 1;
}

/* UMCs are listed only if active. The DF has events for every channel, with or without memory. */
static uint64_t fitted_channels(const struct bandwidth *bandwidth, int socket)
{
	const struct zibs_layout *layout = bandwidth->run.layout;
	uint64_t fitted = 0;

	if (layout->memory_bank == ZIBS_BANK_UMC)
		return bandwidth->channels[socket];
	for (size_t i = 0; i < layout->slot_count; i++) {
		const struct zibs_tally *tally = &bandwidth->run.tallies[i];
		const struct zibs_slot *slot = &layout->slots[i];

		if (slot->socket == socket && slot->channel != ZIBS_ALL &&
		    (tally->count || !tally->running_ns))
			fitted |= 1ULL << slot->channel;
	}
	return fitted;
}

/* The clock comes before SMBIOS, since it is measured, and firmware may confuse MHz with MT/s. */
static double socket_peak(const struct bandwidth *bandwidth, const struct zibs_reading *reading,
			  int socket, enum peak_source *source)
{
	double by_clock = zibs_reading_figure(reading, "peak_gb_s", socket, ZIBS_ALL).value;
	double by_smbios = __builtin_popcountll(fitted_channels(bandwidth, socket)) *
			   (double)reading->layout->memory_speed * CHANNEL_WIDTH_BYTES / 1e3;

	if (bandwidth->peak_gb_s > 0) {
		*source = PEAK_GIVEN;
		return bandwidth->peak_gb_s;
	}
	if (by_clock > 0) {
		*source = PEAK_CLOCK;
		return by_clock;
	}
	if (by_smbios > 0) {
		*source = PEAK_SMBIOS;
		return by_smbios;
	}
	return NAN;
}

static enum bandwidth_verdict verdict_of(double peak_percent)
{
	if (isnan(peak_percent))
		return VERDICT_UNKNOWN;
	if (peak_percent > ABOVE_PEAK_PERCENT)
		return VERDICT_ABOVE_PEAK;
	return peak_percent >= BOUND_PERCENT ? VERDICT_BOUND : VERDICT_NOT_BOUND;
}

/* Only a socket has an L3 miss latency, which shows whether requests queue below the peak. */
static enum bandwidth_verdict verdict_with_latency(const struct bandwidth_row *socket)
{
	double latency_ns = socket->figures[BANDWIDTH_L3_LATENCY_NS].value;
	bool loaded = socket->peak_percent >= LOADED_PERCENT;

	if (socket->verdict != VERDICT_NOT_BOUND || socket->peak_percent < TRICKLE_PERCENT)
		return socket->verdict;
	if (isnan(latency_ns))
		latency_ns = socket->figures[BANDWIDTH_L3_LATENCY_CYCLES].value / TYPICAL_GHZ;
	if (latency_ns >= QUEUED_LATENCY_NS)
		return loaded ? VERDICT_BOUND : VERDICT_MAYBE_BOUND;
	if (loaded && (isnan(latency_ns) || latency_ns >= RAISED_LATENCY_NS))
		return VERDICT_MAYBE_BOUND;
	return VERDICT_NOT_BOUND;
}

static bool is_not_shown_bound(const struct bandwidth_row *socket)
{
	return socket->verdict == VERDICT_NOT_BOUND || socket->verdict == VERDICT_MAYBE_BOUND;
}

static struct bandwidth_row make_row(const struct zibs_reading *reading, int socket, int channel,
				     double peak_gb_s)
{
	struct bandwidth_row row = { socket, channel, .peak_gb_s = peak_gb_s, .imbalance = NAN,
				     .bound_percent = NAN };

	for (size_t i = 0; i < BANDWIDTH_METRICS; i++)
		row.figures[i] =
			zibs_reading_figure(reading, bandwidth_metric_names[i], socket, channel);
	row.peak_percent = 100 * row.figures[BANDWIDTH_TOTAL].value / peak_gb_s;
	row.verdict = verdict_of(row.peak_percent);
	if (bandwidth_is_socket(&row))
		row.verdict = verdict_with_latency(&row);
	return row;
}

static void judge_channels(struct bandwidth_row *socket, size_t count, int fitted)
{
	const struct bandwidth_row *busiest = socket + 1;
	double most_bytes;

	for (const struct bandwidth_row *row = busiest; row <= socket + count; row++) {
		if (row->figures[BANDWIDTH_TOTAL_BYTES].value >
		    busiest->figures[BANDWIDTH_TOTAL_BYTES].value)
			busiest = row;
	}
	most_bytes = busiest->figures[BANDWIDTH_TOTAL_BYTES].value;
	socket->busiest = busiest->channel;
	if (most_bytes >= IMBALANCE_LEAST_BYTES)
		socket->imbalance =
			most_bytes * fitted / socket->figures[BANDWIDTH_TOTAL_BYTES].value;
	if (is_not_shown_bound(socket) && busiest->verdict >= VERDICT_BOUND)
		socket->verdict = busiest->verdict == VERDICT_BOUND ? VERDICT_CHANNEL_BOUND :
								      VERDICT_ABOVE_PEAK;
}

static const struct bandwidth_row *add_socket(const struct bandwidth *bandwidth,
					      const struct zibs_reading *reading, int socket,
					      struct bandwidth_result *result)
{
	double peak_gb_s = socket_peak(bandwidth, reading, socket, &result->peak_source);
	struct bandwidth_row row = make_row(reading, socket, ZIBS_ALL, peak_gb_s);
	uint64_t fitted = fitted_channels(bandwidth, socket);
	int fitted_count = __builtin_popcountll(fitted);
	size_t first = result->rows->len;
	struct bandwidth_row *head;

	g_array_append_val(result->rows, row);
	for (int channel = 0; channel < ZIBS_MAX_CHANNELS; channel++) {
		bool empty = !(fitted >> channel & 1);

		if (!is_counted(bandwidth, socket, channel))
			continue;
		row = make_row(reading, socket, channel, empty ? NAN : peak_gb_s / fitted_count);
		row.empty = empty;
		g_array_append_val(result->rows, row);
	}
	head = &g_array_index(result->rows, struct bandwidth_row, first);
	judge_channels(head, result->rows->len - first - 1, fitted_count);
	if (result->whole_run && head->verdict != VERDICT_UNKNOWN)
		head->bound_percent =
			100 * bandwidth->bound_ns[socket] / NSEC_PER_SEC / result->seconds;
	if (is_not_shown_bound(head) && head->bound_percent >= PHASES_PERCENT)
		head->verdict = VERDICT_PHASES;
	return head;
}

static int show(const struct bandwidth *bandwidth, const struct zibs_reading *reading)
{
	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct bandwidth_row));
	struct bandwidth_result result = {
		.layout = reading->layout,
		.end_ns = reading->end_ns,
		.elapsed = (double)(reading->end_ns - bandwidth->run.start_ns) / NSEC_PER_SEC,
		.seconds = (double)(reading->end_ns - reading->start_ns) / NSEC_PER_SEC,
		.whole_run = reading == &bandwidth->run,
		.rows = rows,
	};
	enum bandwidth_verdict verdict = VERDICT_NOT_BOUND;
	struct bandwidth_row whole;
	double peak_gb_s = 0;

	for (int socket = 0; socket < ZIBS_MAX_SOCKETS; socket++) {
		const struct bandwidth_row *row;

		if (!bandwidth->channels[socket])
			continue;
		row = add_socket(bandwidth, reading, socket, &result);
		peak_gb_s += row->peak_gb_s;
		verdict = MAX(verdict, row->verdict);
		result.socket_count++;
	}
	whole = make_row(reading, ZIBS_ALL, ZIBS_ALL, peak_gb_s);
	whole.verdict = result.socket_count ? verdict : VERDICT_UNKNOWN;
	g_array_prepend_val(rows, whole);
	return bandwidth->show(&result, bandwidth->arg);
}

static int begin(struct bandwidth *bandwidth, const struct zibs_layout *layout)
{
	if (zibs_reading_init(&bandwidth->run, layout) ||
	    zibs_reading_init(&bandwidth->pending, layout))
		return fail(NULL, "out of memory");
	for (size_t i = 0; i < layout->slot_count; i++) {
		if (layout->slots[i].channel != ZIBS_ALL)
			bandwidth->channels[layout->slots[i].socket] |= 1ULL
									<< layout->slots[i].channel;
	}
	return 0;
}

static void note_bound_time(struct bandwidth *bandwidth, const struct zibs_reading *reading)
{
	for (int socket = 0; socket < ZIBS_MAX_SOCKETS; socket++) {
		enum peak_source source;
		double peak_gb_s;

		if (!bandwidth->channels[socket])
			continue;
		peak_gb_s = socket_peak(bandwidth, reading, socket, &source);
		if (make_row(reading, socket, ZIBS_ALL, peak_gb_s).verdict >= VERDICT_BOUND)
			bandwidth->bound_ns[socket] +=
				(double)(reading->end_ns - reading->start_ns);
	}
}

static int show_pending(struct bandwidth *bandwidth)
{
	int status = show(bandwidth, &bandwidth->pending);

	zibs_reading_clear(&bandwidth->pending);
	return status;
}

/* Ticks jitter about their grid, so an interval ends at the tick that is nearest to its end. */
int bandwidth_take(const struct zibs_reading *reading, void *arg)
{
	struct bandwidth *bandwidth = arg;
	int status = bandwidth->run.layout ? 0 : begin(bandwidth, reading->layout);
	uint64_t tick_ns = reading->layout->interval_ns;
	uint64_t ended;

	if (status)
		return status;
	zibs_reading_add(&bandwidth->run, reading);
	note_bound_time(bandwidth, reading);
	if (!bandwidth->interval_ns)
		return 0;
	zibs_reading_add(&bandwidth->pending, reading);
	ended = (reading->end_ns - bandwidth->run.start_ns + tick_ns / 2) / bandwidth->interval_ns;
	if (ended == bandwidth->intervals_ended)
		return 0;
	bandwidth->intervals_ended = ended;
	return show_pending(bandwidth);
}

int bandwidth_finish(struct bandwidth *bandwidth, bool cut_by_clock)
{
	const struct zibs_reading *left = &bandwidth->pending;
	bool sliver = cut_by_clock && bandwidth->intervals_ended &&
		      left->end_ns - left->start_ns < bandwidth->interval_ns / SLIVERS_PER_INTERVAL;
	int status = left->end_ns && !sliver ? show_pending(bandwidth) : 0;

	return status ?: show(bandwidth, &bandwidth->run);
}

void bandwidth_release(struct bandwidth *bandwidth)
{
	zibs_reading_release(&bandwidth->run);
	zibs_reading_release(&bandwidth->pending);
}
