// SPDX-License-Identifier: GPL-2.0-or-later
/* Readings of the machine's memory traffic, for --bandwidth. */
#include "base/diag.h"
#include "record/producer.h"
#include "run/meter.h"

struct bandwidth {
	struct zibs_counters *counters;
	bool started;
};

static int open_counters(struct recorder *recorder, void *state)
{
	const struct zibs_sampler_opts *opts = &recorder->options->sampler;
	struct bandwidth *bandwidth = state;
	struct zibs_counters_config config = {
		.source = opts->source == ZIBS_SOURCE_TIMER ? ZIBS_SOURCE_AUTO : opts->source,
		.kinds = ZIBS_ALL_BANKS,
		.interval_ns = METER_INTERVAL_NS,
		.force = opts->flags & ZIBS_SAMPLER_FORCE,
	};

	return recorder->options->bandwidth ? meter_open(&config, &bandwidth->counters) : 0;
}

static int start_counters(struct recorder *recorder, void *state)
{
	struct bandwidth *bandwidth = state;

	if (!bandwidth->counters)
		return 0;
	if (zibs_counters_start(bandwidth->counters, &recorder->err) ||
	    zibs_sampler_wake_for(recorder->sampler, zibs_counters_fd(bandwidth->counters),
				  &recorder->err))
		return fail_error(&recorder->err);
	bandwidth->started = true;
	return 0;
}

static int read_counters(struct recorder *recorder, void *state)
{
	struct bandwidth *bandwidth = state;

	if (bandwidth->started)
		zibs_counters_read(bandwidth->counters, zibs_writer_take_reading, recorder->writer);
	return 0;
}

static int stop_counters(struct recorder *recorder, void *state)
{
	struct bandwidth *bandwidth = state;

	if (bandwidth->started && zibs_counters_stop(bandwidth->counters, zibs_writer_take_reading,
						     recorder->writer, &recorder->err))
		warning("the last bandwidth reading is missing: %s", recorder->err.cause);
	return 0;
}

static void close_counters(void *state)
{
	zibs_counters_destroy(((struct bandwidth *)state)->counters);
}

const struct producer bandwidth_producer = {
	.state_bytes = sizeof(struct bandwidth),
	.steps = { [STEP_CLAIM] = open_counters,
		   [STEP_START] = start_counters,
		   [STEP_DRAINED] = read_counters,
		   [STEP_STOP] = stop_counters },
	.close = close_counters,
};
