// SPDX-License-Identifier: GPL-2.0-or-later
/* The frames of call stacks, for events whose samples come with a copy of the stack. */
#include <inttypes.h>

#include "base/diag.h"
#include "record/producer.h"
#include "symbols/unwind/unwind_live.h"

static int open_unwinder(struct recorder *recorder, void *state)
{
	const struct zibs_recording *recording = zibs_sampler_recording(recorder->sampler);
	struct live_unwinder **unwinder = state;
	uint32_t flags = 0;

	for (uint32_t event = 0; event < recording->event_count; event++)
		flags |= recording->events[event].flags;
	if (!(flags & ZIBS_EVENT_COPIES))
		return 0;
	*unwinder =
		live_unwinder_create(recorder->writer, recorder->held, LIVE_UNWINDER_WAITING_BYTES);
	zibs_sampler_set_unwinder(recorder->sampler, live_unwinder_take, *unwinder);
	return 0;
}

static int catch_up(struct recorder *recorder, void *state)
{
	uint64_t waiting_ns = live_unwinder_catch_up(*(struct live_unwinder **)state);

	recorder->pending_ns = MIN(recorder->pending_ns, waiting_ns);
	return 0;
}

/* A sample that still waits for its binary belongs to the file that is ending. */
static int pass_on_waiting(struct recorder *recorder G_GNUC_UNUSED, void *state)
{
	live_unwinder_finish(*(struct live_unwinder **)state);
	return 0;
}

static int forget_binaries(struct recorder *recorder, void *state)
{
	live_unwinder_forget_before(*(struct live_unwinder **)state, recorder->needed_ns);
	return 0;
}

static int finish_unwinding(struct recorder *recorder G_GNUC_UNUSED, void *state)
{
	uint64_t late = live_unwinder_finish(*(struct live_unwinder **)state);

	if (late)
		warning("%" PRIu64
			" stacks are cut, since their binaries could not be read in time; record again, or sample less often",
			late);
	return 0;
}

static void close_unwinder(void *state)
{
	live_unwinder_destroy(*(struct live_unwinder **)state);
}

const struct producer stacks_producer = {
	.state_bytes = sizeof(struct live_unwinder *),
	.steps = { [STEP_OPEN] = open_unwinder,
		   [STEP_DRAINED] = catch_up,
		   [STEP_CUT] = pass_on_waiting,
		   [STEP_SEGMENT] = forget_binaries,
		   [STEP_FINISH] = finish_unwinding },
	.close = close_unwinder,
};
