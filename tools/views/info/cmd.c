// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "cli/command.h"
#include "cli/options.h"
#include "views/info/print.h"

struct options {
	struct input_options input;
	enum format format;
	bool verbose;
};

static const struct option_row option_table[] = {
	{ OPT_INCLUDE(struct options, input, input_options) },
	{ OPT_INCLUDE(struct options, format, format_options) },
	{ "verbose", 'v', NULL, "List every CPU, gap and binary",
	  OPT_FLAG(struct options, verbose) },
	{ 0 },
};

static const struct syntax syntax = {
	.options = option_table,
	.args_doc = "[FILE]",
	.doc = "Say what a recording holds, and what it lost."
	       "\vExample: zibs info --verbose out.bin",
};

static int run(int argc, char **argv)
{
	struct options options = {};
	struct input input;
	int status;

	options_parse(&syntax, argc, argv, &options);
	options.input.no_warning = options.format == FORMAT_TEXT;
	status = input_open(&options.input, &input);
	if (!status)
		info_print(&input, options.format, options.verbose);
	input_close(&input);
	return status;
}

DEFINE_COMMAND("info", run, &syntax, "Say what a recording holds, and what it lost");
