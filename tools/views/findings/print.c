// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/diag.h"
#include "output/terminal.h"
#include "views/findings/print.h"

#define MARGIN 3

void findings_print_text(const struct findings *findings)
{
	putchar('\n');
	if (!findings->count) {
		print_labelled("", 0, STYLE_DIM, findings->why_not ?: "No findings.");
		return;
	}
	print_labelled("", 0, STYLE_BOLD, "Findings");
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];
		g_autofree char *number = g_strdup_printf("%zu.", i + 1);
		g_autofree char *command = terminal_safe(finding->command);

		print_labelled(number, MARGIN, STYLE_PLAIN, finding->statement);
		print_labelled("", MARGIN, STYLE_DIM, finding->evidence);
		/* Not wrapped, so that it can be copied. */
		printf("%*sNext: ", MARGIN, "");
		print_styled(STYLE_BOLD, command);
		putchar('\n');
	}
}

static struct json_object *finding_to_json(const struct finding *finding)
{
	struct json_object *object = json_object_new_object();

	json_put(object, "kind", cell_text(finding->kind));
	json_put(object, "statement", cell_text(finding->statement));
	json_put(object, "evidence", cell_text(finding->evidence));
	json_put(object, "command", cell_text(finding->command));
	json_put(object, "samples", cell_number(finding->samples));
	json_put(object, "symbol", cell_text(finding->symbol));
	json_put(object, "dso", cell_text(finding->dso));
	json_put(object, "line", cell_text(finding->line));
	json_put(object, "data", cell_text(finding->data));
	return object;
}

void json_put_findings(struct json_object *document, const struct findings *findings)
{
	struct json_object *list = findings->why_not ? NULL : json_object_new_array();

	for (size_t i = 0; i < findings->count; i++)
		json_object_array_add(list, finding_to_json(&findings->items[i]));
	json_object_object_add(document, "findings", list);
	json_put(document, "findings_note", cell_text(findings->why_not));
}
