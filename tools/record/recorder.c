// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/diag.h"
#include "lib/file/writer.h"
#include "lib/util.h"
#include "record/names.h"
#include "record/recorder.h"
#include "record/sampling.h"
#include "record/summary.h"
#include "run/launcher.h"
#include "run/meter.h"
#include "run/output_file.h"
#include "run/regions/tracer.h"
#include "run/run.h"
#include "run/usage.h"
#include "symbols/unwind/unwind_live.h"

struct recorder {
	const struct record_options *options;
	struct output output;
	struct run run;
	struct zibs_sampler *sampler;
	struct zibs_writer *writer;
	struct pins *pins;
	struct live_unwinder *unwinder; /* if stacks are copied */
	struct sampled *sampled;
	struct region_tracer *regions;	/* with a command */
	struct zibs_counters *counters; /* with --bandwidth */
	int both_fd; /* once they have started: readable when they or the sampler are */
	struct usage_clocks started;
	size_t notes_printed;
	bool worth_keeping;
	bool naming_is_slow;
	struct zibs_error err;
};

static void print_notes(struct recorder *recorder)
{
	if (!recorder->options->quiet)
		recorder->notes_printed =
			summary_print_notes(recorder->sampler, recorder->notes_printed);
}

static int fail_output(const struct recorder *recorder)
{
	return fail(recorder->err.remedy, "%s: %s", recorder->output.name, recorder->err.cause);
}

static int set_up_counters(struct recorder *recorder)
{
	const struct zibs_sampler_opts *opts = &recorder->options->sampler;
	struct zibs_counters_config config = {
		.source = opts->source == ZIBS_SOURCE_TIMER ? ZIBS_SOURCE_AUTO : opts->source,
		.kinds = ZIBS_ALL_BANKS,
		.interval_ns = METER_INTERVAL_NS,
		.force = opts->flags & ZIBS_SAMPLER_FORCE,
	};

	return recorder->options->bandwidth ? meter_open(&config, &recorder->counters) : 0;
}

static bool names_tasks(const struct targets *targets)
{
	return targets_is_command(targets) ||
	       (!targets->all && !targets->cpus && (targets->pids->len || targets->tids->len));
}

static void set_up_unwinder(struct recorder *recorder)
{
	const struct zibs_recording *recording = zibs_sampler_recording(recorder->sampler);
	uint32_t flags = 0;

	for (uint32_t event = 0; event < recording->event_count; event++)
		flags |= recording->events[event].flags;
	if (!(flags & ZIBS_EVENT_COPIES))
		return;
	recorder->unwinder =
		live_unwinder_create(recorder->writer, recorder->pins, LIVE_UNWINDER_WAITING_BYTES);
	zibs_sampler_set_unwinder(recorder->sampler, live_unwinder_take, recorder->unwinder);
}

static int set_up(struct recorder *recorder)
{
	struct zibs_error *err = &recorder->err;
	int status = sampling_create(recorder->options, &recorder->run, &recorder->sampler);

	if (status)
		return status;
	if (zibs_writer_create(recorder->output.fd, recorder->sampler, &recorder->writer, err))
		return fail_output(recorder);
	job_place_write(recorder->writer, launcher_place());
	recorder->pins = pins_create(recorder->writer, names_tasks(&recorder->options->targets));
	zibs_sampler_want_code_soon(recorder->sampler);
	set_up_unwinder(recorder);
	recorder->sampled = sampled_create(recorder->writer);
	region_tracer_tap(recorder->regions, recorder->writer,
			  !zibs_sampler_polls(recorder->sampler));
	return 0;
}

/* @length_ns is 0 for as long as the run lasts. */
static int drain_for(struct recorder *recorder, uint64_t length_ns)
{
	uint64_t deadline_ns = length_ns ? zibs_now_ns() + length_ns : 0;
	uint64_t max_bytes = recorder->worth_keeping ? recorder->options->max_bytes : 0;

	do {
		if (recorder->both_fd >= 0)
			zibs_counters_read(recorder->counters, zibs_writer_take_reading,
					   recorder->writer);
		if (zibs_writer_drain(recorder->writer, &recorder->err))
			return fail_output(recorder);
		pins_step(recorder->pins);
		region_tracer_drain(recorder->regions, live_unwinder_catch_up(recorder->unwinder));
		if (max_bytes && zibs_writer_bytes(recorder->writer) >= max_bytes) {
			warning("stopping early: %s has reached --max-size", recorder->output.name);
			break;
		}
	} while (run_wait(&recorder->run,
			  recorder->both_fd >= 0 ? recorder->both_fd :
						   zibs_sampler_fd(recorder->sampler),
			  region_tracer_interval_ms(recorder->regions,
						    zibs_sampler_interval_ms(recorder->sampler)),
			  deadline_ns));
	return 0;
}

static int start_counters(struct recorder *recorder)
{
	struct epoll_event input = { .events = EPOLLIN };

	if (zibs_counters_start(recorder->counters, &recorder->err))
		return fail_error(&recorder->err);
	recorder->both_fd = epoll_create1(EPOLL_CLOEXEC);
	if (recorder->both_fd < 0 ||
	    epoll_ctl(recorder->both_fd, EPOLL_CTL_ADD, zibs_sampler_fd(recorder->sampler),
		      &input) ||
	    epoll_ctl(recorder->both_fd, EPOLL_CTL_ADD, zibs_counters_fd(recorder->counters),
		      &input))
		return fail("raise `ulimit -n`", "epoll: %m");
	return 0;
}

