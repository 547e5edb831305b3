// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <unistd.h>

#include "base/choice.h"
#include "base/diag.h"
#include "cli/clash.h"
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/options.h"
#include "counters/timechart/print.h"
#include "counters/timechart/run.h"
#include "run/meter.h"

#define DEFAULT_INTERVAL_NS (100 * NSEC_PER_MSEC)

enum {
	OPTION_SVG = 0x100,
	OPTION_SOURCE,
};

struct options {
	struct timechart chart;
	struct targets targets;
	enum zibs_sensor_source source;
	enum format format;
	struct destination to;
	const char *svg_path;
	struct output svg;
};

static const struct argp_option option_table[] = {
	{ "interval", 'I', "TIME", 0, "Read every this many milliseconds (100; at least 10), or 2s",
	  1 },
	{ "source", OPTION_SOURCE, "SOURCE", 0,
	  "Of power and frequency: auto (the default), perf, sysfs or msr", 0 },
	{ NULL, 0, NULL, 0, "Output:", 3 },
	{ "svg", OPTION_SVG, "FILE", 0, "Also draw a plot", 0 },
	{ "output", 'o', "FILE", 0, "Print to FILE", 0 },
	{ 0 },
};

/* Those of targets_argp that make sense for sensors, which cannot tell tasks apart. */
static const struct argp_option scope_options[] = {
	{ "duration", 'd', "TIME", 0, "Stop after this many seconds, or 500ms, 10m", 0 },
	{ "delay", 'D', "TIME", 0, "Skip this many milliseconds at the start, or 2s", 0 },
	{ "pid", 'p', "PID,...", 0, "Stop when these processes have ended", 0 },
	{ "cpu", 'C', "LIST", 0, "Read only the cores of these CPUs, such as 0-3,8", 0 },
	{ "all-cpus", 'a', NULL, OPTION_HIDDEN, NULL, 0 },
	{ 0 },
};

static enum zibs_sensor_source parse_source(const char *text)
{
	static const char *const names[] = { "auto", "perf", "sysfs", "msr" };

