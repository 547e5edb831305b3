// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/function_name.h"
#include "output/tui/screen.h"
#include "output/tui/scroller.h"

#define TITLE_LINES 2		  /* the most that a table has */
#define LEAST_HEIGHT_FOR_TITLES 5 /* below it, they scroll away like any other line */

static const struct line *shown_at(const struct scroller *scroller, size_t position)
{
	return g_array_index(scroller->shown, const struct line *, position);
}

static bool takes_cursor(const struct line *line)
{
	return line->kind != LINE_TEXT && line->kind != LINE_TITLES;
}

/* Return: the first position from @start on, in steps of 1 or -1, that takes the cursor. */
static size_t next_row(const struct scroller *scroller, size_t start, int step)
{
	for (size_t at = start; at < scroller->shown->len; at += step)
		if (takes_cursor(shown_at(scroller, at)))
			return at;
	return LINE_NONE;
}

static void go_towards(struct scroller *scroller, size_t position, int step)
{
	size_t start = MIN(position, scroller->shown->len - 1UL);
	size_t row = next_row(scroller, start, step);

	scroller->cursor = row != LINE_NONE ? row : next_row(scroller, start, -step);
	scroller->reveals = true;
}

void scroller_go_to(struct scroller *scroller, size_t position)
{
	go_towards(scroller, position, 1);
}

/* Return: the position of the first titles from @start on, or else 0. */
static size_t next_table(const struct scroller *scroller, size_t start)
{
	for (size_t at = start; at < scroller->shown->len; at++)
		if (shown_at(scroller, at)->kind == LINE_TITLES)
			return at;
	return 0;
}

/* A name's template arguments and parameters count only if the text has a bracket. */
static bool matches(const struct line *line, const char *text)
{
	const char *symbol = line_value(line, "symbol");
	g_autofree char *plain = line_plain_text(line);
	g_autofree char *name = NULL;

	if (strcasestr(plain, text))
		return true;
	if (!symbol || !strcasestr(symbol, text) || line_value(line, "source") ||
	    line_value(line, "instruction"))
		return false;
	name = function_short_name(symbol);
	return strpbrk(text, "<(") || strcasestr(name, text);
}

static bool any_row_matches(const struct lines *lines, const char *text)
{
	for (size_t i = 0; i < lines->count; i++)
		if (lines->at[i].kind == LINE_ROW && matches(&lines->at[i], text))
			return true;
	return false;
}

bool scroller_filter(struct scroller *scroller, const char *text)
{
	const struct line *before = scroller_line(scroller);
	size_t position = LINE_NONE;

	if (text && !any_row_matches(&scroller->lines, text))
		return false;
	g_array_set_size(scroller->shown, 0);
	for (size_t i = 0; i < scroller->lines.count; i++) {
		const struct line *line = &scroller->lines.at[i];

		if (text && line->kind == LINE_ROW && !matches(line, text))
			continue;
		if (line == before && !text)
			position = scroller->shown->len;
		g_array_append_val(scroller->shown, line);
	}
	scroller->top = 0;
	scroller_go_to(scroller, position != LINE_NONE ? position : next_table(scroller, 0));
	return true;
}

bool scroller_find(struct scroller *scroller, const char *text, bool backwards)
{
	size_t count = scroller->shown->len, at = scroller->cursor;

	for (size_t tries = 0; tries < count && scroller->cursor != LINE_NONE; tries++) {
		at = (at + (backwards ? count - 1 : 1)) % count;
		if (takes_cursor(shown_at(scroller, at)) && matches(shown_at(scroller, at), text)) {
			scroller_go_to(scroller, at);
			return true;
		}
	}
	return false;
}

void scroller_go_to_value(struct scroller *scroller, const char *name, const char *value)
{
	size_t table = LINE_NONE;

	for (size_t at = 0; at < scroller->shown->len; at++) {
		const struct line *line = shown_at(scroller, at);

		if (line->kind != LINE_ROW || line->table == table ||
		    g_strcmp0(line_value(line, name), value))
			continue;
		table = line->table;
		scroller_go_to(scroller, at);
	}
}

