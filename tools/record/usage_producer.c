// SPDX-License-Identifier: GPL-2.0-or-later
/* The target's place in its job, the CPU time that it used, and how its command ended. */
#include "record/producer.h"
#include "run/launcher.h"
#include "run/usage.h"

static int write_place(struct recorder *recorder, void *state G_GNUC_UNUSED)
{
	job_place_write(recorder->writer, launcher_place());
	return 0;
}

static int read_clocks(struct recorder *recorder, void *started)
{
	struct usage_clocks *clocks =
		(struct usage_clocks *)started + recorder->segment % SEGMENTS_MAX;

	*clocks = usage_clocks_read(&recorder->run);
	clocks->in_mid_run = recorder->segment || recorder->options->targets.delay_ns;
	return 0;
}

static int begin_segment(struct recorder *recorder, void *started)
{
	return write_place(recorder, started) ?: read_clocks(recorder, started);
}

static int write_usage(struct recorder *recorder, void *started)
{
	usage_attach(recorder->writer, &recorder->run,
		     (struct usage_clocks *)started + recorder->first_segment % SEGMENTS_MAX);
	return 0;
}

const struct producer usage_producer = {
	.state_bytes = SEGMENTS_MAX * sizeof(struct usage_clocks),
	.steps = { [STEP_OPEN] = write_place,
		   [STEP_START] = read_clocks,
		   [STEP_CUT] = write_usage,
		   [STEP_SEGMENT] = begin_segment,
		   [STEP_FINISH] = write_usage },
};