static int start_sampler(struct recorder *recorder)
{
	int status = recorder->counters ? start_counters(recorder) : 0;

	if (status)
		return status;
	recorder->started = usage_clocks_read(&recorder->run);
	return zibs_sampler_start(recorder->sampler, &recorder->err) ? fail_error(&recorder->err) :
								       0;
}

static int begin(struct recorder *recorder)
{
	uint64_t delay_ns = recorder->options->targets.delay_ns;
	int status;

	if (!delay_ns)
		return start_sampler(recorder) ?: run_launch(&recorder->run);
	status = run_launch(&recorder->run) ?: drain_for(recorder, delay_ns);
	if (!status && recorder->run.over)
		return fail("shorten the delay; a bare number after -D counts milliseconds",
			    "the run ended before its delay did, so nothing was recorded");
	return status ?: start_sampler(recorder);
}

static void announce(struct recorder *recorder)
{
	const struct targets *targets = &recorder->options->targets;

	if (recorder->options->quiet)
		return;
	summary_print_source(recorder->sampler);
	print_notes(recorder);
	if (!targets->command && !targets->duration_ns)
		note("recording %s until Ctrl-C",
		     zibs_sampler_recording(recorder->sampler)->target);
}

/* One request to stop may arrive twice, as from timeout(1). So the first second's do not count. */
static bool naming_is_cancelled(void *arg)
{
	struct recorder *recorder = arg;
	bool signalled = run_take_signals(&recorder->run);

	if (recorder->naming_is_slow)
		return signalled;
	recorder->naming_is_slow =
		zibs_now_ns() - zibs_sampler_run(recorder->sampler)->end_ns > NSEC_PER_SEC;
	if (recorder->naming_is_slow && !recorder->options->quiet)
		note("the samples are safe; adding their functions' names, which Ctrl-C leaves out");
	return false;
}

static void attach_names(struct recorder *recorder)
{
	const struct naming naming = { recorder->pins, recorder->sampled, naming_is_cancelled,
				       recorder };

	if (names_attach(recorder->writer, recorder->output.fd, &naming, &recorder->err))
		warning("function names are not in the recording, so reports will need its binaries: %s",
			recorder->err.cause);
}

static int finish(struct recorder *recorder)
{
	struct zibs_error stop_err;
	int stopped = zibs_sampler_stop(recorder->sampler, &stop_err);
	uint64_t samples = 0, late;

	if (recorder->both_fd >= 0 &&
	    zibs_counters_stop(recorder->counters, zibs_writer_take_reading, recorder->writer,
			       &recorder->err))
		warning("the last bandwidth reading is missing: %s", recorder->err.cause);
	if (zibs_writer_drain(recorder->writer, &recorder->err) ||
	    pins_finish(recorder->pins, &recorder->err))
		return fail_output(recorder);
	late = live_unwinder_finish(recorder->unwinder);
	region_tracer_finish(recorder->regions, recorder->writer);
	usage_attach(recorder->writer, &recorder->run, &recorder->started);
	if (zibs_writer_finish(recorder->writer, &recorder->err))
		return fail_output(recorder);
	if (stopped) {
		zibs_sampler_total(recorder->sampler, ZIBS_TOTAL_SAMPLES, &samples);
		recorder->worth_keeping = samples;
		return fail_error(&stop_err);
	}
	attach_names(recorder);
	print_notes(recorder);
	if (!recorder->options->quiet)
		summary_print_result(recorder->sampler, recorder->output.name,
				     zibs_writer_bytes(recorder->writer));
	summary_print_warnings(recorder->sampler);
	if (late)
		warning("%" PRIu64
			" stacks are cut, since their binaries could not be read in time; record again, or sample less often",
			late);
	return 0;
}

static int record(struct recorder *recorder)
{
	int status = set_up_counters(recorder) ?: set_up(recorder) ?: begin(recorder);

	if (status)
		return status;
	output_commit(&recorder->output);
	recorder->worth_keeping = true;
	announce(recorder);
	return drain_for(recorder, recorder->options->targets.duration_ns) ?: finish(recorder);
}

int recorder_run(const struct record_options *options)
{
	struct recorder recorder = { .options = options, .both_fd = -1 };
	int status = output_open(&recorder.output, options->output);
	int command_status;
	int close_status;

	if (status)
		return status;
	recorder.regions = options->targets.command ? region_tracer_new() : NULL;
	status = run_prepare(&recorder.run, &options->targets, recorder.output.is_stdout) ?:
			 record(&recorder);
	if (recorder.both_fd >= 0)
		close(recorder.both_fd);
	zibs_counters_destroy(recorder.counters);
	zibs_writer_destroy(recorder.writer);
	region_tracer_free(recorder.regions);
	live_unwinder_destroy(recorder.unwinder);
	pins_destroy(recorder.pins);
	sampled_destroy(recorder.sampled);
	zibs_sampler_destroy(recorder.sampler);
	close_status = output_close(&recorder.output, recorder.worth_keeping);
	command_status = run_finish(&recorder.run, status);
	return status ?: close_status ?: command_status;
}