	return parse_choice_or_exit(text, "a source of readings", names, G_N_ELEMENTS(names));
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->targets;
		state->child_inputs[1] = &options->format;
		return 0;
	case 'I':
		options->chart.interval_ns = meter_parse_interval_or_exit(arg);
		return 0;
	case OPTION_SOURCE:
		options->source = parse_source(arg);
		return 0;
	case OPTION_SVG:
		options->svg_path = arg;
		return 0;
	case 'o':
		options->to.path = arg;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static int choose_cpus(const char *list, struct zibs_cpuset *cpus)
{
	struct zibs_cpuset online, missing;

	zibs_cpuset_read(&online, "online");
	if (zibs_cpuset_parse(cpus, list))
		return fail_usage("list them as in 0-3,8", "-C '%s' is not a list of CPUs", list);
	missing = *cpus;
	zibs_cpuset_subtract(&missing, &online);
	if (zibs_cpuset_count(&missing))
		return fail_usage("`lscpu` lists those that are", "-C: CPU %u is not online",
				  zibs_cpuset_next(&missing, 0));
	return 0;
}

static void warn_of_missing(const struct timechart *chart)
{
	for (int measure = 0; measure < MEASURES; measure++) {
		g_autofree char *why = timechart_why_not(&chart->groups[measure]);

		if (!chart->groups[measure].source && measure != MEASURE_BUSY)
			warning("%s is not measured: %s", measure_words[measure].title, why);
	}
}

static int open_sensors(struct options *options)
{
	struct zibs_topology topology;
	struct zibs_cpuset cpus;
	struct zibs_sensors_config config = { &topology, options->targets.cpus ? &cpus : NULL,
					      options->source, NULL };
	int status = config.cpus ? choose_cpus(options->targets.cpus, &cpus) : 0;
	bool any;

	if (status)
		return status;
	if (zibs_topology_read(&topology))
		return fail(NULL, "cannot read which CPUs this machine has");
	any = timechart_open(&options->chart, &config);
	zibs_topology_release(&topology);
	if (!any || options->format == FORMAT_CSV)
		warn_of_missing(&options->chart);
	return any ? 0 :
		     fail("see above; a virtual machine usually has none", "no sensor can be read");
}

static int print_row(const struct timechart *chart, void *destination)
{
	timechart_print_csv_row(chart);
	return destination_flush(destination);
}

static int follow(struct options *options, struct run *run)
{
	int status = timechart_launch(&options->chart, run) ?: destination_begin(&options->to);

	return status ?:
			timechart_follow(&options->chart, run,
					 options->format == FORMAT_CSV ? print_row : NULL,
					 &options->to);
}

static int print_result(struct options *options)
{
	const struct timechart *chart = &options->chart;
	int status;

	if (options->format == FORMAT_JSON)
		timechart_print_json(chart);
	else if (options->format == FORMAT_TEXT)
		timechart_print_text(chart);
	status = destination_flush(&options->to);
	if (chart->late_intervals)
		note("%" PRIu64 " of %" PRIu64
		     " intervals lasted twice as long as asked or more; their values are means over that time",
		     chart->late_intervals, chart->intervals);
	return status;
}

static int measure_and_draw(struct options *options, struct run *run)
{
	g_autoptr(GString) svg = g_string_new(NULL);
	int status = options->svg_path ? output_open_as(&options->svg, OUTPUT_DOCUMENT,
							options->svg_path, "--svg") :
					 0;

	if (status)
		return status;
	status = follow(options, run) ?: print_result(options);
	if (!options->svg_path)
		return status;
	if (status)
		return output_close(&options->svg, false) ?: status;
	timechart_draw(&options->chart, svg);
	return output_save(&options->svg, svg->str);
}

static int measure(struct options *options)
{
	int status, command_status;
	struct run run;

	if (!g_strcmp0(options->svg_path, "-"))
		return fail_usage("name a file",
				  "--svg cannot share standard output with the figures");
	if (clash_check_outputs(options->to.path, "-o", options->svg_path, "--svg"))
		return EXIT_USAGE;
	status = run_prepare(&run, &options->targets,
			     options->format != FORMAT_TEXT && destination_is_stdout(&options->to));
	status = status ?: open_sensors(options);
	status = status ?: destination_open(&options->to);
	status = status ?: measure_and_draw(options, &run);
	status = destination_close(&options->to) ?: status;
	command_status = run_finish(&run, status);
	return status ?: command_status;
}

static const struct argp scope_argp = { .options = scope_options, .parser = targets_parse_option };

static const struct argp argp = {
	.options = option_table,
	.parser = parse_option,
	.args_doc = "[-- COMMAND [ARG...]]",
	.doc = "Follow the power, frequency and temperature of each socket and core."
	       "\vA command only sets how long: the sensors see the whole machine.\n\n"
	       "Examples:\n"
	       "  zibs timechart --svg power.svg -- ./solver\n"
	       "  zibs timechart -I 10 -d 5 --csv -o power.csv",
	.children = (const struct argp_child[]){ { &scope_argp, 0, "How long, and where:", 2 },
						 { &format_argp, 0, NULL, 0 },
						 { 0 } },
};

static int run(int argc, char **argv)
{
	struct options options = { .chart.interval_ns = DEFAULT_INTERVAL_NS };
	g_autofree char *command_line = NULL;
	int status;

	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &options);
	if (options.targets.command)
		command_line = targets_command_line(&options.targets);
	options.chart.command = command_line;
	options.chart.keeps_history = options.svg_path || options.format == FORMAT_JSON;
	status = measure(&options);
	timechart_close(&options.chart);
	targets_release(&options.targets);
	return status;
}

DEFINE_COMMAND("timechart", run, &argp, "Follow power, frequency and temperature over time");
