// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "base/choice.h"
#include "base/diag.h"
#include "base/quantity.h"
#include "base/words.h"
#include "cli/command.h"
#include "cli/options.h"
#include "counters/bandwidth/output.h"
#include "lib/file/readings.h"
#include "run/meter.h"

enum {
	OPTION_PEAK = 0x100,
	OPTION_PER_CHANNEL,
	OPTION_UPROF,
	OPTION_OPENMETRICS,
	OPTION_SOURCE,
	OPTION_COUNTERS,
	OPTION_FORCE,
	OPTION_TIME,
};

struct options {
	struct bandwidth bandwidth;
	struct bandwidth_output output;
	struct zibs_counters_config config;
	struct targets targets;
	struct input_options input;
	bool has_time;
	bool tunes_counters;
};

static const struct argp_option option_table[] = {
	{ "interval", 'I', "TIME", 0, "Print every this many milliseconds, or 2s", 1 },
	{ "peak", OPTION_PEAK, "GB/S", 0,
	  "One socket's peak (default: by the memory clock or SMBIOS)", 0 },
	{ "input", 'i', "FILE", 0, "Read what `zibs record --bandwidth` stored", 0 },
	{ "time", OPTION_TIME, "A,B", 0, "With -i, only from A up to B: seconds, or with ms or %",
	  0 },
	{ NULL, 0, NULL, 0, "Output:", 3 },
	{ "per-channel", OPTION_PER_CHANNEL, NULL, 0, "With -I, a line for each channel too", 0 },
	{ "uprof", OPTION_UPROF, NULL, 0, "Print AMDuProfPcm's columns", 0 },
	{ "openmetrics", OPTION_OPENMETRICS, "FILE", 0,
	  "Replace FILE, at each interval, for Prometheus; - is standard output", 0 },
	{ "output", 'o', "FILE", 0, "Print to FILE", 0 },
	{ NULL, 0, NULL, 0, "How to count:", 4 },
	{ "source", OPTION_SOURCE, "SOURCE", 0, "auto (the default), module or perf", 0 },
	{ "counters", OPTION_COUNTERS, "KIND", 0, "auto (the default), umc or df", 0 },
	{ "force", OPTION_FORCE, NULL, 0, "Take counters that another driver left enabled", 0 },
	{ 0 },
};

/* Those of targets_argp that make sense for counters which see the whole machine. */
static const struct argp_option length_options[] = {
	{ "duration", 'd', "TIME", 0, "Stop after this many seconds, or 500ms, 10m", 0 },
	{ "delay", 'D', "TIME", 0, "Skip this many milliseconds at the start, or 2s", 0 },
	{ "pid", 'p', "PID,...", 0, "Stop when these processes have ended", 0 },
	{ "all-cpus", 'a', NULL, OPTION_HIDDEN, NULL, 0 },
	{ "cpu", 'C', "LIST", OPTION_HIDDEN, NULL, 0 },
	{ "cgroup", 'G', "PATH", OPTION_HIDDEN, NULL, 0 },
	{ "tid", 't', "TID,...", OPTION_HIDDEN, NULL, 0 },
	{ 0 },
};

static double parse_peak(const char *text)
{
	uint64_t bytes;

	if (!quantity_parse_bandwidth(text, &bytes) || !bytes || bytes > 100000000000000)
		exit(fail_usage(
			quantity_remedy(
				text,
				"give one socket's GB/s, as in 460.8: channels * MT/s * 8 / 1000"),
			"--peak '%s' is not a bandwidth", text));
	return (double)bytes / 1e9;
}

static unsigned int parse_counters(const char *text)
{
	static const char *const names[] = { "auto", "umc", "df" };
	static const unsigned int kinds[] = { ZIBS_ALL_BANKS, ZIBS_BANK_BIT(ZIBS_BANK_UMC),
					      ZIBS_BANK_BIT(ZIBS_BANK_DF) };

	return kinds[parse_choice_or_exit(text, "a kind of counter", names, G_N_ELEMENTS(names))] |
	       ZIBS_BANK_BIT(ZIBS_BANK_L3);
}

static error_t parse_counter_option(int key, const char *arg, struct options *options)
{
	if (key == OPTION_SOURCE)
		options->config.source = parse_choice_or_exit(arg, "a source of counts",
							      source_names, ZIBS_SOURCE_PERF + 1);
	else if (key == OPTION_COUNTERS)
		options->config.kinds = parse_counters(arg);
	else if (key == OPTION_FORCE)
		options->config.force = true;
	else
		return ARGP_ERR_UNKNOWN;
	options->tunes_counters = true;
	return 0;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->targets;
		state->child_inputs[1] = &options->output.format;
		return 0;
	case 'I':
		options->bandwidth.interval_ns = meter_parse_interval_or_exit(arg);
		return 0;
	case OPTION_PEAK:
		options->bandwidth.peak_gb_s = parse_peak(arg);
		return 0;
	case 'i':
		options->input.paths[0] = arg;
		options->input.path_count++;
		return 0;
	case OPTION_TIME:
		parse_time_range_or_exit(&options->input.time, arg);
		options->has_time = true;
		return 0;
	case OPTION_PER_CHANNEL:
		options->output.per_channel = true;
		return 0;
	case OPTION_UPROF:
		options->output.uprof = true;
		return 0;
	case OPTION_OPENMETRICS:
		options->output.to.openmetrics = arg;
		return 0;
	case 'o':
		options->output.to.path = arg;
		return 0;
	default:
		return parse_counter_option(key, arg, options);
	}
}

