// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "base/diag.h"
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/options.h"
#include "counters/stat/document.h"
#include "counters/stat/probe_counts.h"
#include "counters/stat/session.h"
#include "lib/util.h"
#include "output/terminal.h"
#include "probes/probe.h"
#include "run/meter.h"

#define MOST_REPEATS 100000

enum request_kind {
	REQUEST_METRICS,
	REQUEST_EVENTS,
	REQUEST_FILE,
};

/* -M, -e and --metrics wait until the machine and the target are known. */
struct request {
	enum request_kind kind;
	const char *text;
};

struct list_options {
	enum {
		LIST_NOTHING,
		LIST_METRICS,
		LIST_EVENTS,
	} what;
	const char *cpu;
};

struct options {
	struct targets targets;
	struct stat_session session;
	struct destination to;
	bool verbose;
	GArray *requests;
	GPtrArray *probe_texts;
	struct list_options list;
	uint64_t repeats;
	unsigned int splits; /* a bit for each enum stat_scope that was asked for */
};

static const struct option_range repeats = { "a number of runs",
					     "give a number from 1 to " G_STRINGIFY(MOST_REPEATS),
					     1, MOST_REPEATS };

static void add_request(struct options *options, enum request_kind kind, const char *text)
{
	g_array_append_vals(options->requests, &(struct request){ kind, text }, 1);
}

static void ask_for_metrics(void *options, const char *list)
{
	add_request(options, REQUEST_METRICS, list);
}

static void ask_for_events(void *options, const char *list)
{
	add_request(options, REQUEST_EVENTS, list);
}

static void ask_for_file(void *options, const char *path)
{
	add_request(options, REQUEST_FILE, path);
}

static void list_metrics(void *list, const char *cpu)
{
	*(struct list_options *)list = (struct list_options){ LIST_METRICS, cpu };
}

static void list_events(void *list, const char *cpu)
{
	*(struct list_options *)list = (struct list_options){ LIST_EVENTS, cpu };
}

static void set_list_cpu(void *list, const char *cpu)
{
	((struct list_options *)list)->cpu = cpu;
}

static bool list_lacks_cpu(const void *field, const char *word G_GNUC_UNUSED)
{
	const struct list_options *list = field;

	return list->what && !list->cpu;
}

static const struct option_row option_table[] = {
	{ OPT_INCLUDE(struct options, to.writer, writer_options) },
	{ OPT_HEADING("What to count (by default, IPC and the bottleneck):", 1) },
	{ "metric", 'M', "LIST", "Groups or metrics, such as topdown2,cache,branch_mpki; or all",
	  OPT_CALL(ask_for_metrics) },
	{ "event", 'e', "LIST", "Events, such as cycles:u,l2_misses,r1c0,cpu/event=0xc0/",
	  OPT_CALL(ask_for_events) },
	{ "metrics", 0, "FILE", "Your own metrics: lines of NAME = FORMULA",
	  OPT_CALL(ask_for_file) },
	{ "list", 0, "CPU",
	  "Show the groups and formulas of this CPU, or of a core such as zen4, sapphirerapids, neoverse-n1 or other",
	  OPT_PARSE(struct options, list, list_metrics), .optional = true },
	{ "list-events", 0, "CPU", "Show the events, likewise",
	  OPT_PARSE(struct options, list, list_events), .optional = true },
	{ OPT_HEADING("Output:", 3) },
	{ "interval", 'I', "TIME", "Print every this many milliseconds, or 2s",
	  OPT_TIME(struct options, session.interval_ns, &meter_interval) },
	{ "interval-print", 0, NULL, NULL, OPT_ALIAS },
	{ "repeat", 'r', "N", "Run the command N times, and give the mean and the spread",
	  OPT_COUNT(struct options, repeats, &repeats) },
	{ "exact", 0, NULL,
	  "Run the command once for each set of events that fits the counters, and scale no count",
	  OPT_FLAG(struct options, session.exact) },
	{ "per-socket", 0, NULL, "Each socket too",
	  OPT_BITS(struct options, splits, 1U << STAT_SCOPE_SOCKET) },
	{ "per-core", 0, NULL, "Each core too",
	  OPT_BITS(struct options, splits, 1U << STAT_SCOPE_CORE) },
	{ "per-thread", 0, NULL, "Each thread of the target too",
	  OPT_BITS(struct options, splits, 1U << STAT_SCOPE_THREAD) },
	{ "regions", 0, NULL, "Each section that the command marks with zibs_region_begin()",
	  OPT_FLAG(struct options, session.regions) },
	{ "probe", 0, "FUNCTION",
	  "Count and time the calls of FUNCTION or FUNCTION@BINARY, as a region; may be repeated",
	  OPT_PARSE(struct options, probe_texts, probes_add_text) },
	{ "verbose", 'v', NULL, "Show the events behind the metrics",
	  OPT_FLAG(struct options, verbose) },
	{ "output", 'o', "FILE", "Print to FILE; one named *.json or *.csv gets that format",
	  OPT_TEXT(struct options, to.path) },
	{ "openmetrics", 0, "FILE",
	  "Replace FILE, at each interval, for Prometheus; - is standard output",
	  OPT_TEXT(struct options, to.openmetrics) },
	{ OPT_HEADING("Target:", 2) },
	{ OPT_INCLUDE(struct options, targets, targets_options) },
	{ OPT_PARSE(struct options, list, set_list_cpu), .accepts = list_lacks_cpu },
	{ 0 },
};

