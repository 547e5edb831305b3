// SPDX-License-Identifier: GPL-2.0-or-later
#include "doctor/document.h"

/* People get each check as it ends, so the columns cannot be fitted. */
#define STATUS_WIDTH 7
#define TITLE_WIDTH 19
#define REMEDY_MARGIN 30 /* under the detail */
#define COMMAND_MARGIN 32

static const struct {
	const char *name;
	enum style style;
} statuses[] = {
	[CHECK_OK] = { "ok", STYLE_GOOD },	    [CHECK_SKIPPED] = { "skipped", STYLE_DIM },
	[CHECK_NOTE] = { "note", STYLE_PLAIN },	    [CHECK_WARNING] = { "warning", STYLE_WARM },
	[CHECK_PROBLEM] = { "problem", STYLE_HOT },
};

static void put_advice(struct doc *row, const char *name, size_t margin, unsigned int flags,
		       const char *text)
{
	struct doc *below = doc_section(row, NULL);

	doc_value(row, name, cell_text(*text ? text : NULL));
	doc_set_margin(below, margin);
	if (*text)
		doc_put(below, NULL, "", flags, cell_text(text));
}

void doctor_add_check(struct doc *document, const struct check *check,
		      const struct diagnosis *diagnosis)
{
	static const struct column status = { "status", "", .width = STATUS_WIDTH };
	static const struct column title = { .title = "", .width = TITLE_WIDTH };
	struct doc *row = doc_row(doc_table(document, "checks"), ROW_DATA);

	doc_value(row, "check", cell_text(check->name));
	doc_put_column(row, &status,
		       cell_styled(cell_text(statuses[diagnosis->status].name),
				   statuses[diagnosis->status].style));
	doc_put_column(row, &title, cell_text(check->title));
	doc_put(row, "detail", "", COLUMN_WRAPS, cell_text(diagnosis->detail));
	put_advice(row, "remedy", REMEDY_MARGIN, 0, diagnosis->remedy);
	put_advice(row, "command", COMMAND_MARGIN, COLUMN_COMMAND, diagnosis->command);
}

void doctor_add_conclusion(struct doc *document, bool ready)
{
	doc_value(document, "ready", cell_flag(ready));
	doc_break(document);
	doc_paragraph(document, STYLE_PLAIN,
		      ready ? "This machine can record IBS." :
			      "This machine cannot record IBS now.");
}
