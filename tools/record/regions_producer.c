// SPDX-License-Identifier: GPL-2.0-or-later
/* The regions that a command marks with libzibs-region. */
#include "base/diag.h"
#include "record/producer.h"
#include "run/regions/tracer.h"

struct regions {
	struct region_tracer *tracer;
	struct zibs_error failure; /* why there is none */
	bool library_was_mapped;
	struct region_losses lost_before[SEGMENTS_MAX];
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

static int attach_regions(struct recorder *recorder, void *state)
{
	struct regions *regions = state;

	region_tracer_attach(regions->tracer, recorder->writer,
			     regions->lost_before[recorder->first_segment % SEGMENTS_MAX]);
	return 0;
}

static int begin_segment(struct recorder *recorder, void *state)
{
	struct regions *regions = state;

	regions->lost_before[recorder->segment % SEGMENTS_MAX] =
		region_tracer_losses(regions->tracer);
	region_tracer_forget_before(regions->tracer, recorder->needed_ns);
	return 0;
}

static int finish_tracer(struct recorder *recorder, void *state)
{
	struct regions *regions = state;

	region_tracer_finish(regions->tracer);
	attach_regions(recorder, state);
	region_tracer_warn(regions->tracer);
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
		   [STEP_CUT] = attach_regions,
		   [STEP_SEGMENT] = begin_segment,
		   [STEP_FINISH] = finish_tracer },
	.close = close_tracer,
};
