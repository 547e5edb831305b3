// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "cli/command.h"
#include "cli/options.h"
#include "views/info/document.h"

struct options {
	struct input_options input;
	const struct writer *writer;
	bool verbose;
};

static const struct option_row option_table[] = {
	{ OPT_INCLUDE(struct options, input, input_options) },
	{ OPT_INCLUDE(struct options, writer, writer_options) },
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
	options.input.no_warning = writer_is_for_people(options.writer);
	status = input_open(&options.input, &input);
	if (!status) {
		g_autoptr(Doc) doc = doc_new(options.writer);

		info_document(doc, &input, options.verbose);
		doc_print_paged(doc);
	}
	input_close(&input);
	return status;
}

DEFINE_COMMAND("info", run, &syntax, "Say what a recording holds, and what it lost");
