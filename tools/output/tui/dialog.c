// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/diag.h"
#include "output/tui/dialog.h"
#include "output/tui/screen.h"
#include "output/tui/scroller.h"

#define CONTROL(letter) ((letter) - '@')

static int wait_for_key(void)
{
	int key;

	while ((key = screen_key()) == SCREEN_NO_KEY)
		screen_wait(-1);
	return key;
}

static bool gives_up(int key)
{
	return key == SCREEN_ESCAPE || key == SCREEN_INTERRUPT || key == SCREEN_GONE;
}

/* It is laid out again whenever the width changes. Return: the first key that does not scroll. */
static int scroll(struct scroller *scroller, const struct doc *document, size_t first_line,
		  bool whole_screen, const char *footer)
{
	size_t width = 0;
	int key;

	do {
		if (width != screen_width()) {
			GString *packed = g_string_new(NULL);

			width = screen_width();
			lines_pack(packed, document, width);
			first_line = scroller->shown ? scroller->cursor : first_line;
			scroller_release(scroller);
			scroller_init(scroller, packed);
			scroller_go_to(scroller, first_line);
		}
		screen_begin_at_bottom(whole_screen ? SIZE_MAX : scroller->lines.count + 1);
		if (!whole_screen && screen_lines_left() > scroller->lines.count) {
			g_autofree char *rule = g_strnfill(width, '-');

			screen_fill(STYLE_DIM, rule, 1);
		}
		scroller_draw(scroller, screen_lines_left());
		screen_end(footer, NULL);
		key = wait_for_key();
	} while (key == SCREEN_OTHER || scroller_press(scroller, key));
	return key;
}

void dialog_show(const struct doc *document)
{
	struct scroller scroller = { 0 };

	scroll(&scroller, document, 0, true, " arrows and space scroll; any other key goes back ");
	scroller_release(&scroller);
}

static struct doc *menu_document(const char *title, const GArray *items)
{
	struct doc *doc = doc_new(&lines_writer);
	struct doc *table = doc_table(doc, NULL);

	doc_caption(table, "%s", title);
	for (size_t i = 0; i < items->len; i++) {
		const struct menu_item *item = &g_array_index(items, struct menu_item, i);
		struct doc *row = doc_row(table, ROW_DATA);

		if (item->key)
			doc_fact(row, "", STYLE_BOLD, "%c", item->key);
		doc_put(row, NULL, "", 0, cell_text(item->name));
		if (item->meaning)
			doc_put(row, NULL, "", COLUMN_DIM | COLUMN_SHRINKS,
				cell_text(item->meaning));
	}
	return doc;
}

int dialog_menu(const char *title, const GArray *items, size_t first_choice)
{
	g_autoptr(Doc) doc = menu_document(title, items);
	struct scroller scroller = { 0 };
	int key = scroll(&scroller, doc, first_choice + 1, false, " Enter picks  Esc goes back ");
	int picked = -1;

	/* The items are the last lines. */
	if (key == SCREEN_ENTER || key == SCREEN_RIGHT)
		picked = (int)(scroller.cursor - (scroller.lines.count - items->len));
	for (size_t i = 0; i < items->len; i++)
		if (key && key == g_array_index(items, struct menu_item, i).key)
			picked = (int)i;
	scroller_release(&scroller);
	return picked;
}

/* Where not all fits, the end matters: it is what is being typed. */
static void draw_prompt(const char *question, const char *typed)
{
	g_autofree char *line = g_strdup_printf(" %s: %s_", question, typed);
	g_autofree char *safe = terminal_safe(line);
	const char *start = safe;

	while (text_width(start) > screen_width())
		start = g_utf8_next_char(start);
	screen_begin_at_bottom(0);
	screen_end(start, NULL);
}

char *dialog_prompt(const char *question, const char *text)
{
	GString *typed = g_string_new(text);
	int key = 0;

	while (key != SCREEN_ENTER && !gives_up(key)) {
		const char *last = g_utf8_find_prev_char(typed->str, typed->str + typed->len);

		if (key == SCREEN_BACKSPACE || key == CONTROL('U'))
			g_string_truncate(typed,
					  last && key == SCREEN_BACKSPACE ? last - typed->str : 0);
		else if (key >= ' ' && key <= UCHAR_MAX)
			g_string_append_c(typed, (char)key);
		draw_prompt(question, typed->str);
		key = wait_for_key();
	}
	return g_string_free(typed, gives_up(key));
}
