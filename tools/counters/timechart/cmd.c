// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "base/diag.h"
#include "cli/clash.h"
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/options.h"
#include "counters/timechart/document.h"
#include "counters/timechart/run.h"
#include "run/meter.h"

#define DEFAULT_INTERVAL_NS (100 * NSEC_PER_MSEC)

struct options {
	struct timechart chart;
	struct targets targets;
	enum zibs_sensor_source source;
	struct destination to;
	const char *svg_path;
	struct output svg;
};

static const char *const sensor_sources[] = { "auto", "perf", "sysfs", "msr" };
static const struct option_choice sources = { "a source of readings", sensor_sources,
					      G_N_ELEMENTS(sensor_sources) };

static const struct option_row option_table[] = {
	{ OPT_INCLUDE(struct options, to.writer, writer_options) },
	{ "interval", 'I', "TIME", "Read every this many milliseconds (100; at least 10), or 2s",
	  OPT_TIME(struct options, chart.interval_ns, &meter_interval), .group = 1 },
	{ "source", 0, "SOURCE", "Of power and frequency: auto (the default), perf, sysfs or msr",
	  OPT_CHOICE(struct options, source, &sources) },
	{ OPT_HEADING("Output:", 3) },
	{ "svg", 0, "FILE", "Also draw a plot", OPT_TEXT(struct options, svg_path) },
	{ "output", 'o', "FILE", "Print to FILE", OPT_TEXT(struct options, to.path) },
	{ OPT_HEADING("How long, and where:", 2) },
	{ OPT_INCLUDE(struct options, targets, length_options) },
	{ "cpu", 'C', "LIST", "Read only the cores of these CPUs, such as 0-3,8",
	  OPT_PARSE(struct options, targets, targets_add_cpus) },
	{ 0 },
};

static const struct syntax syntax = {
	.options = option_table,
	.in_order = true,
	.args_doc = "[-- COMMAND [ARG...]]",
	.doc = "Follow the power, frequency and temperature of each socket and core."
	       "\vA command only sets how long: the sensors see the whole machine.\n\n"
	       "Examples:\n"
	       "  zibs timechart --svg power.svg -- ./solver\n"
	       "  zibs timechart -I 10 -d 5 --csv -o power.csv",
};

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
	if (!any || writer_is_flat(options->to.writer))
		warn_of_missing(&options->chart);
	return any ? 0 :
		     fail("see above; a virtual machine usually has none", "no sensor can be read");
}

static int print_interval(const struct timechart *chart, void *arg)
{
	struct destination *to = arg;
	g_autoptr(Doc) document = doc_new(to->writer);

	timechart_interval_document(document, chart);
	return destination_print(to, document);
}

static int follow(struct options *options, struct run *run)
{
	int status = timechart_launch(&options->chart, run);

	return status ?:
			timechart_follow(&options->chart, run,
					 writer_is_flat(options->to.writer) ? print_interval : NULL,
					 &options->to);
}

static int print_result(struct options *options)
{
	g_autoptr(Doc) document = doc_new(options->to.writer);

	timechart_document(document, &options->chart);
	return destination_print(&options->to, document);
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
	status = run_prepare(&run, &options->targets, destination_needs_stdout(&options->to));
	status = status ?: open_sensors(options);
	status = status ?: destination_open(&options->to);
	status = status ?: measure_and_draw(options, &run);
	status = destination_close(&options->to) ?: status;
	command_status = run_finish(&run, status);
	return status ?: command_status;
}

static int run(int argc, char **argv)
{
	struct options options = { .chart.interval_ns = DEFAULT_INTERVAL_NS };
	g_autofree char *command_line = NULL;
	int status;

	options_parse(&syntax, argc, argv, &options);
	if (options.targets.command)
		command_line = targets_command_line(&options.targets);
	options.chart.command = command_line;
	options.chart.keeps_history =
		options.svg_path ||
		(!writer_is_for_people(options.to.writer) && !writer_is_flat(options.to.writer));
	status = measure(&options);
	timechart_close(&options.chart);
	targets_release(&options.targets);
	return status;
}

DEFINE_COMMAND("timechart", run, &syntax, "Follow power, frequency and temperature over time");
