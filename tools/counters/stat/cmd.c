// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "base/diag.h"
#include "base/quantity.h"
#include "cli/command.h"
#include "cli/options.h"
#include "counters/stat/print.h"
#include "counters/stat/session.h"
#include "output/terminal.h"
#include "run/meter.h"

#define MOST_REPEATS 100000

enum {
	OPTION_METRICS = 0x100,
	OPTION_LIST,
	OPTION_LIST_EVENTS,
	OPTION_OPENMETRICS,
	OPTION_PER_SOCKET,
	OPTION_PER_CORE,
	OPTION_PER_THREAD,
	OPTION_REGIONS,
};

/* -M, -e and --metrics wait until the machine and the target are known. */
struct request {
	int key;
	const char *text;
};

struct options {
	struct targets targets;
	struct stat_session session;
	struct stat_output output;
	GArray *requests;
	int list; /* the key of --list or --list-events, or 0 */
	const char *list_cpu;
};

static const struct argp_option option_table[] = {
	{ NULL, 0, NULL, 0, "What to count (by default, IPC and the bottleneck):", 1 },
	{ "metric", 'M', "LIST", 0, "Groups or metrics, such as topdown2,cache,branch_mpki; or all",
	  0 },
	{ "event", 'e', "LIST", 0, "Events, such as cycles:u,l2_misses,r1c0,cpu/event=0xc0/", 0 },
	{ "metrics", OPTION_METRICS, "FILE", 0, "Your own metrics: lines of NAME = FORMULA", 0 },
	{ "list", OPTION_LIST, "CPU", OPTION_ARG_OPTIONAL,
	  "Show the groups and formulas of this CPU, of a Zen such as zen4, or of other", 0 },
	{ "list-events", OPTION_LIST_EVENTS, "CPU", OPTION_ARG_OPTIONAL,
	  "Show the events, likewise", 0 },
	{ NULL, 0, NULL, 0, "Output:", 3 },
	{ "interval", 'I', "TIME", 0, "Print every this many milliseconds, or 2s", 0 },
	{ "interval-print", 'I', NULL, OPTION_ALIAS | OPTION_HIDDEN, NULL, 0 },
	{ "repeat", 'r', "N", 0, "Run the command N times, and give the mean and the spread", 0 },
	{ "per-socket", OPTION_PER_SOCKET, NULL, 0, "Each socket too", 0 },
	{ "per-core", OPTION_PER_CORE, NULL, 0, "Each core too", 0 },
	{ "per-thread", OPTION_PER_THREAD, NULL, 0, "Each thread of the target too", 0 },
	{ "regions", OPTION_REGIONS, NULL, 0,
	  "Each section that the command marks with zibs_region_begin()", 0 },
	{ "verbose", 'v', NULL, 0, "Show the events behind the metrics", 0 },
	{ "output", 'o', "FILE", 0, "Print to FILE; one named *.json or *.csv gets that format",
	  0 },
	{ "openmetrics", OPTION_OPENMETRICS, "FILE", 0,
	  "Replace FILE, at each interval, for Prometheus; - is standard output", 0 },
	{ 0 },
};

static unsigned int parse_repeats(const char *text)
{
	uint64_t count;

	if (!quantity_parse_count(text, &count) || !count || count > MOST_REPEATS)
		exit(fail_usage(
			quantity_remedy(text, "give a number from 1 to " G_STRINGIFY(MOST_REPEATS)),
			"-r '%s' is not a number of runs", text));
	return count;
}

