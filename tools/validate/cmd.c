// SPDX-License-Identifier: GPL-2.0-or-later
/* zibs validate: checks this machine's IBS against workloads with known answers. */
#include <stdlib.h>

#include "base/words.h"
#include "cli/command.h"
#include "cli/options.h"
#include "run/output_file.h"
#include "validate/suite.h"

struct options {
	bool list;
	bool verbose;
	bool force;
	GPtrArray *only;
	enum zibs_source source;
	int cpu;
	const char *bundle;
	const struct writer *writer;
};

static void parse_cpu(void *field, const char *text)
{
	guint64 cpu;

	if (!g_ascii_string_to_unsigned(text, 10, 0, ZIBS_MAX_CPUS - 1, &cpu, NULL))
		exit(fail_usage("give one CPU, as in -C 2", "'%s' is not the number of a CPU",
				text));
	*(int *)field = (int)cpu;
}

static void add_names(void *options, const char *list)
{
	GPtrArray *only = ((struct options *)options)->only;
	g_auto(GStrv) names = g_strsplit_set(list, ", ", 0);
	unsigned int before = only->len;

	for (char **name = names; *name; name++)
		if (**name)
			g_ptr_array_add(only, g_strdup(*name));
	if (only->len == before)
		exit(fail_usage("`zibs validate --list` names the checks",
				"--only names no check"));
}

static const struct option_choice drivers = { "a driver of IBS", source_names,
					      ZIBS_SOURCE_PERF + 1 };

static const struct option_row option_table[] = {
	{ OPT_INCLUDE(struct options, writer, writer_options) },
	{ "list", 0, NULL, "List the checks; takes --csv and --json",
	  OPT_FLAG(struct options, list) },
	{ "only", 0, "NAMES", "Run these: checks, groups such as op, or patterns such as '*l3*'",
	  OPT_CALL(add_names) },
	{ "source", 0, "DRIVER",
	  "module, or perf for the kernel's own driver alone (default: the module if it is there)",
	  OPT_CHOICE(struct options, source, &drivers) },
	{ "force", 0, NULL, "Check Fetch too where CPUID does not announce it",
	  OPT_FLAG(struct options, force) },
	{ "cpu", 'C', "CPU", "Run on this CPU (default: the one it starts on)",
	  OPT_PARSE(struct options, cpu, parse_cpu) },
	{ "bundle", 0, "FILE", "Also write one file to attach to a bug report",
	  OPT_TEXT(struct options, bundle) },
	{ "verbose", 'v', NULL, "Print every measurement", OPT_FLAG(struct options, verbose) },
	{ OPT_CALL(add_names) },
	{ 0 },
};

static const struct syntax syntax = {
	.options = option_table,
	.doc = "Check this machine's IBS and its driver against workloads with known answers, and print KTAP.\v"
	       "Exits with 1 if an architectural check fails. Heuristic checks only print what they measure.\n\n"
	       "Examples:\n"
	       "  zibs validate --bundle bundle.json\n"
	       "  zibs validate --source perf --only op --verbose",
};

static int save_bundle(struct output *output, const struct fixture *fixture,
		       const struct results *results)
{
	g_autofree char *text = bundle_text(fixture, results);

	return output_save(output, text);
}

static int validate(struct fixture *fixture, const struct options *options, const GPtrArray *checks)
{
	struct results results;
	struct output bundle;
	int status = options->bundle ?
			     output_open_as(&bundle, OUTPUT_DOCUMENT, options->bundle, "--bundle") :
			     0;

	if (status)
		return status;
	fixture->force_fetch = options->force && !zibs_cpu_has(&fixture->cpu, ZIBS_FEATURE_FETCH);
	suite_run(fixture, checks, options->verbose, &results);
	status = options->bundle ? save_bundle(&bundle, fixture, &results) : 0;
	if (results.failed)
		status = EXIT_FAILURE;
	results_release(&results);
	return status;
}

static int run(int argc, char **argv)
{
	g_autoptr(GPtrArray) only = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) checks = NULL;
	struct options options = { .only = only, .cpu = -1 };
	struct zibs_error err;
	struct fixture fixture;
	int status;

	options_parse(&syntax, argc, argv, &options);
	checks = suite_select(only, &err);
	if (!checks)
		return fail_usage(err.remedy, "%s", err.cause);
	if (options.list) {
		g_autoptr(Doc) document = doc_new(options.writer);

		suite_list(document, checks);
		doc_print(document);
		return EXIT_SUCCESS;
	}
	if (options.writer != &text_writer)
		return fail_usage("--bundle writes the results as JSON",
				  "--csv and --json go with --list; results are KTAP");
	if (!g_strcmp0(options.bundle, "-"))
		return fail_usage("name a file", "--bundle: standard output has the KTAP");
	if (fixture_open(&fixture, options.source, options.cpu, &err))
		status = fail_error(&err);
	else
		status = validate(&fixture, &options, checks);
	fixture_close(&fixture);
	return status;
}

DEFINE_COMMAND("validate", run, &syntax, "Check this machine's IBS against known answers");
