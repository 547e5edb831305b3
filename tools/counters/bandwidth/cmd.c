// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "base/diag.h"
#include "base/quantity.h"
#include "base/words.h"
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/options.h"
#include "counters/bandwidth/document.h"
#include "counters/bandwidth/replay.h"
#include "lib/util.h"
#include "run/meter.h"

struct options {
	struct bandwidth bandwidth;
	struct destination to;
	bool uprof;
	bool per_channel;
	struct zibs_counters_config config;
	struct targets targets;
	struct input_options input;
	const struct zibs_recording *recording; /* of that input; NULL for a live run */
};

static void parse_peak(void *gb_s, const char *text)
{
	uint64_t bytes;

	if (!quantity_parse_bandwidth(text, &bytes) || !bytes || bytes > 100000000000000)
		exit(fail_usage(
			quantity_remedy(
				text,
				"give one socket's GB/s, as in 460.8: channels * MT/s * 8 / 1000"),
			"--peak '%s' is not a bandwidth", text));
	*(double *)gb_s = (double)bytes / 1e9;
}

static const struct option_choice sources = { "a source of counts", source_names,
					      ZIBS_SOURCE_PERF + 1 };

static void parse_counters(void *field, const char *text)
{
	static const char *const names[] = { "auto", "umc", "df" };
	static const struct option_choice choice = { "a kind of counter", names,
						     G_N_ELEMENTS(names) };
	static const unsigned int kinds[] = { ZIBS_ALL_BANKS, ZIBS_BANK_BIT(ZIBS_BANK_UMC),
					      ZIBS_BANK_BIT(ZIBS_BANK_DF) };
	struct zibs_counters_config *config = field;

	config->kinds = kinds[option_choose(&choice, text)] | ZIBS_BANK_BIT(ZIBS_BANK_L3);
}

static void set_input(void *field, const char *path)
{
	struct input_options *input = field;

	input->paths[0] = path;
	input->path_count++;
}

static void refuse_target(void *options G_GNUC_UNUSED, const char *text G_GNUC_UNUSED)
{
	exit(fail_usage("leave it out; `zibs record` finds whose loads go to memory",
			"memory counters see the whole machine, and cannot follow -C, -G or -t"));
}

static const struct option_row option_table[] = {
	{ OPT_INCLUDE(struct options, to.writer, writer_options) },
	{ "interval", 'I', "TIME", "Print every this many milliseconds, or 2s",
	  OPT_TIME(struct options, bandwidth.interval_ns, &meter_interval), .group = 1 },
	{ "peak", 0, "GB/S", "One socket's peak (default: by the memory clock or SMBIOS)",
	  OPT_PARSE(struct options, bandwidth.peak_gb_s, parse_peak) },
	{ "input", 'i', "FILE", "Read what `zibs record --bandwidth` stored",
	  OPT_PARSE(struct options, input, set_input) },
	{ "time", 0, "A,B", "With -i, only from A up to B: seconds, or with ms or %",
	  OPT_PARSE(struct options, input, parse_time_range) },
	{ OPT_HEADING("Output:", 3) },
	{ "per-channel", 0, NULL, "With -I, a line for each channel too",
	  OPT_FLAG(struct options, per_channel) },
	{ "uprof", 0, NULL, "Print AMDuProfPcm's columns", OPT_FLAG(struct options, uprof) },
	{ "openmetrics", 0, "FILE",
	  "Replace FILE, at each interval, for Prometheus; - is standard output",
	  OPT_TEXT(struct options, to.openmetrics) },
	{ "output", 'o', "FILE", "Print to FILE", OPT_TEXT(struct options, to.path) },
	{ OPT_HEADING("How to count:", 4) },
	{ "source", 0, "SOURCE", "auto (the default), module or perf",
	  OPT_CHOICE(struct options, config.source, &sources) },
	{ "counters", 0, "KIND", "auto (the default), umc or df",
	  OPT_PARSE(struct options, config, parse_counters) },
	{ "force", 0, NULL, "Take counters that another driver left enabled",
	  OPT_FLAG(struct options, config.force) },
	{ OPT_HEADING("How long:", 2) },
	{ OPT_INCLUDE(struct options, targets, length_options) },
	{ "cpu", 'C', "LIST", NULL, OPT_CALL(refuse_target) },
	{ "cgroup", 'G', "PATH", NULL, OPT_CALL(refuse_target) },
	{ "tid", 't', "TID,...", NULL, OPT_CALL(refuse_target) },
	{ 0 },
};

