// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <sched.h>

#include "base/diag.h"
#include "cli/command.h"
#include "cli/options.h"
#include "counters/roofline/document.h"
#include "counters/stat/session.h"
#include "run/output_file.h"

/* A target that kept 4.1 CPUs busy had four threads and some help, not five threads. */
#define SPARE_CPUS 0.2

struct options {
	struct targets targets;
	const struct writer *writer;
	const char *output;
	uint64_t cores; /* 0 to follow the target */
	enum roof peak;
	bool regions;
};

static void parse_precision(void *peak, const char *text)
{
	const char *const names[] = { [ROOF_SINGLE] = roof_kinds[ROOF_SINGLE].name,
				      [ROOF_DOUBLE] = roof_kinds[ROOF_DOUBLE].name };

	*(enum roof *)peak = option_choose(
		&(struct option_choice){ "a precision", names, G_N_ELEMENTS(names) }, text);
}

static const struct option_range core_count = { "a number of cores", "give a whole number from 1",
						1, ZIBS_MAX_CPUS };

static const struct option_row option_table[] = {
	{ OPT_INCLUDE(struct options, writer, writer_options) },
	{ "output", 'o', "FILE", "Where to draw it (default roofline.svg)",
	  OPT_TEXT(struct options, output) },
	{ "cores", 0, "N",
	  "Measure the roofs of N cores (default: as many as the target kept busy, or all)",
	  OPT_COUNT(struct options, cores, &core_count) },
	{ "precision", 0, "single|double",
	  "Which compute roof the code is held against (default double)",
	  OPT_PARSE(struct options, peak, parse_precision) },
	{ "regions", 0, NULL, "Place each of the command's regions instead, per core",
	  OPT_FLAG(struct options, regions) },
	{ OPT_HEADING("Target:", 2) },
	{ OPT_INCLUDE(struct options, targets, targets_options) },
	{ 0 },
};

static const struct syntax syntax = {
	.options = option_table,
	.in_order = true,
	.args_doc = "[-- COMMAND [ARG...]]",
	.doc = "Measure this machine's compute and bandwidth roofs, and place a target under them."
	       "\vWithout a target it measures the roofs alone.\n\n"
	       "Examples:\n"
	       "  zibs roofline -- ./solver\n"
	       "  zibs roofline --regions --precision single -o solver.svg -- ./solver",
};

static bool has_target(const struct targets *targets)
{
	return targets->command || targets->all || targets->pids->len || targets->tids->len ||
	       targets->cgroup || targets->duration_ns;
}

/* Return: the command's status or, unless it was counted, zibs's own. */
static int count_target(const struct options *options, struct roofline *roofline)
{
	struct stat_session session = {
		.repeats = 1,
		.regions = options->regions,
		.takes_stdout = !writer_is_for_people(options->writer),
		.show = roofline_take_counts,
		.arg = roofline,
	};
	struct stat_caps caps = { 0 };
	struct stat_catalog catalog;
	struct stat_plan plan;
	int status;

	stat_caps_probe(&caps);
	stat_session_describe(&session, &options->targets, &caps);
	stat_catalog_init(&catalog, &caps);
	stat_plan_init(&plan, &catalog);
	roofline_plan(roofline, &plan);
	stat_plan_finish(&plan);
	session.plan = &plan;
	status = stat_session_run(&session, &options->targets);
	stat_plan_release(&plan);
	stat_catalog_release(&catalog);
	return status;
}

static int choose_core_set(struct core_set *core_set, const char *cpus, uint32_t most)
{
	struct zibs_cpuset allowed = { 0 }, named;

	sched_getaffinity(0, sizeof(allowed), (cpu_set_t *)&allowed);
	if (cpus && zibs_cpuset_parse(&named, cpus))
		return fail_usage("write it like 0-3,8", "'%s' is not a list of CPUs", cpus);
	if (cpus)
		zibs_cpuset_intersect(&allowed, &named);
	if (core_set_choose(core_set, &allowed, most, "/sys/devices/system/cpu"))
		return fail("name CPUs that are online and in zibs's affinity",
			    "there is no CPU to measure on");
	return 0;
}

static int check_options(const struct options *options, struct core_set *core_set)
{
	int status = choose_core_set(core_set, options->targets.cpus, options->cores);

	if (!status && core_set->count < options->cores)
		return fail_usage("ask for fewer", "--cores: zibs may run on %u here",
				  core_set->count);
	if (options->regions &&
	    (!targets_is_command(&options->targets) || options->targets.delay_ns))
		return fail_usage("give one after --, with no other target and no delay",
				  "--regions needs a command");
	if (!strcmp(options->output, "-"))
		return fail_usage("name a file",
				  "-o: standard output has the figures, not the drawing");
	return status;
}

static int measure_and_show(const struct options *options, struct roofline *roofline,
			    struct core_set *core_set, GString *svg)
{
	g_autoptr(Doc) document = doc_new(options->writer);
	struct zibs_error err;

	if (!options->cores && !isnan(roofline->cpus_utilized) &&
	    choose_core_set(core_set, options->targets.cpus,
			    (uint32_t)fmax(ceil(roofline->cpus_utilized - SPARE_CPUS), 1)))
		return EXIT_FAILURE;
	if (roofs_measure(&roofline->roofs, core_set, &err))
		return fail_error(&err);
	roofline_place(roofline);
	roofline_document(document, roofline);
	doc_print(document);
	roofline_draw(svg, roofline);
	return 0;
}

static int run_roofline(const struct options *options, struct core_set *core_set,
			struct output *output)
{
	g_autoptr(GString) svg = g_string_new(NULL);
	struct roofline roofline;
	int command_status = 0;
	int status = 0;

	roofline_init(&roofline, options->peak, options->regions);
	if (has_target(&options->targets)) {
		command_status = count_target(options, &roofline);
		status = roofline.counted ? 0 : command_status;
	}
	status = status ?: measure_and_show(options, &roofline, core_set, svg);
	roofline_release(&roofline);
	if (status) {
		output_close(output, false);
		return status;
	}
	status = output_save(output, svg->str);
	if (!status)
		note("wrote %s", output->name);
	return status ?: command_status;
}

static int run(int argc, char **argv)
{
	struct options options = { .output = "roofline.svg", .peak = ROOF_DOUBLE };
	g_autofree struct core_set *core_set = g_new0(struct core_set, 1);
	struct output output;
	int status;

	options_parse(&syntax, argc, argv, &options);
	status = check_options(&options, core_set) ?:
			 output_open_as(&output, OUTPUT_DOCUMENT, options.output, "-o");
	status = status ?: run_roofline(&options, core_set, &output);
	targets_release(&options.targets);
	return status;
}

DEFINE_COMMAND("roofline", run, &syntax,
	       "Measure the machine's roofs, and place a program under them");
