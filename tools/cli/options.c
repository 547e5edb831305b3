// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "base/diag.h"
#include "base/nearest.h"
#include "base/quantity.h"
#include "cli/lookup_options.h"
#include "cli/options.h"
#include "output/terminal.h"
#include "query/metric.h"

enum {
	OPTION_CSV = 0x1000,
	OPTION_JSON,
	OPTION_TIME,
	OPTION_ARGUMENTS,
};

static error_t parse_format(int key, char *arg G_GNUC_UNUSED, struct argp_state *state)
{
	enum format *format = state->input;
	enum format wanted = key == OPTION_CSV ? FORMAT_CSV : FORMAT_JSON;

	if (key != OPTION_CSV && key != OPTION_JSON)
		return ARGP_ERR_UNKNOWN;
	if (*format != FORMAT_TEXT && *format != wanted)
		exit(fail_usage("give one of them", "--csv and --json exclude each other"));
	*format = wanted;
	return 0;
}

static const struct argp_option format_options[] = {
	{ "csv", OPTION_CSV, NULL, 0, "Print CSV", 0 },
	{ "json", OPTION_JSON, NULL, 0, "Print JSON", 0 },
	{ 0 },
};

const struct argp format_argp = { .options = format_options, .parser = parse_format };

static error_t parse_input(int key, char *arg, struct argp_state *state)
{
	struct input_options *options = state->input;

	if (key != 'i' && key != ARGP_KEY_ARG)
		return ARGP_ERR_UNKNOWN;
	if (options->path_count == INPUT_MAX_FILES)
		exit(fail_usage("read them in groups", "more than %d recordings", INPUT_MAX_FILES));
	options->paths[options->path_count++] = arg;
	return 0;
}

static const struct argp_option input_options[] = {
	{ "input", 'i', "FILE", 0, "Read FILE (default " INPUT_DEFAULT "); - is standard input",
	  0 },
	{ 0 },
};

const struct argp input_argp = { .options = input_options, .parser = parse_input };

static error_t parse_arguments(int key, char *arg G_GNUC_UNUSED, struct argp_state *state)
{
	struct input_options *options = state->input;

	if (key != ARGP_KEY_INIT && key != OPTION_ARGUMENTS)
		return ARGP_ERR_UNKNOWN;
	options->hides_arguments = key == ARGP_KEY_INIT;
	return 0;
}

static const struct argp_option arguments_options[] = {
	{ "arguments", OPTION_ARGUMENTS, NULL, 0,
	  "Include the recorded command's arguments, which can hold passwords", 0 },
	{ 0 },
};

const struct argp arguments_argp = { .options = arguments_options, .parser = parse_arguments };

void parse_time_range_or_exit(struct time_range *range, const char *text)
{
	if (!time_range_parse(text, range))
		exit(fail_usage("give a start and a later end, as in 1.5,3 or 200ms, or ,50%",
				"--time '%s' is not a range of time", text));
}

static error_t parse_samples(int key, char *arg, struct argp_state *state)
{
	struct input_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = options;
		state->child_inputs[1] = options;
		return 0;
	case OPTION_TIME:
		parse_time_range_or_exit(&options->time, arg);
		options->time_text = arg;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option samples_options[] = {
	{ "time", OPTION_TIME, "A,B", 0,
	  "Only samples from A up to B: seconds into the recording, or with ms, us or %; either may be left out",
	  0 },
	{ 0 },
};

static const struct argp_child samples_children[] = {
	{ .argp = &input_argp },
	{ .argp = &binaries_argp },
	{ 0 },
};

const struct argp samples_argp = {
	.options = samples_options,
	.parser = parse_samples,
	.children = samples_children,
};

/* Shows the part of @text around byte @at, and a caret under that byte. */
static void point_at(const char *text, size_t at)
{
	const size_t context = 36;
	size_t start = at > 2 * context ? at - context : 0;
	g_autofree char *before = g_strndup(text + start, at - start);
	g_autofree char *after = g_strndup(text + at, context);
	g_autofree char *safe_before = terminal_safe(before);
	g_autofree char *safe_after = terminal_safe(after);

	fprintf(stderr, "        %s%s\n        %*s^\n", safe_before, safe_after,
		(int)text_width(safe_before), "");
}

struct where *parse_where_or_exit(const char *text)
{
	struct zibs_error err;
	size_t at;
	struct where *where = where_parse(text, &at, &err);
	int status;

	if (where)
		return where;
	status = fail_usage(err.remedy, "--where, column %ld: %s",
			    g_utf8_strlen(text, (gssize)at) + 1, err.cause);
	point_at(text, at);
	exit(status);
}

void where_finish(struct where *where)
{
	g_auto(GStrv) hints = where_hints(where);

	for (char **hint = hints; *hint; hint++)
		warning("--where: %s", *hint);
	where_free(where);
}

static const char *join_conditions(const char *first, const char *second)
{
	g_autofree char *both = first ? g_strdup_printf("(%s) && (%s)", first, second) : NULL;

	return both ? g_intern_string(both) : second;
}

static error_t parse_selection(int key, char *arg, struct argp_state *state)
{
	struct selection_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->input;
		return 0;
	case 'e':
		options->event = arg;
		return 0;
	case 'w':
		options->where = where_both(options->where, parse_where_or_exit(arg));
		options->where_text = join_conditions(options->where_text, arg);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option selection_options[] = {
	{ "event", 'e', "NAME", 0, "Only this event: op, fetch, or a name that `zibs info` shows",
	  0 },
	{ "where", 'w', "CONDITION", 0,
	  "Only samples that meet CONDITION, such as 'load && level == dram' or 'symbol ~ hash_*'",
	  0 },
	{ 0 },
};

static const struct argp_child selection_children[] = { { .argp = &samples_argp }, { 0 } };

const struct argp selection_argp = {
	.options = selection_options,
	.parser = parse_selection,
	.children = selection_children,
};

void parse_fields_or_exit(struct field_list *list, const char *option, const char *text)
{
	struct zibs_error err;

	if (field_list_parse(list, text, &err))
		exit(fail_usage(err.remedy, "%s: %s", option, err.cause));
}

uint64_t parse_limit_or_exit(const char *text)
{
	uint64_t limit;

	if (!quantity_parse_count(text, &limit))
		exit(fail_usage(quantity_remedy(text, "give a number of rows, or 0 for all"),
				"--limit '%s' is not a whole number", text));
	return limit;
}

const char *parse_weight_or_exit(const char *text)
{
	static const char *const shares[] = { "share", "ops", "cycles", "time", "period", NULL };
	static const char *const latencies[] = { "latency", "miss_latency", "fetch_latency",
						 "weight", NULL };
	g_autofree char *name = g_strdelimit(g_ascii_strdown(text, -1), "-", '_');
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autofree char *remedy = NULL;

	if (g_strv_contains(shares, name))
		return NULL;
	if (g_strv_contains(latencies, name))
		return "latency_share";
	g_ptr_array_add(names, (void *)latencies[0]);
	for (const struct metric *metric = report_metrics; metric->name; metric++) {
		if (!strcmp(metric->name, name))
			return metric->name;
		if (!g_ptr_array_find_with_equal_func(names, metric->name, g_str_equal, NULL))
			g_ptr_array_add(names, (void *)metric->name);
	}
	g_ptr_array_add(names, NULL);
	remedy = suggest_nearest(name, (const char *const *)names->pdata,
				 "give share, latency, or a column of --csv such as load_misses");
	exit(fail_usage(remedy, "--weight: there is no figure '%s'", text));
}
