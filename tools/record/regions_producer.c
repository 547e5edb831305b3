// SPDX-License-Identifier: GPL-2.0-or-later
/* The regions that a command marks with libzibs-region. */
#include "base/diag.h"
#include "record/producer.h"
#include "run/regions/tracer.h"

struct regions {
	struct region_tracer *tracer;
	struct zibs_error failure; /* why there is none */
	bool library_was_mapped;
};

static int prepare_tracer(struct recorder *recorder, void *state)
{
	struct regions *regions = state;

	if (recorder->options->targets.command)
		regions->tracer = region_tracer_new(&regions->failure);
	return 0;
}

static int look_for_library(const struct zibs_sideband *change, void *state)
{
	struct regions *regions = state;

	regions->library_was_mapped |= change->kind == ZIBS_SIDEBAND_MAP &&
				       strstr(change->map.binary.name, "/libzibs-region.so");
	return 0;
}

static int open_tracer(struct recorder *recorder, void *state)
{
	struct regions *regions = state;

	region_tracer_tap(regions->tracer, recorder->writer,
			  !zibs_sampler_polls(recorder->sampler));
	/* Most commands have no regions, and need not hear of the failure. */
	if (*regions->failure.cause)
		zibs_writer_tap(recorder->writer,
				&(struct zibs_sink){ .sideband = look_for_library, .arg = state });
	return 0;
}

static int drain_tracer(struct recorder *recorder, void *state)
{
	struct regions *regions = state;

	region_tracer_drain(regions->tracer, recorder->pending_ns);
	recorder->interval_ms = region_tracer_interval_ms(regions->tracer, recorder->interval_ms);
	return 0;
}

static int finish_tracer(struct recorder *recorder, void *state)
{
	struct regions *regions = state;

	region_tracer_finish(regions->tracer, recorder->writer);
	if (regions->library_was_mapped)
		warning("the command's regions are not in the recording: %s; %s",
			regions->failure.cause, regions->failure.remedy);
	return 0;
}

static void close_tracer(void *state)
{
	region_tracer_free(((struct regions *)state)->tracer);
}

const struct producer regions_producer = {
	.state_bytes = sizeof(struct regions),
	.steps = { [STEP_PREPARE] = prepare_tracer,
		   [STEP_OPEN] = open_tracer,
		   [STEP_DRAINED] = drain_tracer,
		   [STEP_FINISH] = finish_tracer },
	.close = close_tracer,
};
