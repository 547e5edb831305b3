// SPDX-License-Identifier: GPL-2.0-or-later
#include "counters/bandwidth/replay.h"
#include "lib/file/readings.h"

struct replay {
	struct bandwidth *bandwidth;
	struct time_span span;
};

static int take_if_in_span(const struct zibs_reading *reading, void *arg)
{
	const struct replay *replay = arg;
	uint64_t middle_ns = reading->start_ns + (reading->end_ns - reading->start_ns) / 2;

	if (middle_ns < replay->span.first_ns || middle_ns > replay->span.last_ns)
		return 0;
	return bandwidth_take(reading, replay->bandwidth);
}

int bandwidth_replay(struct bandwidth *bandwidth, const struct input *input, struct zibs_error *err)
{
	struct replay replay = { bandwidth, input->span };
	struct zibs_stored_readings stored = { 0 };
	int status =
		zibs_reader_read_readings(input->reader, &stored, take_if_in_span, &replay, err);

	if (!status && bandwidth->run.end_ns)
		status = bandwidth_finish(bandwidth, false);
	zibs_stored_readings_release(&stored);
	return status;
}