static void set_split(struct stat_session *session, enum stat_scope split)
{
	if (session->split && session->split != split)
		exit(fail_usage("give one of them",
				"--per-socket, --per-core and --per-thread exclude each other"));
	session->split = split;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->targets;
		state->child_inputs[1] = &options->output.format;
		return 0;
	case 'M':
	case 'e':
	case OPTION_METRICS:
		g_array_append_vals(options->requests, &(struct request){ key, arg }, 1);
		return 0;
	case OPTION_LIST:
	case OPTION_LIST_EVENTS:
		options->list = key;
		options->list_cpu = arg;
		return 0;
	case ARGP_KEY_ARG:
		if (!options->list || options->list_cpu)
			return ARGP_ERR_UNKNOWN;
		options->list_cpu = arg;
		return 0;
	case 'I':
		options->session.interval_ns = meter_parse_interval_or_exit(arg);
		return 0;
	case 'r':
		options->session.repeats = parse_repeats(arg);
		return 0;
	case OPTION_PER_SOCKET:
	case OPTION_PER_CORE:
	case OPTION_PER_THREAD:
		set_split(&options->session, STAT_SCOPE_SOCKET + key - OPTION_PER_SOCKET);
		return 0;
	case OPTION_REGIONS:
		options->session.regions = true;
		return 0;
	case 'v':
		options->output.verbose = true;
		return 0;
	case 'o':
		options->output.to.path = arg;
		return 0;
	case OPTION_OPENMETRICS:
		options->output.to.openmetrics = arg;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options = option_table,
	.parser = parse_option,
	.args_doc = "[-- COMMAND [ARG...]]",
	.doc = "Count events, and say how well the CPU is used and what holds it back."
	       "\vExamples:\n"
	       "  zibs stat -- ./solver\n"
	       "  zibs stat -M topdown2,cache -r 5 -o before.json -- ./solver\n"
	       "  zibs stat -a --per-socket -M ipc,power -I 1000",
	.children = (const struct argp_child[]){ { &targets_argp, 0, "Target:", 2 },
						 { &format_argp, 0, NULL, 0 },
						 { 0 } },
};

static int settle_regions(struct options *options)
{
	struct stat_session *session = &options->session;

	if (!targets_is_command(&options->targets))
		return fail_usage("give one after --, and no other target",
				  "--regions needs a command: a program finds zibs as it starts");
	session->regions_per_thread = session->split == STAT_SCOPE_THREAD;
	if (session->regions_per_thread)
		session->split = STAT_SCOPE_TOTAL;
	if (session->split || session->interval_ns || options->targets.delay_ns)
		return fail_usage("give one of them",
				  "--regions excludes -I, -D, --per-socket and --per-core");
	return 0;
}

static int settle_options(struct options *options)
{
	const struct stat_session *session = &options->session;
	struct stat_output *output = &options->output;
	g_autofree char *path = g_ascii_strdown(output->to.path ?: "", -1);

	if (output->format == FORMAT_TEXT && g_str_has_suffix(path, ".json"))
		output->format = FORMAT_JSON;
	if (output->format == FORMAT_TEXT && g_str_has_suffix(path, ".csv"))
		output->format = FORMAT_CSV;
	if (output->format != FORMAT_TEXT && destination_openmetrics_is_printed(&output->to))
		return fail_usage("give one of them",
				  "CSV, JSON and --openmetrics - exclude each other");
	if (session->repeats > 1 && !options->targets.command)
		return fail_usage("give one after --; `-- sleep 1` times any target",
				  "-r needs a command");
	if (session->repeats > 1 && (session->interval_ns || session->split == STAT_SCOPE_THREAD))
		return fail_usage(
			"give one of them",
			"-r excludes -I and --per-thread: their rows differ from run to run");
	return options->session.regions ? settle_regions(options) : 0;
}

static int fail_request(int code, const struct zibs_error *err)
{
	return code == -EOPNOTSUPP ?
		       fail_error(err) :
		       fail_usage(*err->remedy ? err->remedy : NULL, "%s", err->cause);
}

#define for_each_request(request, options)                                                 \
	for (const struct request *(request) = (void *)(options)->requests->data;          \
	     (request) <                                                                   \
	     (const struct request *)(options)->requests->data + (options)->requests->len; \
	     (request)++)

static int load_files(const struct options *options, struct stat_catalog *catalog)
{
	struct zibs_error err;

	for_each_request(request, options) {
		if (request->key != OPTION_METRICS)
			continue;
		if (destination_spare(&options->output.to, request->text))
			return EXIT_USAGE;
		if (stat_catalog_load(catalog, request->text, &err))
			return fail_request(-EINVAL, &err);
	}
	return 0;
}

static bool has_request(const struct options *options, int key)
{
	for_each_request(request, options) {
		if (request->key == key)
			return true;
	}
	return false;
}

static const char *group_name(const struct stat_catalog *catalog, size_t index)
{
	return ((const struct zibs_metric_group *)catalog->groups->pdata[index])->name;
}

