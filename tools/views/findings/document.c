// SPDX-License-Identifier: GPL-2.0-or-later
#include "views/findings/document.h"

#define MARGIN 3

static void put_finding(struct doc *section, const struct finding *finding, size_t rank)
{
	g_autofree char *number = g_strdup_printf("%zu.", rank);

	doc_set_margin(section, MARGIN);
	doc_value(section, "kind", cell_text(finding->kind));
	doc_put(section, "statement", number, 0, cell_text(finding->statement));
	doc_put(doc_detail(section), "evidence", "", COLUMN_DIM, cell_text(finding->evidence));
	doc_value(section, "advice", cell_text(finding->advice));
	doc_value(section, "change", cell_text(finding->change));
	if (finding->change)
		doc_fact(section, "", STYLE_WARM, "Advice: %s", finding->change);
	doc_put(section, "command", "Next:", COLUMN_COMMAND, cell_text(finding->command));
	doc_value(section, "samples", cell_number(finding->samples));
	doc_value(section, "time_share", cell_percent(finding->time_share));
	doc_value(section, "symbol", cell_text(finding->symbol));
	doc_value(section, "dso", cell_text(finding->dso));
	doc_value(section, "line", cell_text(finding->line));
	doc_value(section, "data", cell_text(finding->data));
	doc_value(section, "own_symbol", cell_text(finding->own.symbol));
	doc_value(section, "own_line", cell_text(finding->own.line));
}

void findings_document(struct doc *doc, const struct findings *findings, size_t most)
{
	size_t shown = MIN(findings->count, most);
	struct doc *list = NULL;

	doc_break(doc);
	if (shown < findings->count)
		doc_title(doc, "Findings: the first %zu of %zu", shown, findings->count);
	else if (shown)
		doc_title(doc, "Findings");
	else
		doc_paragraph(doc, STYLE_DIM, "%s", findings->why_not ?: "No findings.");
	if (findings->why_not && !findings->has_waits)
		doc_value(doc, "findings", cell_null());
	else
		list = doc_list(doc, "findings");
	for (size_t i = 0; list && i < shown; i++)
		put_finding(doc_section(list, NULL), &findings->items[i], i + 1);
	doc_value(doc, "findings_note", cell_text(findings->why_not));
}
