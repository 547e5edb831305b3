// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "cmd/cmd.h"
#include "cmd/options.h"
#include "diag.h"
#include "doctor/checks.h"
#include "render/table.h"
#include "render/terminal.h"

#define VERDICT_WIDTH 9
#define TITLE_WIDTH 21
#define MARGIN (VERDICT_WIDTH + TITLE_WIDTH)

static const struct {
	const char *name;
	enum style style;
} verdicts[] = {
	[VERDICT_OK] = { "ok", STYLE_GOOD },	      [VERDICT_SKIPPED] = { "skipped", STYLE_DIM },
	[VERDICT_NOTE] = { "note", STYLE_PLAIN },     [VERDICT_WARNING] = { "warning", STYLE_WARM },
	[VERDICT_PROBLEM] = { "problem", STYLE_HOT },
};

/* With no parser of its own, argp hands the input to the first child. */
static const struct argp argp = {
	.doc = "Check what this machine can record, and say how to fix the rest. It changes nothing."
	       "\vThe status is 0 if IBS can be recorded now, and 1 if not.\n\n"
	       "Example: zibs doctor --json > machine.json",
	.children = (const struct argp_child[]){ { .argp = &format_argp }, { 0 } },
};

static void print_finding(const struct check *check, const struct finding *finding)
{
	g_autofree char *verdict =
		g_strdup_printf("%-*s", VERDICT_WIDTH, verdicts[finding->verdict].name);
	g_autofree char *detail = terminal_safe(finding->detail);
	g_autofree char *command = terminal_safe(finding->command);

	print_styled(verdicts[finding->verdict].style, verdict);
	printf("%-*s", TITLE_WIDTH, check->title);
	print_wrapped(STYLE_PLAIN, detail, MARGIN);
	if (*finding->remedy)
		print_labelled("", MARGIN, STYLE_PLAIN, finding->remedy);
	/* Never wrapped, so that it can be pasted. */
	if (*command) {
		printf("%*s", MARGIN + 2, "");
		print_styled(STYLE_BOLD, command);
		putchar('\n');
	}
}

static void add_finding(struct table *table, const struct check *check,
			const struct finding *finding)
{
	table_add(table, cell_text(check->name));
	table_add(table, cell_text(verdicts[finding->verdict].name));
	table_add(table, cell_text(finding->detail));
	table_add(table, cell_text(*finding->remedy ? finding->remedy : NULL));
	table_add(table, cell_text(*finding->command ? finding->command : NULL));
}

static void print_result(const struct table *table, enum format format, bool ready)
{
	struct json_object *document;

	if (format == FORMAT_TEXT) {
		printf("\n%s\n", ready ? "This machine can record IBS." :
					 "This machine cannot record IBS now.");
	} else if (format == FORMAT_CSV) {
		table_print(table, format);
	} else {
		document = json_object_new_object();
		json_put(document, "ready", cell_flag(ready));
		json_object_object_add(document, "checks", table_to_json(table));
		json_print(document);
	}
}

static int run(int argc, char **argv)
{
	static const char *const columns[] = { "check",	 "status",  "detail",
					       "remedy", "command", NULL };
	g_autoptr(Table) table = table_new();
	enum format format = FORMAT_TEXT;
	struct machine machine;
	bool ready = true;

	argp_parse(&argp, argc, argv, 0, NULL, &format);
	if (machine_examine(&machine))
		return fail(NULL, "cannot identify this CPU");
	for (const char *const *name = columns; *name; name++)
		table_add_column(table, *name, NULL, 0);
	for (const struct check *check = checks; check->name; check++) {
		struct finding finding = {};

		check->run(&machine, &finding);
		ready = ready && finding.verdict != VERDICT_PROBLEM;
		add_finding(table, check, &finding);
		if (format == FORMAT_TEXT)
			print_finding(check, &finding);
	}
	print_result(table, format, ready);
	return ready ? EXIT_SUCCESS : EXIT_FAILURE;
}

DEFINE_COMMAND("doctor", run, "Check what this machine can record, and how to fix the rest");
