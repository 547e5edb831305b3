// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/diag.h"
#include "lib/util.h"
#include "record/rotation.h"
#include "record/sampling.h"
#include "record/summary.h"

#define PRODUCER_ADDRESS(name) &(name),

static const struct producer *const producers[] = { FOR_EACH_PRODUCER(PRODUCER_ADDRESS) };

struct record_state {
	struct recorder recorder;		/* first, so that a pointer to it leads here */
	struct rotation *rotation;		/* NULL for a run that writes one file */
	void *producers[ARRAY_SIZE(producers)]; /* the state of each */
	size_t notes_printed;
	bool worth_keeping;
};

int recorder_fail_output(const struct recorder *recorder)
{
	return fail(recorder->err.remedy, "%s: %s", recorder->output.name, recorder->err.cause);
}

static int take_step(struct record_state *state, enum record_step step)
{
	int status = 0;

	for (size_t i = 0; !status && i < ARRAY_SIZE(producers); i++) {
		if (producers[i]->steps[step])
			status = producers[i]->steps[step](&state->recorder, state->producers[i]);
	}
	return status;
}

int recorder_take_step(struct recorder *recorder, enum record_step step)
{
	return take_step((struct record_state *)recorder, step);
}

static void print_notes(struct record_state *state)
{
	if (!state->recorder.options->quiet)
		state->notes_printed =
			summary_print_notes(state->recorder.sampler, state->notes_printed);
}

static int set_up(struct record_state *state)
{
	struct recorder *recorder = &state->recorder;
	int status = take_step(state, STEP_CLAIM);

	status = status ?: sampling_create(recorder->options, &recorder->run, &recorder->sampler);
	status = status ?: take_step(state, STEP_SAMPLER);
	if (status)
		return status;
	if (zibs_writer_create(recorder->output.fd, recorder->sampler, &recorder->writer,
			       &recorder->err))
		return recorder_fail_output(recorder);
	if (state->rotation)
		rotation_attach(state->rotation);
	return take_step(state, STEP_OPEN);
}

static int drain(struct recorder *recorder)
{
	recorder->drained_ns = zibs_now_ns();
	if (zibs_writer_drain(recorder->writer, &recorder->err))
		return recorder_fail_output(recorder);
	recorder->interval_ms = zibs_sampler_interval_ms(recorder->sampler);
	recorder->pending_ns = UINT64_MAX;
	return 0;
}

int recorder_drain(struct recorder *recorder)
{
	return drain(recorder) ?: recorder_take_step(recorder, STEP_DRAINED);
}

static uint64_t bytes_written(const struct record_state *state)
{
	return state->rotation ? rotation_bytes(state->rotation) :
				 zibs_writer_bytes(state->recorder.writer);
}

static bool is_full(const struct record_state *state)
{
	const struct record_options *options = state->recorder.options;

	return options->max_bytes && !options->rotation.window_ns &&
	       bytes_written(state) >= options->max_bytes;
}

/* @length_ns is 0 for as long as the run lasts. */
static int drain_for(struct record_state *state, uint64_t length_ns)
{
	struct recorder *recorder = &state->recorder;
	uint64_t deadline_ns = length_ns ? zibs_now_ns() + length_ns : 0;

	do {
		int status = recorder_drain(recorder);

		if (!status && state->worth_keeping && state->rotation)
			status = rotation_step(state->rotation);
		if (status)
			return status;
		if (state->worth_keeping && is_full(state)) {
			warning("stopping early: %s has reached --max-size", recorder->output.name);
			break;
		}
	} while (run_wait(&recorder->run, zibs_sampler_fd(recorder->sampler), recorder->interval_ms,
			  deadline_ns));
	return 0;
}

static int start_sampler(struct record_state *state)
{
	struct recorder *recorder = &state->recorder;
	int status = take_step(state, STEP_START);

	if (!status && zibs_sampler_start(recorder->sampler, &recorder->err))
		return fail_error(&recorder->err);
	return status;
}

