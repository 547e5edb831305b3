// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/tui/screen.h"
#include "views/browser/view.h"

#define LINES_PER_COMMAND_LINE 8 /* so a long command takes at most 3 lines of 24 */
#define LEAST_HEIGHT 6		 /* for anything but the rows and the footer */

struct view *view_free(struct view *view)
{
	struct view *previous = view->previous;

	request_release(&view->request);
	scroller_release(&view->scroller);
	g_free(view);
	return previous;
}

/* Return: the lines of a paragraph for each line of @text, packed. */
static GString *pack_messages(const char *text, size_t width)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	g_autoptr(Doc) doc = doc_new(&lines_writer);
	GString *packed = g_string_new(NULL);

	for (char **line = lines; *line; line++)
		if (**line)
			doc_paragraph(doc, STYLE_WARM, "%s", *line);
	lines_pack(packed, doc, width);
	return packed;
}

static bool is_filtered(const struct view *view)
{
	return view->search && request_is_table(&view->request);
}

void view_set_lines(struct view *view, GString *packed, const char *warnings)
{
	g_autoptr(GString) before = pack_messages(warnings, view->width);
	size_t from_end = scroller_line(&view->scroller) ?
				  view->scroller.shown->len - view->scroller.cursor :
				  0;
	const char *line =
		from_end ? g_intern_string(line_value(scroller_line(&view->scroller), "line")) :
			   view->request.goal_line;

	scroller_release(&view->scroller);
	scroller_init(&view->scroller,
		      g_string_prepend_len(packed, before->str, (gssize)before->len));
	if (is_filtered(view))
		scroller_filter(&view->scroller, view->search);
	/* Another width wraps the notes above a table anew, and rearranges a listing. */
	if (from_end && from_end <= view->scroller.shown->len)
		scroller_go_to(&view->scroller, view->scroller.shown->len - from_end);
	if (line && request_is(&view->request, "annotate"))
		scroller_go_to_value(&view->scroller, "line", line);
}

static const struct line *first_titles(const struct lines *lines)
{
	for (size_t i = 0; i < lines->count; i++)
		if (lines->at[i].kind == LINE_TITLES)
			return &lines->at[i];
	return NULL;
}

struct position view_position(const struct view *view)
{
	struct position at = { &view->request, &view->scroller.lines,
			       .row = scroller_line(&view->scroller) };

	if (request_is_table(at.request) && at.row && at.row->table != LINE_NONE &&
	    !line_value(at.row, "graph"))
		at.columns = &at.lines->at[at.row->table];
	for (; view && !at.columns; view = view->previous)
		if (request_is_table(&view->request))
			at.columns = first_titles(&view->scroller.lines);
	return at;
}

bool view_search(struct view *view, const char *text)
{
	bool found = request_is_table(&view->request) ?
			     scroller_filter(&view->scroller, text) :
			     !text || scroller_find(&view->scroller, text, false);

	if (found)
		view->search = g_intern_string(text);
	return found;
}

static void draw_message(const char *message)
{
	struct lines lines;

	lines_init(&lines, pack_messages(message, screen_width()));
	screen_begin_at_bottom(lines.count);
	for (size_t i = 0; i < lines.count; i++)
		line_draw(&lines.at[i]);
	lines_release(&lines);
}

void view_draw(struct view *view, const char *message)
{
	const struct line *row = scroller_line(&view->scroller);
	g_autofree char *command = request_line(&view->request);
	bool roomy = screen_height() >= LEAST_HEIGHT;

	screen_begin();
	if (roomy)
		screen_fill(STYLE_BOLD, command, MAX(screen_height() / LINES_PER_COMMAND_LINE, 1));
	if (view->scroller.shown)
		scroller_draw(&view->scroller, screen_lines_left() - roomy);
	if (roomy)
		screen_fill(STYLE_DIM,
			    line_value(row, "symbol")	    ?:
				    line_value(row, "data") ?:
							      "",
			    1);
	if (message)
		draw_message(message);
}

void view_draw_footer(const struct view *view)
{
	const struct scroller *scroller = &view->scroller;
	bool is_table = request_is_table(&view->request);
	g_autoptr(GString) keys = g_string_new(is_table ? " q quit" : " q back");
	g_autofree char *place =
		g_strdup_printf("%zu/%u ", scroller_line(scroller) ? scroller->cursor + 1 : 0,
				scroller->shown->len);

	g_string_append(keys, "  h help");
	if (is_filtered(view))
		g_string_append_printf(keys, "  Esc ends the search for '%s'", view->search);
	else
		g_string_append(keys,
				view->search ? "  n next  Enter menu" : "  / search  Enter menu");
	if (request_is(&view->request, "annotate"))
		g_string_append(keys, "  s source or instructions  m memory  c callers");
	else
		g_string_append(keys, "  a annotate  c callers  z zoom  s sort  w weight");
	screen_end(keys->str, place);
}