static const struct syntax syntax = {
	.options = option_table,
	.in_order = true,
	.args_doc = "[-- COMMAND [ARG...]]",
	.doc = "Count events, and say how well the CPU is used and what holds it back."
	       "\vExamples:\n"
	       "  zibs stat -- ./solver\n"
	       "  zibs stat -M topdown2,cache -r 5 -o before.json -- ./solver\n"
	       "  zibs stat --probe processCommand -p 1234 -d 10\n"
	       "  zibs stat -a --per-socket -M ipc,power -I 1000",
};

static bool has_regions(const struct options *options)
{
	return options->session.regions || options->probe_texts;
}

static int settle_regions(struct options *options)
{
	struct stat_session *session = &options->session;

	if (session->regions && options->probe_texts)
		return fail_usage("give one of them", "--regions and --probe exclude each other");
	if (session->regions && !targets_is_command(&options->targets))
		return fail_usage("give one after --, and no other target",
				  "--regions needs a command: a program finds zibs as it starts");
	session->regions_per_thread = session->split == STAT_SCOPE_THREAD;
	if (session->regions_per_thread)
		session->split = STAT_SCOPE_TOTAL;
	if (session->split || session->interval_ns || options->targets.delay_ns)
		return fail_usage("give one of them",
				  "%s excludes -I, -D, --per-socket and --per-core",
				  session->regions ? "--regions" : "--probe");
	return 0;
}

static int settle_options(struct options *options)
{
	struct stat_session *session = &options->session;
	struct destination *to = &options->to;
	g_autofree char *path = g_ascii_strdown(to->path ?: "", -1);
	const char *repeater = options->repeats > 1 ? "-r" : session->exact ? "--exact" : NULL;

	if (options->splits & (options->splits - 1))
		return fail_usage("give one of them",
				  "--per-socket, --per-core and --per-thread exclude each other");
	session->repeats = options->repeats;
	if (options->splits)
		session->split = g_bit_nth_lsf(options->splits, -1);
	if (to->writer == &text_writer && g_str_has_suffix(path, ".json"))
		to->writer = &json_writer;
	if (to->writer == &text_writer && g_str_has_suffix(path, ".csv"))
		to->writer = &csv_writer;
	if (to->writer != &text_writer && destination_openmetrics_is_printed(to))
		return fail_usage("give one of them",
				  "CSV, JSON and --openmetrics - exclude each other");
	if (session->exact && options->probe_texts)
		return fail_usage("give one of them", "--exact and --probe exclude each other");
	if (repeater && !options->targets.command)
		return fail_usage("give one after --; `-- sleep 1` times any target",
				  "%s needs a command", repeater);
	if (repeater && (session->interval_ns || session->split == STAT_SCOPE_THREAD))
		return fail_usage(
			"give one of them",
			"%s excludes -I and --per-thread: their rows differ from run to run",
			repeater);
	return has_regions(options) ? settle_regions(options) : 0;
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
		if (request->kind != REQUEST_FILE)
			continue;
		if (destination_spare(&options->to, request->text))
			return EXIT_USAGE;
		if (stat_catalog_load(catalog, request->text, &err))
			return fail_request(-EINVAL, &err);
	}
	return 0;
}

static bool has_request(const struct options *options, enum request_kind kind)
{
	for_each_request(request, options) {
		if (request->kind == kind)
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

	if (has_regions(options))
		stat_plan_add_events(plan, "region_calls,region_threads", NULL);
	if (options->probe_texts)
		stat_plan_add_events(plan, PROBE_EVENTS, NULL);
	/* Each of the kernel's events costs a region two system calls. */
	plan->lean = options->session.regions && !catalog->caps->no_core && !catalog->caps->no_perf;
	unasked = plan->items->len;
	for (size_t i = catalog->own_groups;
	     !has_request(options, REQUEST_METRICS) && i < catalog->groups->len; i++)
		stat_plan_add_metrics(plan, group_name(catalog, i), NULL);
	for_each_request(request, options) {
		if (!ret && request->kind == REQUEST_METRICS)
			ret = stat_plan_add_metrics(plan, request->text, &err);
		if (!ret && request->kind == REQUEST_EVENTS)
			ret = stat_plan_add_events(plan, request->text, &err);
	}
	if (ret)
		return fail_request(ret, &err);
	if (plan->items->len == unasked)
		stat_plan_add_summary(plan);
	if (has_regions(options))
		stat_plan_add_metrics(plan, "seconds", NULL);
	stat_plan_finish(plan);
	return 0;
}

static int open_destination(void *options)
{
	return destination_open(&((struct options *)options)->to);
}

/* What is known from the start to be beyond this machine, once for each reason. */
static void warn_of_absences(const struct stat_plan *plan)
{
	g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < plan->items->len; i++) {
		const struct stat_term *term = stat_plan_item(plan, i)->term;
		size_t others = 0;

		if (!term->absent || !g_hash_table_add(given, (void *)term->absent))
			continue;
		for (guint j = i + 1; j < plan->items->len; j++)
			others += !g_strcmp0(stat_plan_item(plan, j)->term->absent, term->absent);
		warning("%s %s not measured: %s", term->name,
			others ? intern_printf("and %zu more are", others) : "is", term->absent);
	}
}

