// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "base/diag.h"
#include "base/nearest.h"
#include "base/quantity.h"
#include "cli/lookup_options.h"
#include "cli/options.h"
#include "output/terminal.h"
#include "query/metric.h"
#include "query/payload_fields.h"

static void add_input(void *field, const char *path)
{
	struct input_options *options = field;

	if (options->path_count == INPUT_MAX_FILES)
		exit(fail_usage("read them in groups", "more than %d recordings", INPUT_MAX_FILES));
	options->paths[options->path_count++] = path;
}

static void offer_fields(void *options)
{
	payload_fields_on_demand(input_add_fields, options);
}

const struct option_row input_options[] = {
	{ OPT_AT_START(offer_fields) },
	{ "input", 'i', "FILE", "Read FILE (default " INPUT_DEFAULT "); - is standard input",
	  OPT_CALL(add_input) },
	{ OPT_CALL(add_input) },
	{ 0 },
};

static void hide_arguments(void *options)
{
	((struct input_options *)options)->hides_arguments = true;
}

const struct option_row arguments_options[] = {
	{ OPT_AT_START(hide_arguments) },
	{ "arguments", 0, NULL,
	  "Include the recorded command's arguments, which can hold passwords",
	  OPT_CLEAR(struct input_options, hides_arguments) },
	{ 0 },
};

void parse_time_range(void *field, const char *text)
{
	struct input_options *options = field;

	if (!time_range_parse(text, &options->time))
		exit(fail_usage("give a start and a later end, as in 1.5,3 or 200ms, or ,50%",
				"--time '%s' is not a range of time", text));
	options->time_text = text;
}

const struct option_row samples_options[] = {
	{ OPT_INCLUDE_HERE(input_options) },
	{ OPT_INCLUDE_HERE(binaries_options) },
	{ "time", 0, "A,B",
	  "Only samples from A up to B: seconds into the recording, or with ms, us or %; either may be left out",
	  OPT_CALL(parse_time_range) },
	{ 0 },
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

static struct where *parse_where_or_exit(const char *text)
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

void parse_where(void *where, const char *text)
{
	struct where **all = where;

	*all = where_both(*all, parse_where_or_exit(text));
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

static void add_condition(void *field, const char *text)
{
	struct selection_options *options = field;

	parse_where(&options->where, text);
	options->where_text = join_conditions(options->where_text, text);
}

const struct option_row selection_options[] = {
	{ OPT_INCLUDE(struct selection_options, input, samples_options) },
	{ "event", 'e', "NAME", "Only this event: op, fetch, or a name that `zibs info` shows",
	  OPT_TEXT(struct selection_options, event) },
	{ "where", 'w', "CONDITION",
	  "Only samples that meet CONDITION, such as 'load && level == dram' or 'symbol ~ hash_*'",
	  OPT_CALL(add_condition), .late = true },
	{ 0 },
};

void parse_fields_or_exit(struct field_list *list, const char *option, const char *text)
{
	struct zibs_error err;

	if (field_list_parse(list, text, &err))
		exit(fail_usage(err.remedy, "%s: %s", option, err.cause));
}

void parse_limit(void *row_limit, const char *text)
{
	struct row_limit *limit = row_limit;

	if (!quantity_parse_count(text, &limit->rows))
		exit(fail_usage(quantity_remedy(text, "give a number of rows, or 0 for all"),
				"--limit '%s' is not a whole number", text));
	limit->given = true;
}

static const char *find_weight_or_exit(const char *text)
{
	static const char *const shares[] = { "share", "ops", "cycles", "period", NULL };
	static const char *const latencies[] = { "latency", "miss_latency", "fetch_latency",
						 "weight", NULL };
	g_autofree char *name = g_strdelimit(g_ascii_strdown(text, -1), "-", '_');
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autofree char *remedy = NULL;

	if (!strcmp(name, "time"))
		return NULL;
	if (g_strv_contains(shares, name))
		return "share";
	if (!strcmp(name, WALL_EVENT))
		return "wall_share";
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
	remedy = suggest_nearest(
		name, (const char *const *)names->pdata,
		"give time, ops, latency, or a column of --csv such as load_misses");
	exit(fail_usage(remedy, "--weight: there is no figure '%s'", text));
}

void choose_event_for(struct selection_options *options, const char *metric_name,
		      const struct field_list *fields)
{
	if (!g_strcmp0(metric_name, "wall_share")) {
		if (options->event && !g_str_has_prefix(options->event, WALL_EVENT))
			exit(fail_usage("give one of the two", "--weight wall excludes --event %s",
					options->event));
		options->event = WALL_EVENT;
	}
	if (!options->event && fields)
		options->event = event_needed_by(fields);
}

void parse_weight(void *metric_name, const char *text)
{
	*(const char **)metric_name = find_weight_or_exit(text);
}
