// SPDX-License-Identifier: GPL-2.0-or-later
/* A packed line is its kind, its text, and names with their values, up to an empty name. */
#include "output/tui/lines.h"
#include "output/tui/screen.h"
#include "output/writer.h"

#define FIRST_STYLE '\001'

/* A canvas's functions take no argument of their own. */
static struct {
	GString *out;
	GString *text; /* of the current line */
	const struct doc *part;
} packer;

static void pack_string(const char *text)
{
	g_string_append_len(packer.out, text, (gssize)strlen(text) + 1);
}

static void pack_value(const char *name, struct cell cell)
{
	if (!name || cell.kind == CELL_NULL || cell.kind == CELL_ABSENT ||
	    cell.kind == CELL_PERCENT || cell.kind == CELL_REAL)
		return;
	pack_string(name);
	if (cell.kind != CELL_TEXT)
		cell_append(packer.out, cell, SPELLING_CSV);
	pack_string(cell.kind == CELL_TEXT ? cell.text : "");
}

static void pack_cells(const struct doc *row, bool titled)
{
	for (size_t i = 0; i < doc_column_count(row->row.table); i++) {
		const struct column *column = doc_column(row->row.table, i);

		if (!!column->title == titled)
			pack_value(column->name, doc_cell(row, i));
	}
}

static void pack_section(const struct doc *section)
{
	doc_for_each(part, section)
		if (part->kind == DOC_VALUE)
			pack_value(part->label.name, part->cell);
}

/* Where a name comes twice, the value for programs is the exact one, so it comes first. */
static void pack_row(const struct doc *row)
{
	const struct doc *section = row->row.table->parent;

	pack_cells(row, false);
	pack_cells(row, true);
	if (section->parent)
		pack_section(section);
}

static void pack_columns(const struct doc *table)
{
	g_autofree size_t *order = doc_columns_by_place(table);

	for (size_t i = 0; i < doc_column_count(table); i++) {
		const struct column *column = doc_column(table, order[i]);
		g_autofree char *words = NULL;

		if (!column->title)
			continue;
		words = g_strconcat(column->title, column->legend ? ": " : NULL, column->legend,
				    NULL);
		pack_value(column->name, cell_text(g_strdelimit(words, "\n", ' ')));
	}
}

static enum line_kind kind_of(const struct doc *part)
{
	if (part && part->kind == DOC_TABLE)
		return LINE_TITLES;
	if (part && part->kind == DOC_ROW)
		return part->row.role == ROW_REST || part->row.role == ROW_TOTAL ? LINE_SUM :
										   LINE_ROW;
	return part && part->label.flags & COLUMN_COMMAND ? LINE_COMMAND : LINE_TEXT;
}

static void end_line(void)
{
	enum line_kind kind = kind_of(packer.part);

	g_string_append_c(packer.out, (char)kind);
	pack_string(packer.text->str);
	if (kind == LINE_TITLES)
		pack_columns(packer.part);
	else if (kind == LINE_ROW)
		pack_row(packer.part);
	else if (kind == LINE_COMMAND)
		pack_section(packer.part->parent);
	pack_string("");
	g_string_truncate(packer.text, 0);
	packer.part = NULL;
}

static void pack_text(enum style style, const char *text)
{
	if (*text == '\n')
		end_line();
	else if (*text)
		g_string_append(g_string_append_c(packer.text, (char)(FIRST_STYLE + style)), text);
}

static void begin_part(const struct doc *part)
{
	packer.part = part;
}

void lines_pack(GString *packed, const struct doc *document, size_t width)
{
	g_autoptr(GString) text = g_string_new(NULL);

	packer.out = packed;
	packer.text = text;
	text_draw(document, &(struct canvas){ pack_text, width, begin_part });
}

static void write_lines(const struct doc *document)
{
	g_autoptr(GString) packed = g_string_new(NULL);

	lines_pack(packed, document, terminal_width());
	writer_flush(packed, true);
}

static void append_as_text(GString *out, struct cell cell)
{
	text_writer.append(out, cell);
}

const struct writer lines_writer = {
	.name = "lines",
	.for_people = true,
	.keeps_names = true,
	.write = write_lines,
	.append = append_as_text,
};

/* The blank line between two trees is within their table. */
static size_t table_of(const struct line *line, const struct line *before, size_t index)
{
	if (line->kind == LINE_TITLES && (!before || before->kind != LINE_TITLES))
		return index;
	if (!before || line->kind == LINE_COMMAND || (line->kind == LINE_TEXT && *line->text))
		return LINE_NONE;
	return before->table;
}

void lines_init(struct lines *lines, GString *packed)
{
	GArray *all = g_array_new(FALSE, FALSE, sizeof(struct line));
	struct line before = { 0 };

	for (const char *at = packed->str; at < packed->str + packed->len; at++) {
		struct line line = { *at, at + 1, .values = after_string(at) };

		line.table = table_of(&line, all->len ? &before : NULL, all->len);
		g_array_append_val(all, line);
		before = line;
		for (at = line.values; *at;)
			at = after_string(after_string(at));
	}
	lines->packed = packed;
	lines->count = all->len;
	lines->at = (void *)g_array_free(all, FALSE);
}

void lines_release(struct lines *lines)
{
	if (lines->packed)
		g_string_free(lines->packed, TRUE);
	g_free(lines->at);
}

const char *line_value(const struct line *line, const char *name)
{
	if (!line)
		return NULL;
	line_for_each_value(each, line) if (!strcmp(each, name)) return *after_string(each) ?
		after_string(each) :
		NULL;
	return NULL;
}

static bool is_style(char c)
{
	return c >= FIRST_STYLE && c < ' ';
}

char *line_plain_text(const struct line *line)
{
	char *plain = g_strdup(line->text), *to = plain;

	for (const char *at = plain; *at; at++)
		if (!is_style(*at))
			*to++ = *at;
	*to = '\0';
	return plain;
}

void line_draw(const struct line *line)
{
	for (const char *at = line->text, *end; *at; at = end) {
		g_autofree char *piece = NULL;

		for (end = at + 1; *end && !is_style(*end);)
			end++;
		piece = g_strndup(at + 1, end - at - 1);
		screen_draw(*at - FIRST_STYLE, piece);
	}
	screen_draw(STYLE_PLAIN, "\n");
}