static int begin(struct record_state *state)
{
	struct run *run = &state->recorder.run;
	uint64_t delay_ns = state->recorder.options->targets.delay_ns;
	int status;

	if (!delay_ns)
		return start_sampler(state) ?: run_launch(run);
	status = run_launch(run) ?: drain_for(state, delay_ns);
	if (!status && run->over)
		return fail("shorten the delay; a bare number after -D counts milliseconds",
			    "the run ended before its delay did, so nothing was recorded");
	return status ?: start_sampler(state);
}

static void announce(struct record_state *state)
{
	const struct recorder *recorder = &state->recorder;
	const struct targets *targets = &recorder->options->targets;

	if (recorder->options->quiet)
		return;
	summary_print_source(recorder->sampler);
	print_notes(state);
	if (!targets->command && !targets->duration_ns)
		note("recording %s until Ctrl-C",
		     zibs_sampler_recording(recorder->sampler)->target);
}

static int finish_output(struct record_state *state)
{
	struct recorder *recorder = &state->recorder;

	if (state->rotation)
		return rotation_finish(state->rotation);
	if (zibs_writer_finish(recorder->writer, &recorder->err))
		return recorder_fail_output(recorder);
	return 0;
}

static void print_result(const struct record_state *state)
{
	const struct recorder *recorder = &state->recorder;
	g_autofree char *files = state->rotation ? rotation_describe(state->rotation) : NULL;

	summary_print_result(recorder->sampler, files ?: recorder->output.name,
			     bytes_written(state));
}

static int finish(struct record_state *state)
{
	struct recorder *recorder = &state->recorder;
	struct zibs_error stop_err;
	int stopped = zibs_sampler_stop(recorder->sampler, &stop_err);
	int status = take_step(state, STEP_STOP);
	uint64_t samples = 0;

	status = status ?: drain(recorder);
	status = status ?: take_step(state, STEP_FINISH);
	status = status ?: finish_output(state);
	if (status)
		return status;
	if (stopped) {
		zibs_sampler_total(recorder->sampler, ZIBS_TOTAL_SAMPLES, &samples);
		state->worth_keeping = samples;
		return fail_error(&stop_err);
	}
	status = state->rotation ? 0 : take_step(state, STEP_AMEND);
	print_notes(state);
	if (!recorder->options->quiet)
		print_result(state);
	summary_print_warnings(recorder->sampler);
	return status;
}

static int record(struct record_state *state)
{
	struct recorder *recorder = &state->recorder;
	const struct targets *targets = &recorder->options->targets;
	int status = run_prepare(&recorder->run, targets, recorder->output.is_stdout);

	status = status ?: set_up(state);
	status = status ?: begin(state);
	if (status)
		return status;
	output_commit(&recorder->output);
	state->worth_keeping = true;
	announce(state);
	return drain_for(state, targets->duration_ns) ?: finish(state);
}

static void close_producers(struct record_state *state)
{
	for (size_t i = ARRAY_SIZE(producers); i--;) {
		if (producers[i]->close)
			producers[i]->close(state->producers[i]);
		g_free(state->producers[i]);
	}
}

int recorder_run(const struct record_options *options)
{
	struct record_state state = { .recorder = { .options = options, .run.signal_fd = -1 } };
	struct recorder *recorder = &state.recorder;
	int status = output_open(&recorder->output, options->output);
	int command_status;
	int close_status;
	int rotation_status;

	if (status)
		return status;
	for (size_t i = 0; i < ARRAY_SIZE(producers); i++)
		state.producers[i] = g_malloc0(producers[i]->state_bytes);
	recorder->run.targets = &options->targets;
	if (rotation_is_wanted(&options->rotation))
		status = rotation_create(recorder, &state.rotation);
	status = status ?: take_step(&state, STEP_PREPARE) ?: record(&state);
	rotation_status = rotation_destroy(state.rotation);
	zibs_writer_destroy(recorder->writer);
	close_producers(&state);
	zibs_sampler_destroy(recorder->sampler);
	close_status = output_close(&recorder->output, state.worth_keeping);
	command_status = run_finish(&recorder->run, status);
	return status ?: close_status ?: rotation_status ?: command_status;
}