static int fill_plan(const struct options *options, struct stat_plan *plan)
{
	const struct stat_catalog *catalog = plan->catalog;
	struct zibs_error err;
	guint unasked;
	int ret = 0;

	if (options->session.regions)
		stat_plan_add_events(plan, "region_calls,region_threads", NULL);
	/* Each of the kernel's events costs a region two system calls. */
	plan->lean = options->session.regions && !catalog->caps->no_core && !catalog->caps->no_perf;
	unasked = plan->items->len;
	for (size_t i = catalog->own_groups; !has_request(options, 'M') && i < catalog->groups->len;
	     i++)
		stat_plan_add_metrics(plan, group_name(catalog, i), NULL);
	for_each_request(request, options) {
		if (!ret && request->key == 'M')
			ret = stat_plan_add_metrics(plan, request->text, &err);
		if (!ret && request->key == 'e')
			ret = stat_plan_add_events(plan, request->text, &err);
	}
	if (ret)
		return fail_request(ret, &err);
	if (plan->items->len == unasked)
		stat_plan_add_summary(plan);
	if (options->session.regions)
		stat_plan_add_metrics(plan, "seconds", NULL);
	stat_plan_finish(plan);
	return 0;
}

static int open_destination(void *output)
{
	return destination_open(&((struct stat_output *)output)->to);
}

static int count(struct options *options, const struct stat_catalog *catalog)
{
	struct stat_session session = options->session;
	struct stat_plan plan;
	int status;

	stat_plan_init(&plan, catalog);
	session.plan = &plan;
	session.takes_stdout = stat_output_needs_stdout(&options->output);
	session.open = open_destination;
	session.show = stat_output_show;
	session.arg = &options->output;
	status = fill_plan(options, &plan) ?: stat_session_run(&session, &options->targets);
	stat_plan_release(&plan);
	return status;
}

static int list(struct options *options, const struct stat_catalog *catalog)
{
	g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(struct stat_member));
	struct zibs_error err;
	int ret = 0;

	for (size_t i = 0; !has_request(options, 'M') && i < catalog->groups->len; i++) {
		if (*((const struct zibs_metric_group *)catalog->groups->pdata[i])->members != '@')
			stat_catalog_select(catalog, group_name(catalog, i), members, NULL);
	}
	for_each_request(request, options) {
		if (!ret && request->key == 'M')
			ret = stat_catalog_select(catalog, request->text, members, &err);
	}
	if (ret)
		return fail_request(ret, &err);
	ret = destination_open(&options->output.to) ?: destination_begin(&options->output.to);
	if (ret)
		return ret;
	if (options->output.format == FORMAT_TEXT)
		pager_start();
	if (options->list == OPTION_LIST)
		stat_print_metric_list(catalog, members, options->output.format);
	else
		stat_print_event_list(catalog, options->output.format);
	return destination_flush(&options->output.to);
}

static int describe_cpu(const char *name, struct stat_caps *caps)
{
	g_autofree char *plain = g_ascii_strdown(name ?: "", -1);
	struct zibs_cpu cpu;
	guint64 zen;

	zibs_cpu_init_here(&cpu);
	caps->zen = name ? 0 : cpu.zen;
	if (g_str_has_prefix(plain, "zen") &&
	    g_ascii_string_to_unsigned(plain + strlen("zen"), 10, 1, zibs_zen_newest(), &zen, NULL))
		caps->zen = zen;
	else if (name && strcmp(plain, "other") != 0)
		return fail_usage("choose a Zen such as zen4, or other; -M picks a group",
				  "'%s' is not a kind of CPU", name);
	return 0;
}

static int describe_machine(const struct options *options, struct stat_caps *caps)
{
	if (options->list)
		return describe_cpu(options->list_cpu, caps);
	stat_caps_probe(caps);
	stat_session_describe(&options->session, &options->targets, caps);
	if (caps->no_perf && !targets_is_command(&options->targets))
		return fail("run as root; `zibs doctor` looks into the rest",
			    "nothing can be counted: %s", caps->no_perf);
	return 0;
}

static int run(int argc, char **argv)
{
	g_autoptr(GArray) requests = g_array_new(FALSE, FALSE, sizeof(struct request));
	struct options options = { .requests = requests, .session.repeats = 1 };
	struct stat_caps caps = { 0 };
	struct stat_catalog catalog;
	int status;

	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &options);
	stat_catalog_init(&catalog, &caps);
	status = settle_options(&options);
	status = status ?: describe_machine(&options, &caps);
	status = status ?: load_files(&options, &catalog);
	status = status ?: options.list ? list(&options, &catalog) : count(&options, &catalog);
	status = destination_close(&options.output.to) ?: status;
	stat_catalog_release(&catalog);
	targets_release(&options.targets);
	return status;
}

DEFINE_COMMAND("stat", run, &argp, "Count events: IPC, top-down, caches, FLOPs and power");
