// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "base/diag.h"
#include "base/quantity.h"
#include "cli/command.h"
#include "cli/options.h"
#include "lib/util.h"
#include "record/sampling.h"
#include "views/top/screen.h"
#include "views/top/top.h"

#define SHORTEST_NS (NSEC_PER_SEC / 10)
#define LONGEST_NS (600 * NSEC_PER_SEC)

enum {
	OPTION_WEIGHT = 0x200,
	OPTION_WINDOW,
	OPTION_REFRESH,
};

static uint64_t parse_length(const char *option, const char *text)
{
	uint64_t ns;

	if (!quantity_parse_time(text, NSEC_PER_SEC, &ns) || ns < SHORTEST_NS || ns > LONGEST_NS)
		exit(fail_usage(quantity_remedy(text, "give a time from 100ms to 10m"),
				"%s '%s' is out of range", option, text));
	return ns;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct top_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->record;
		state->child_inputs[1] = &options->record.targets;
		return 0;
	case 's':
		parse_fields_or_exit(&options->query.keys, "--sort", arg);
		return 0;
	case 'w':
		options->where = where_both(options->where, parse_where_or_exit(arg));
		return 0;
	case OPTION_WEIGHT:
		options->query.rank_by = parse_weight_or_exit(arg);
		return 0;
	case OPTION_WINDOW:
		options->window_ns = parse_length("--window", arg);
		return 0;
	case OPTION_REFRESH:
		options->refresh_ns = parse_length("--refresh", arg);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option option_table[] = {
	{ NULL, 0, NULL, 0, "What to show:", 4 },
	{ "sort", 's', "FIELDS", 0, "A row for each value of these fields (default symbol,dso)",
	  0 },
	{ "weight", OPTION_WEIGHT, "FIGURE", 0,
	  "Rank rows by share (the default), latency, or any column of `zibs report --csv`", 0 },
	{ "where", 'w', "CONDITION", 0, "Only samples that meet CONDITION, such as 'level == dram'",
	  0 },
	{ "window", OPTION_WINDOW, "TIME", 0, "Show the samples of the last TIME (default 5s)", 0 },
	{ "refresh", OPTION_REFRESH, "TIME", 0, "Between two pictures (default 1s)", 0 },
	{ 0 },
};

static const struct argp argp = {
	.options = option_table,
	.parser = parse_option,
	.children = (const struct argp_child[]){ { .argp = &sampling_argp },
						 { &targets_argp, 0, "Target:", 3 },
						 { 0 } },
	.args_doc = "[-- COMMAND [ARG...]]",
	.doc = "Show the report's table, live. Press h for the keys, and q to quit."
	       "\vExamples:\n"
	       "  zibs top\n"
	       "  zibs top -p 1234 --weight latency",
};

static int run(int argc, char **argv)
{
	struct top_options options = {
		.record.sampler.size = sizeof(options.record.sampler),
		.query = { .keys = { { FIELD_SYMBOL, FIELD_DSO }, 2 },
			   .metrics = report_metrics,
			   .thread_count = 1 },
		.window_ns = 5 * NSEC_PER_SEC,
		.refresh_ns = NSEC_PER_SEC,
	};
	int status;

	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &options);
	status = screen_check();
	if (!status) {
		sampling_load_module(&options.record);
		status = top_run(&options);
	}
	targets_release(&options.record.targets);
	where_finish(options.where);
	return status;
}

DEFINE_COMMAND("top", run, &argp, "Show the report's table, live");
