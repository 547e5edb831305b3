// SPDX-License-Identifier: GPL-2.0-or-later
/* Documents for a person at a terminal. */
#include "base/diag.h"
#include "output/text_table.h"
#include "output/writer.h"

#define NOTE_LABEL "Note: "
#define LABEL_GAP 2
#define LEGEND_MARGIN 15

struct printer {
	const struct canvas *canvas;
	bool continues;
	bool started;
	bool owes_blank; /* a line, which is held back so that none comes first, last or twice */
	bool among_facts;
	/* Of the tables since the last legend. */
	GPtrArray *shown, *hidden;
	bool any_rough;
};

static void append_cell(GString *out, struct cell cell)
{
	if (cell.kind == CELL_TEXT)
		terminal_safe_append(out, cell.text);
	else
		cell_append(out, cell, SPELLING_TEXT);
}

static void begin_block(struct printer *printer, bool apart)
{
	if (printer->started && (apart || printer->owes_blank))
		printer->canvas->draw(STYLE_PLAIN, "\n");
	printer->started = true;
	printer->owes_blank = printer->among_facts = false;
}

static void print_margin(const struct canvas *canvas, enum style style, const char *label,
			 size_t margin)
{
	g_autofree char *blanks = g_strnfill(margin - MIN(margin, text_width(label)), ' ');

	canvas->draw(*label ? style : STYLE_PLAIN, label);
	canvas->draw(STYLE_PLAIN, blanks);
}

/* @text is made safe, and wrapped so that it stays beside the margin. */
static void print_beside(const struct canvas *canvas, size_t margin, enum style style,
			 const char *text)
{
	g_autofree char *safe = terminal_safe(text);

	draw_wrapped(canvas->draw, canvas->width, style, safe, margin);
	canvas->draw(STYLE_PLAIN, "\n");
}

static void print_labelled(const struct canvas *canvas, const char *label, size_t margin,
			   enum style style, const char *text)
{
	print_margin(canvas, STYLE_BOLD, label, margin);
	print_beside(canvas, margin, style, text);
}

/* A title too long for the margin leads in to the command. */
static void print_command(const struct canvas *canvas, const char *title, size_t margin,
			  const char *command)
{
	bool fits = text_width(title) < margin;

	print_margin(canvas, STYLE_BOLD, fits ? title : "", margin);
	if (!fits)
		print_margin(canvas, STYLE_PLAIN, title, text_width(title) + 1);
	canvas->draw(STYLE_BOLD, command);
	canvas->draw(STYLE_PLAIN, "\n");
}

static void print_fact(const struct canvas *canvas, const struct doc *fact, size_t margin)
{
	unsigned int flags = fact->label.flags;
	size_t width = flags & COLUMN_SHRINKS ? canvas->width : 0;
	g_autofree char *title = terminal_safe(fact->label.title);
	g_autoptr(GString) text = g_string_new(NULL);
	g_autofree char *cut = NULL;

	append_cell(text, fact->cell);
	if (fact->label.unit && fact->cell.kind != CELL_NULL)
		terminal_safe_append(g_string_append_c(text, ' '), fact->label.unit);
	cut = text_cut(text->str, width > margin ? width - margin : SIZE_MAX);
	canvas_begin(canvas, fact);
	if (flags & COLUMN_COMMAND)
		print_command(canvas, title, margin, cut);
	else
		print_labelled(canvas, title, margin,
			       flags & COLUMN_DIM ? STYLE_DIM : fact->cell.style, cut);
}

static void print_note(struct printer *printer, const char *text, size_t margin)
{
	bool among_facts = printer->among_facts && !printer->owes_blank;

	begin_block(printer, false);
	if (among_facts)
		print_labelled(printer->canvas, "Note", margin, STYLE_WARM, text);
	else
		print_labelled(printer->canvas, "Note:", strlen(NOTE_LABEL), STYLE_WARM, text);
	printer->among_facts = among_facts;
}

static bool has_titles(const struct doc *table)
{
	for (size_t i = 0; i < doc_column_count(table); i++)
		if (doc_column(table, i)->title)
			return true;
	return false;
}

static void print_table(struct printer *printer, const struct doc *table)
{
	if (table->dropped || !has_titles(table))
		return;
	begin_block(printer, true);
	if (table->label.title)
		print_beside(printer->canvas, 0, STYLE_BOLD, table->label.title);
	text_table_draw(table, printer->canvas, printer->continues, printer->shown,
			printer->hidden);
	doc_for_each(row, table)
		for (size_t i = 0; i < doc_column_count(table); i++)
			printer->any_rough |= doc_cell(row, i).rough;
}