void scroller_init(struct scroller *scroller, GString *packed)
{
	*scroller = (struct scroller){ .shown = g_array_new(FALSE, FALSE, sizeof(struct line *)),
				       .cursor = LINE_NONE };
	lines_init(&scroller->lines, packed);
	scroller_filter(scroller, NULL);
}

void scroller_release(struct scroller *scroller)
{
	lines_release(&scroller->lines);
	if (scroller->shown)
		g_array_unref(scroller->shown);
	*scroller = (struct scroller){ 0 };
}

const struct line *scroller_line(const struct scroller *scroller)
{
	return scroller->shown && scroller->cursor < scroller->shown->len ?
		       shown_at(scroller, scroller->cursor) :
		       NULL;
}

/* Past the last row in that direction, the text goes on scrolling. */
static void move_by(struct scroller *scroller, size_t lines, int step)
{
	size_t before = scroller->cursor;

	if (before != LINE_NONE)
		go_towards(scroller, step > 0 ? before + lines : before - MIN(before, lines), step);
	if (scroller->cursor != before && lines == 1)
		return;
	scroller->reveals = scroller->cursor != before;
	scroller->top =
		step > 0 ? scroller->top + lines : scroller->top - MIN(scroller->top, lines);
}

bool scroller_press(struct scroller *scroller, int key)
{
	size_t page = MAX(scroller->height, TITLE_LINES + 1) - TITLE_LINES;

	if (key == SCREEN_DOWN || key == SCREEN_UP)
		move_by(scroller, 1, key == SCREEN_DOWN ? 1 : -1);
	else if (key == SCREEN_PAGE_DOWN || key == ' ' || key == SCREEN_PAGE_UP)
		move_by(scroller, page, key == SCREEN_PAGE_UP ? -1 : 1);
	else if (key == SCREEN_END || key == SCREEN_HOME)
		move_by(scroller, scroller->shown->len, key == SCREEN_END ? 1 : -1);
	else if (key == '\t')
		scroller_go_to(scroller,
			       next_table(scroller, scroller->cursor) ?: next_table(scroller, 0));
	else
		return false;
	return true;
}

static size_t title_margin(const struct scroller *scroller)
{
	return scroller->height < LEAST_HEIGHT_FOR_TITLES ? 0 : TITLE_LINES;
}

/* The cursor keeps a third of the window below it, to show what comes. */
static void settle_top(struct scroller *scroller)
{
	size_t cursor = scroller->cursor, count = scroller->shown->len;
	size_t most_above = scroller->height - 1 - scroller->height / 3;

	if (scroller->reveals && cursor != LINE_NONE)
		scroller->top = CLAMP(scroller->top, cursor - MIN(cursor, most_above),
				      cursor - MIN(cursor, title_margin(scroller)));
	scroller->top = MIN(scroller->top, count - MIN(count, scroller->height));
	scroller->reveals = false;
}

/* A table's titles stay at the top while its rows scroll. */
static const struct line *line_to_draw(const struct scroller *scroller, size_t y)
{
	const struct line *line = shown_at(scroller, scroller->top + y);
	size_t table = shown_at(scroller, scroller->top)->table;
	size_t margin = title_margin(scroller);

	if (y < margin && table != LINE_NONE && scroller->top + margin < scroller->shown->len &&
	    shown_at(scroller, scroller->top + margin)->table == table &&
	    scroller->lines.at[table + y].kind == LINE_TITLES)
		return &scroller->lines.at[table + y];
	return line;
}

void scroller_draw(struct scroller *scroller, size_t height)
{
	scroller->reveals |= height != scroller->height;
	scroller->height = height;
	if (!height)
		return;
	settle_top(scroller);
	for (size_t y = 0; y < height; y++) {
		const struct line *line =
			scroller->top + y < scroller->shown->len ? line_to_draw(scroller, y) : NULL;

		line_draw(line ?: &(struct line){ .text = "" });
		if (line && line == scroller_line(scroller))
			screen_highlight();
	}
}
