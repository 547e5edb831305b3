// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "base/diag.h"
#include "cli/command.h"
#include "cli/options.h"
#include "doctor/print.h"

static const struct syntax syntax = {
	.options = format_options,
	.doc = "Check what this machine can record, and say how to fix the rest. It changes nothing."
	       "\vThe status is 0 if IBS can be recorded now, and 1 if not.\n\n"
	       "Example: zibs doctor --json > machine.json",
};

static int run(int argc, char **argv)
{
	g_autoptr(Table) table = doctor_table_new();
	enum format format = FORMAT_TEXT;
	struct host host;
	bool ready = true;

	options_parse(&syntax, argc, argv, &format);
	if (host_examine(&host))
		return fail(NULL, "cannot identify this CPU");
	for (const struct check *check = checks; check->name; check++) {
		struct diagnosis diagnosis = {};

		check->run(&host, &diagnosis);
		ready = ready && diagnosis.status != CHECK_PROBLEM;
		doctor_add(table, format, check, &diagnosis);
	}
	doctor_print(table, format, ready);
	return ready ? EXIT_SUCCESS : EXIT_FAILURE;
}

DEFINE_COMMAND("doctor", run, &syntax,
	       "Check what this machine can record, and how to fix the rest");
