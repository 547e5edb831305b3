// SPDX-License-Identifier: GPL-2.0-or-later
/* zibs validate: checks this machine's IBS against workloads with known answers. */
#include <stdlib.h>

#include "base/choice.h"
#include "base/words.h"
#include "cli/command.h"
#include "cli/options.h"
#include "run/output_file.h"
#include "validate/suite.h"

enum {
	OPTION_LIST = 0x100,
	OPTION_ONLY,
	OPTION_SOURCE,
	OPTION_FORCE,
	OPTION_BUNDLE
};

struct options {
	bool list;
	bool verbose;
	bool force;
	GPtrArray *only;
	enum zibs_source source;
	int cpu;
	const char *bundle;
	enum format format;
};

static int parse_cpu(const char *text)
{
	guint64 cpu;

	if (!g_ascii_string_to_unsigned(text, 10, 0, ZIBS_MAX_CPUS - 1, &cpu, NULL))
		exit(fail_usage("give one CPU, as in -C 2", "'%s' is not the number of a CPU",
				text));
	return (int)cpu;
}

static void add_names(GPtrArray *only, const char *list)
{
	g_auto(GStrv) names = g_strsplit_set(list, ", ", 0);
	unsigned int before = only->len;

	for (char **name = names; *name; name++)
		if (**name)
			g_ptr_array_add(only, g_strdup(*name));
	if (only->len == before)
		exit(fail_usage("`zibs validate --list` names the checks",
				"--only names no check"));
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->format;
		break;
	case OPTION_LIST:
		options->list = true;
		break;
	case OPTION_ONLY:
	case ARGP_KEY_ARG:
		add_names(options->only, arg);
		break;
	case OPTION_SOURCE:
		options->source = parse_choice_or_exit(arg, "a driver of IBS", source_names,
						       ZIBS_SOURCE_PERF + 1);
		break;
	case OPTION_FORCE:
		options->force = true;
		break;
	case OPTION_BUNDLE:
		options->bundle = arg;
		break;
	case 'C':
		options->cpu = parse_cpu(arg);
		break;
	case 'v':
		options->verbose = true;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp_option option_table[] = {
	{ "list", OPTION_LIST, NULL, 0, "List the checks; takes --csv and --json", 0 },
	{ "only", OPTION_ONLY, "NAMES", 0,
	  "Run these: checks, groups such as op, or patterns such as '*l3*'", 0 },
	{ "source", OPTION_SOURCE, "DRIVER", 0,
	  "module, or perf for the kernel's own driver alone (default: the module if it is there)",
	  0 },
	{ "force", OPTION_FORCE, NULL, 0, "Check Fetch too where CPUID does not announce it", 0 },
	{ "cpu", 'C', "CPU", 0, "Run on this CPU (default: the one it starts on)", 0 },
	{ "bundle", OPTION_BUNDLE, "FILE", 0, "Also write one file to attach to a bug report", 0 },
	{ "verbose", 'v', NULL, 0, "Print every measurement", 0 },
	{ 0 },
};

static const struct argp argp = {
	.options = option_table,
	.parser = parse_option,
	.doc = "Check this machine's IBS and its driver against workloads with known answers, and print KTAP.\v"
	       "Exits with 1 if an architectural check fails. Heuristic checks only print what they measure.\n\n"
	       "Examples:\n"
	       "  zibs validate --bundle bundle.json\n"
	       "  zibs validate --source perf --only op --verbose",
	.children = (const struct argp_child[]){ { .argp = &format_argp }, { 0 } },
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

	argp_parse(&argp, argc, argv, 0, NULL, &options);
	checks = suite_select(only, &err);
	if (!checks)
		return fail_usage(err.remedy, "%s", err.cause);
	if (options.list) {
		g_autoptr(Table) table = suite_list(checks);

		table_print(table, options.format);
		return EXIT_SUCCESS;
	}
	if (options.format != FORMAT_TEXT)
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

DEFINE_COMMAND("validate", run, &argp, "Check this machine's IBS against known answers");