static int check_options(const struct options *options)
{
	const struct bandwidth_output *output = &options->output;
	const struct targets *targets = &options->targets;
	const char *input = options->input.paths[0];

	if ((output->format != FORMAT_TEXT) + output->uprof +
		    destination_openmetrics_is_printed(&output->to) >
	    1)
		return fail_usage("give one of them",
				  "--csv, --json, --uprof and --openmetrics - exclude each other");
	if (targets->cpus || targets->cgroup || targets->tids->len)
		return fail_usage(
			"leave it out; `zibs record` finds whose loads go to memory",
			"memory counters see the whole machine, and cannot follow -C, -G or -t");
	if (!input && options->has_time)
		return fail_usage("use -D and -d for a live run", "--time needs -i");
	if (input && (targets->command || targets->duration_ns || targets->delay_ns ||
		      targets->pids->len || options->tunes_counters))
		return fail_usage(
			"--time picks a part of a recording",
			"-i excludes a command, -d, -D, -p, --source, --counters and --force");
	return destination_spare(&output->to, input);
}

static int measure(struct options *options)
{
	struct zibs_counters *counters = NULL;
	int command_status;
	struct run run;
	int status;

	options->config.interval_ns = meter_tick_ns(options->bandwidth.interval_ns);
	status = run_prepare(&run, &options->targets,
			     bandwidth_output_needs_stdout(&options->output));
	status = status ?: meter_open(&options->config, &counters);
	status = status ?: destination_open(&options->output.to);
	status = status ?: meter_run(counters, &run, bandwidth_take, &options->bandwidth);
	if (!status && !options->bandwidth.run.end_ns)
		status = fail("run it for longer", "the counters gave no reading");
	status = status ?: bandwidth_finish(&options->bandwidth, !run.over);
	zibs_counters_destroy(counters);
	command_status = run_finish(&run, status);
	return status ?: command_status;
}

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

static int replay_input(struct options *options, const struct input *input)
{
	struct replay replay = { &options->bandwidth, input->span };
	struct zibs_stored_readings stored = { 0 };
	struct zibs_error err;
	int status;

	if (!input->summary->readings)
		return fail("record again with `zibs record --bandwidth`",
			    "%s holds no bandwidth readings", input->name);
	options->output.recording = input->recording;
	status = destination_open(&options->output.to) ?:
			 zibs_reader_read_readings(input->reader, &stored, take_if_in_span, &replay,
						   &err);
	if (status < 0)
		status = fail_error(&err);
	else if (!status && !options->bandwidth.run.end_ns)
		status = fail("widen --time", "no reading of %s lies in that time", input->name);
	status = status ?: bandwidth_finish(&options->bandwidth, false);
	zibs_stored_readings_release(&stored);
	return status;
}

static int replay(struct options *options)
{
	struct input input;
	int status = input_open(&options->input, &input) ?: replay_input(options, &input);

	input_close(&input);
	return status;
}

static const struct argp length_argp = { .options = length_options,
					 .parser = targets_parse_option };

static const struct argp argp = {
	.options = option_table,
	.parser = parse_option,
	.args_doc = "[-- COMMAND [ARG...]]",
	.doc = "Measure the whole machine's memory traffic, by socket and channel."
	       "\vA command only sets how long: these counters cannot tell tasks apart.\n\n"
	       "Examples:\n"
	       "  zibs bandwidth -- ./solver\n"
	       "  zibs bandwidth -I 1000\n"
	       "  zibs bandwidth -I 15s --openmetrics textfiles/zibs.prom",
	.children = (const struct argp_child[]){ { &length_argp, 0, "How long:", 2 },
						 { &format_argp, 0, NULL, 0 },
						 { 0 } },
};

static int run(int argc, char **argv)
{
	struct options options = { .config.kinds = ZIBS_ALL_BANKS };
	int status;

	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &options);
	options.bandwidth.show = bandwidth_output_show;
	options.bandwidth.arg = &options.output;
	status = check_options(&options);
	status = status ?: options.input.path_count ? replay(&options) : measure(&options);
	status = destination_close(&options.output.to) ?: status;
	bandwidth_release(&options.bandwidth);
	targets_release(&options.targets);
	return status;
}

DEFINE_COMMAND("bandwidth", run, &argp, "Measure memory traffic by socket and channel");