static int show(const struct stat_result *result, void *arg)
{
	struct options *options = arg;
	struct destination *to = &options->to;
	double age = (double)(zibs_now_ns() - result->end_ns) / 1e9;
	g_autoptr(Doc) document = doc_new(to->writer);
	g_autoptr(GArray) notes = stat_result_notes(result);
	g_autofree char *gauges =
		to->openmetrics ? stat_openmetrics(result, (double)g_get_real_time() / 1e6 - age) :
				  NULL;

	if (!to->intervals && (result->is_interval || !destination_prints_text(to)))
		warn_of_absences(result->plan);
	stat_document(document, result, options->verbose, to->intervals);
	return destination_show(to,
				&(struct printing){ document, notes, gauges, result->is_interval });
}

static int count(struct options *options, const struct stat_catalog *catalog)
{
	struct stat_session session = options->session;
	struct stat_plan plan;
	int status;

	stat_plan_init(&plan, catalog);
	session.plan = &plan;
	session.takes_stdout = destination_needs_stdout(&options->to);
	session.open = open_destination;
	session.show = show;
	session.arg = options;
	status = fill_plan(options, &plan);
	if (!status && options->probe_texts)
		session.probes =
			probes_resolve(options->probe_texts, &options->targets, true, &status);
	status = status ?: stat_session_run(&session, &options->targets);
	g_clear_pointer(&session.probes, g_ptr_array_unref);
	stat_plan_release(&plan);
	return status;
}

static int list(struct options *options, const struct stat_catalog *catalog)
{
	g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(struct stat_member));
	g_autoptr(Doc) document = doc_new(options->to.writer);
	struct zibs_error err;
	int ret = 0;

	for (size_t i = 0; !has_request(options, REQUEST_METRICS) && i < catalog->groups->len;
	     i++) {
		if (*((const struct zibs_metric_group *)catalog->groups->pdata[i])->members != '@')
			stat_catalog_select(catalog, group_name(catalog, i), members, NULL);
	}
	for_each_request(request, options) {
		if (!ret && request->kind == REQUEST_METRICS)
			ret = stat_catalog_select(catalog, request->text, members, &err);
	}
	if (ret)
		return fail_request(ret, &err);
	ret = destination_open(&options->to) ?: destination_begin(&options->to);
	if (ret)
		return ret;
	if (options->list.what == LIST_METRICS)
		stat_metric_list_document(document, catalog, members);
	else
		stat_event_list_document(document, catalog);
	if (doc_is_for_people(document))
		pager_start();
	return destination_print(&options->to, document);
}

static int fail_cpu(const char *name)
{
	g_autoptr(GString) remedy = g_string_new("-M picks a group; the kinds are");

	for (size_t i = 0; zibs_pmu_at(i); i++)
		g_string_append_printf(remedy, " %s", zibs_pmu_at(i)->name);
	return fail_usage(remedy->str, "'%s' is not a kind of CPU", name);
}

static int describe_cpu(const char *name, struct stat_caps *caps)
{
	struct zibs_cpu cpu;

	zibs_cpu_init_here(&cpu);
	caps->pmu = name ? zibs_pmu_named(name) : zibs_pmu_of(&cpu);
	return caps->pmu ? 0 : fail_cpu(name);
}

static int describe_caps(const struct options *options, struct stat_caps *caps)
{
	if (options->list.what)
		return describe_cpu(options->list.cpu, caps);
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
	struct options options = { .requests = requests, .repeats = 1 };
	struct stat_caps caps = { 0 };
	struct stat_catalog catalog;
	int status;

	options_parse(&syntax, argc, argv, &options);
	stat_catalog_init(&catalog, &caps);
	status = settle_options(&options);
	status = status ?: describe_caps(&options, &caps);
	status = status ?: load_files(&options, &catalog);
	status = status ?: options.list.what ? list(&options, &catalog) : count(&options, &catalog);
	status = destination_close(&options.to) ?: status;
	stat_catalog_release(&catalog);
	g_clear_pointer(&options.probe_texts, g_ptr_array_unref);
	targets_release(&options.targets);
	return status;
}

DEFINE_COMMAND("stat", run, &syntax, "Count events: IPC, top-down, caches, FLOPs and power");
