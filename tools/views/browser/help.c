// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/tui/dialog.h"
#include "views/browser/help.h"

#define KEY_MARGIN 14

static const char *const plain_keys[][2] = {
	{ "Up, Down",
	  "move; so do PgUp, PgDn, space, Home and End, and Tab goes to the next table" },
	{ "Enter, Right", "what can be done with this row" },
	{ "Left, Esc", "back; while samples are being read, cancel that" },
	{ "/", "search: in the report's table it hides the other rows; n and N find the next" },
	{ "=", "the command that prints this screen; the top line has as much as fits" },
	{ "q", "leave this listing, or from the table quit; Ctrl-C always quits or cancels" },
};

static void add_actions(struct doc *doc, const char *title, const struct action *actions)
{
	doc_title(doc, "%s", title);
	for (const struct action *action = actions; action->change; action++)
		if (action->key)
			doc_fact(doc, (char[]){ action->key, '\0' }, STYLE_PLAIN, "%s",
				 action->meaning);
}

void browser_help(const struct position *at)
{
	g_autoptr(Doc) doc = doc_new(&lines_writer);

	doc_set_margin(doc, KEY_MARGIN);
	for (size_t i = 0; i < G_N_ELEMENTS(plain_keys); i++)
		doc_fact(doc, plain_keys[i][0], STYLE_PLAIN, "%s", plain_keys[i][1]);
	add_actions(doc, "For the row under the cursor", row_actions);
	add_actions(doc, "For the whole screen", view_actions);
	if (at->row && at->row->table != LINE_NONE) {
		doc_title(doc, "Columns");
		line_for_each_value(
			name, &at->lines->at[at->row->table]) if (strstr(after_string(name), ": "))
			doc_paragraph(doc, STYLE_PLAIN, "%s", after_string(name));
		doc_paragraph(doc, STYLE_PLAIN, "~ marks a figure that rests on few samples");
	}
	dialog_show(doc);
}
