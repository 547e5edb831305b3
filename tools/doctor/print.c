// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/diag.h"
#include "doctor/print.h"
#include "output/terminal.h"

#define VERDICT_WIDTH 9
#define TITLE_WIDTH 21
#define MARGIN (VERDICT_WIDTH + TITLE_WIDTH)

static const struct {
	const char *name;
	enum style style;
} statuses[] = {
	[CHECK_OK] = { "ok", STYLE_GOOD },	    [CHECK_SKIPPED] = { "skipped", STYLE_DIM },
	[CHECK_NOTE] = { "note", STYLE_PLAIN },	    [CHECK_WARNING] = { "warning", STYLE_WARM },
	[CHECK_PROBLEM] = { "problem", STYLE_HOT },
};

static void print_diagnosis(const struct check *check, const struct diagnosis *diagnosis)
{
	g_autofree char *status =
		g_strdup_printf("%-*s", VERDICT_WIDTH, statuses[diagnosis->status].name);
	g_autofree char *detail = terminal_safe(diagnosis->detail);
	g_autofree char *command = terminal_safe(diagnosis->command);

	print_styled(statuses[diagnosis->status].style, status);
	printf("%-*s", TITLE_WIDTH, check->title);
	print_wrapped(STYLE_PLAIN, detail, MARGIN);
	if (*diagnosis->remedy)
		print_labelled("", MARGIN, STYLE_PLAIN, diagnosis->remedy);
	/* Never wrapped, so that it can be pasted. */
	if (*command) {
		printf("%*s", MARGIN + 2, "");
		print_styled(STYLE_BOLD, command);
		putchar('\n');
	}
}

struct table *doctor_table_new(void)
{
	static const char *const columns[] = { "check", "status", "detail", "remedy", "command" };
	struct table *table = table_new();

	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
		table_add_column(table, columns[i], NULL, 0);
	return table;
}

void doctor_add(struct table *table, enum format format, const struct check *check,
		const struct diagnosis *diagnosis)
{
	table_add(table, cell_text(check->name));
	table_add(table, cell_text(statuses[diagnosis->status].name));
	table_add(table, cell_text(diagnosis->detail));
	table_add(table, cell_text(*diagnosis->remedy ? diagnosis->remedy : NULL));
	table_add(table, cell_text(*diagnosis->command ? diagnosis->command : NULL));
	if (format == FORMAT_TEXT)
		print_diagnosis(check, diagnosis);
}

void doctor_print(const struct table *table, enum format format, bool ready)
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
