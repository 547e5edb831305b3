// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/diag.h"
#include "cli/command.h"
#include "cli/options.h"
#include "lib/util.h"
#include "output/tui/screen.h"
#include "record/sampling.h"
#include "views/top/top.h"

static const struct option_range length = {
	.what = "a time from 100ms to 10m",
	.remedy = "write it like 500ms or 2s",
	.least = NSEC_PER_SEC / 10,
	.most = 600 * NSEC_PER_SEC,
	.bare_ns = NSEC_PER_SEC,
};

static void parse_keys(void *keys, const char *text)
{
	parse_fields_or_exit(keys, "--sort", text);
}

static const struct option_row option_table[] = {
	{ OPT_INCLUDE(struct top_options, record, sampling_options) },
	{ OPT_HEADING("Target:", 3) },
	{ OPT_INCLUDE(struct top_options, record.targets, targets_options) },
	{ OPT_HEADING("What to show:", 4) },
	{ "sort", 's', "FIELDS", "A row for each value of these fields (default symbol,dso)",
	  OPT_PARSE(struct top_options, query.keys, parse_keys) },
	{ "weight", 0, "FIGURE",
	  "Rank rows by time (the default), ops, latency, or any column of `zibs report --csv`",
	  OPT_WEIGHT(struct top_options, query.rank_by) },
	{ "where", 'w', "CONDITION", "Only samples that meet CONDITION, such as 'level == dram'",
	  OPT_WHERE(struct top_options, where) },
	{ "window", 0, "TIME", "Show the samples of the last TIME (default 5s)",
	  OPT_TIME(struct top_options, window_ns, &length) },
	{ "refresh", 0, "TIME", "Between two pictures (default 1s)",
	  OPT_TIME(struct top_options, refresh_ns, &length) },
	{ 0 },
};

static const struct syntax syntax = {
	.options = option_table,
	.in_order = true,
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

	options_parse(&syntax, argc, argv, &options);
	status = screen_check("top", "run it in one, or use `zibs record -d 5 && zibs report`");
	if (!status && !screen_can_draw())
		status = fail("set TERM, such as to xterm", "top needs a terminal that can draw");
	if (!status) {
		sampling_load_module(&options.record);
		status = top_run(&options);
	}
	targets_release(&options.record.targets);
	where_finish(options.where);
	return status;
}

DEFINE_COMMAND("top", run, &syntax, "Show the report's table, live");