static const struct syntax syntax = {
	.options = option_table,
	.in_order = true,
	.args_doc = "[-- COMMAND [ARG...]]",
	.doc = "Measure the whole machine's memory traffic, by socket and channel."
	       "\vA command only sets how long: these counters cannot tell tasks apart.\n\n"
	       "Examples:\n"
	       "  zibs bandwidth -- ./solver\n"
	       "  zibs bandwidth -I 1000\n"
	       "  zibs bandwidth -I 15s --openmetrics textfiles/zibs.prom",
};

static int check_options(const struct options *options)
{
	const struct destination *to = &options->to;
	const struct targets *targets = &options->targets;
	const char *input = options->input.paths[0];
	bool tunes_counters = options->config.source || options->config.force ||
			      options->config.kinds != ZIBS_ALL_BANKS;

	if ((to->writer != &text_writer) + options->uprof + destination_openmetrics_is_printed(to) >
	    1)
		return fail_usage("give one of them",
				  "--csv, --json, --uprof and --openmetrics - exclude each other");
	if (!input && options->input.time_text)
		return fail_usage("use -D and -d for a live run", "--time needs -i");
	if (input && (targets->command || targets->duration_ns || targets->delay_ns ||
		      targets->pids->len || tunes_counters))
		return fail_usage(
			"--time picks a part of a recording",
			"-i excludes a command, -d, -D, -p, --source, --counters and --force");
	return destination_spare(to, input);
}

static uint64_t wall_offset_ns(const struct options *options)
{
	if (options->recording)
		return options->recording->wall_offset_ns;
	return (uint64_t)g_get_real_time() * 1000 - zibs_now_ns();
}

static int show(const struct bandwidth_result *result, void *arg)
{
	struct options *options = arg;
	struct destination *to = &options->to;
	g_autoptr(Doc) document = doc_new(to->writer);
	g_autoptr(GArray) notes = bandwidth_notes(result);
	g_autofree char *gauges =
		to->openmetrics ?
			bandwidth_openmetrics(result, result->end_ns + wall_offset_ns(options)) :
			NULL;
	int status = destination_begin(to);

	if (status)
		return status;
	if (options->uprof && !to->intervals)
		fputs(BANDWIDTH_UPROF_PREAMBLE, stdout);
	if (options->uprof)
		bandwidth_uprof_document(document, result, to->intervals);
	else
		bandwidth_document(document, result, options->per_channel, to->intervals);
	return destination_show(to,
				&(struct printing){ document, notes, gauges, !result->whole_run });
}

static int measure(struct options *options)
{
	struct zibs_counters *counters = NULL;
	int command_status;
	struct run run;
	int status;

	options->config.interval_ns = meter_tick_ns(options->bandwidth.interval_ns);
	status = run_prepare(&run, &options->targets, destination_needs_stdout(&options->to));
	status = status ?: meter_open(&options->config, &counters);
	status = status ?: destination_open(&options->to);
	status = status ?: meter_run(counters, &run, bandwidth_take, &options->bandwidth);
	if (!status && !options->bandwidth.run.end_ns)
		status = fail("run it for longer", "the counters gave no reading");
	status = status ?: bandwidth_finish(&options->bandwidth, !run.over);
	zibs_counters_destroy(counters);
	command_status = run_finish(&run, status);
	return status ?: command_status;
}

static int replay_input(struct options *options, const struct input *input)
{
	struct zibs_error err;
	int status;

	if (!input->summary->readings)
		return fail("record again with `zibs record --bandwidth`",
			    "%s holds no bandwidth readings", input->name);
	options->recording = input->recording;
	status = destination_open(&options->to) ?:
						  bandwidth_replay(&options->bandwidth, input, &err);
	if (status < 0)
		status = fail_error(&err);
	else if (!status && !options->bandwidth.run.end_ns)
		status = fail("widen --time", "no reading of %s lies in that time", input->name);
	return status;
}

static int replay(struct options *options)
{
	struct input input;
	int status = input_open(&options->input, &input) ?: replay_input(options, &input);

	input_close(&input);
	return status;
}

static int run(int argc, char **argv)
{
	struct options options = { .config.kinds = ZIBS_ALL_BANKS };
	int status;

	options_parse(&syntax, argc, argv, &options);
	options.bandwidth.show = show;
	options.bandwidth.arg = &options;
	status = check_options(&options);
	if (options.uprof)
		options.to.writer = &csv_writer;
	status = status ?: options.input.path_count ? replay(&options) : measure(&options);
	status = destination_close(&options.to) ?: status;
	bandwidth_release(&options.bandwidth);
	targets_release(&options.targets);
	return status;
}

DEFINE_COMMAND("bandwidth", run, &syntax, "Measure memory traffic by socket and channel");