/* Return: its title on one line, which @seen then owns; NULL if that was seen before. */
static const char *new_title(GHashTable *seen, const struct column *column)
{
	g_autofree char *line = g_strdelimit(g_strdup(column->title), "\n", ' ');
	char *title = terminal_safe(line);

	return g_hash_table_add(seen, title) ? title : NULL;
}

static void print_meaning(const struct canvas *canvas, const char *title, const char *meaning)
{
	print_margin(canvas, STYLE_DIM, title, LEGEND_MARGIN);
	print_beside(canvas, LEGEND_MARGIN, STYLE_DIM, meaning);
}

static void explain_columns(struct printer *printer, const char *rough)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GString) left_out = g_string_new(NULL);

	begin_block(printer, true);
	for (size_t i = 0; i < printer->shown->len; i++) {
		const struct column *column = printer->shown->pdata[i];
		const char *title = column->legend ? new_title(seen, column) : NULL;

		if (title)
			print_meaning(printer->canvas, title, column->legend);
	}
	if (rough)
		print_meaning(printer->canvas, "~", rough);
	for (size_t i = 0; i < printer->hidden->len; i++) {
		const char *title = new_title(seen, printer->hidden->pdata[i]);

		if (title)
			g_string_append_printf(
				left_out, "%s %s",
				left_out->len ? "," : "With more width, or in --csv:", title);
	}
	if (left_out->len)
		print_beside(printer->canvas, 0, STYLE_DIM, left_out->str);
}

static void print_legend(struct printer *printer, const struct doc *legend)
{
	if (!doc_is_brief(legend))
		explain_columns(printer, printer->any_rough ? legend->cell.text : NULL);
	g_ptr_array_set_size(printer->shown, 0);
	g_ptr_array_set_size(printer->hidden, 0);
	printer->any_rough = false;
}

static bool is_fact(const struct doc *part)
{
	return part->kind == DOC_VALUE && part->label.title;
}

static size_t fitting_margin(const struct doc *parent)
{
	size_t margin = 0;

	doc_for_each(part, parent) {
		g_autofree char *title = is_fact(part) ? terminal_safe(part->label.title) : NULL;

		if (title && *title)
			margin = MAX(margin, text_width(title) + LABEL_GAP);
	}
	return margin;
}

/* @margin is the one that was set further out, or 0. */
static void print_parts(struct printer *printer, const struct doc *parent, size_t margin)
{
	size_t own_margin;

	if (parent->kind == DOC_SECTION && parent->section.margin)
		margin = parent->section.margin;
	own_margin = margin ?: fitting_margin(parent);
	doc_for_each(part, parent) {
		switch (part->kind) {
		case DOC_TABLE:
			print_table(printer, part);
			break;
		case DOC_VALUE:
			if (!is_fact(part))
				break;
			begin_block(printer, false);
			print_fact(printer->canvas, part, own_margin);
			printer->among_facts = true;
			break;
		case DOC_NOTE:
			print_note(printer, part->cell.text, own_margin);
			break;
		case DOC_TITLE:
		case DOC_PARAGRAPH:
			begin_block(printer, part->kind == DOC_TITLE);
			print_beside(printer->canvas, 0, part->cell.style, part->cell.text);
			break;
		case DOC_BREAK:
			printer->owes_blank = true;
			break;
		case DOC_LEGEND:
			print_legend(printer, part);
			break;
		default:
			break;
		}
		print_parts(printer, part, margin);
	}
}

void text_draw(const struct doc *document, const struct canvas *canvas)
{
	g_autoptr(GPtrArray) shown = g_ptr_array_new();
	g_autoptr(GPtrArray) hidden = g_ptr_array_new();
	struct printer printer = { canvas, document->section.continues, .shown = shown,
				   .hidden = hidden };

	print_parts(&printer, document, 0);
}

static struct {
	size_t width, lines, cells;
} counted;

/* A command is left for the terminal to wrap. */
static void count_line(enum style style G_GNUC_UNUSED, const char *text)
{
	if (*text != '\n') {
		counted.cells += text_width(text);
		return;
	}
	counted.lines += 1 + (MAX(counted.cells, 1) - 1) / counted.width;
	counted.cells = 0;
}

size_t text_line_count(const struct doc *document, size_t width)
{
	counted = (typeof(counted)){ .width = width };
	text_draw(document, &(struct canvas){ count_line, .width = width });
	return counted.lines;
}

static void write_text(const struct doc *document)
{
	text_draw(document, &(struct canvas){ print_styled, .width = terminal_width() });
}

const struct writer text_writer = {
	.name = "text",
	.for_people = true,
	.write = write_text,
	.append = append_cell,
	.line = { SPELLING_TEXT, "", "\n", ' ', "=", .skips_null = true },
};

DEFINE_WRITER(text_writer);
