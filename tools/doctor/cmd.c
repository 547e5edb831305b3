// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "base/diag.h"
#include "cli/command.h"
#include "cli/options.h"
#include "doctor/document.h"

static const struct syntax syntax = {
	.options = writer_options,
	.doc = "Check what this machine can record, and say how to fix the rest. It changes nothing."
	       "\vThe status is 0 if IBS can be recorded now, and 1 if not.\n\n"
	       "Example: zibs doctor --json > machine.json",
};

/* Some checks take their time, and people should not wait for those to see the others. */
static void print_so_far(struct doc **document, const struct writer *writer)
{
	doc_print(*document);
	doc_free(*document);
	*document = doc_new(writer);
}

static int run(int argc, char **argv)
{
	g_autoptr(Doc) document = NULL;
	const struct writer *writer;
	struct host host;
	bool ready = true;

	options_parse(&syntax, argc, argv, &writer);
	if (host_examine(&host))
		return fail(NULL, "cannot identify this CPU");
	document = doc_new(writer);
	for (const struct check *check = checks; check->name; check++) {
		struct diagnosis diagnosis = {};

		if (doc_is_for_people(document))
			print_so_far(&document, writer);
		check->run(&host, &diagnosis);
		ready = ready && diagnosis.status != CHECK_PROBLEM;
		doctor_add_check(document, check, &diagnosis);
	}
	doctor_add_conclusion(document, ready);
	doc_print(document);
	return ready ? EXIT_SUCCESS : EXIT_FAILURE;
}

DEFINE_COMMAND("doctor", run, &syntax,
	       "Check what this machine can record, and how to fix the rest");
