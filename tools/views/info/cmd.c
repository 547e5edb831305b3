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

static error_t parse_option(int key, char *arg G_GNUC_UNUSED, struct argp_state *state)
{
	struct options *options = state->input;

	if (key == 'v') {
		options->verbose = true;
	} else if (key == ARGP_KEY_INIT) {
		state->child_inputs[0] = &options->input;
		state->child_inputs[1] = &options->format;
	} else {
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{ "verbose", 'v', NULL, 0, "List every CPU, gap and binary", 0 }, { 0 } },
	.parser = parse_option,
	.args_doc = "[FILE]",
	.doc = "Say what a recording holds, and what it lost."
	       "\vExample: zibs info --verbose out.bin",
	.children = (const struct argp_child[]){ { .argp = &input_argp },
						 { .argp = &format_argp },
						 { 0 } },
};

static int run(int argc, char **argv)
{
	struct options options = {};
	struct input input;
	int status;

	argp_parse(&argp, argc, argv, 0, NULL, &options);
	options.input.no_warning = options.format == FORMAT_TEXT;
	status = input_open(&options.input, &input);
	if (!status)
		info_print(&input, options.format, options.verbose);
	input_close(&input);
	return status;
}

DEFINE_COMMAND("info", run, &argp, "Say what a recording holds, and what it lost");
