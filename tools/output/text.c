// SPDX-License-Identifier: GPL-2.0-or-later
/* Documents for a person at a terminal. */
#include <stdio.h>

#include "base/diag.h"
#include "output/text_table.h"
#include "output/writer.h"

#define NOTE_LABEL "Note: "
#define LABEL_GAP 2
#define LEGEND_MARGIN 15

struct printer {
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
		putchar('\n');
	printer->started = true;
	printer->owes_blank = printer->among_facts = false;
}

/* A title too long for the margin leads in to the command. */
static void print_command(const char *title, size_t margin, const char *command)
{
	if (text_width(title) < margin) {
		print_styled(*title ? STYLE_BOLD : STYLE_PLAIN, title);
		printf("%*s", (int)(margin - text_width(title)), "");
	} else {
		printf("%*s%s ", (int)margin, "", title);
	}
	print_styled(STYLE_BOLD, command);
	putchar('\n');
}

static void print_fact(const struct doc *fact, size_t margin)
{
	unsigned int flags = fact->label.flags;
	size_t width = flags & COLUMN_SHRINKS ? terminal_width() : 0;
	g_autofree char *title = terminal_safe(fact->label.title);
	g_autoptr(GString) text = g_string_new(NULL);
	g_autofree char *cut = NULL;

	append_cell(text, fact->cell);
	if (fact->label.unit && fact->cell.kind != CELL_NULL)
		terminal_safe_append(g_string_append_c(text, ' '), fact->label.unit);
	cut = text_cut(text->str, width > margin ? width - margin : SIZE_MAX);
	if (flags & COLUMN_COMMAND)
		print_command(title, margin, cut);
	else
		print_labelled(title, margin, flags & COLUMN_DIM ? STYLE_DIM : fact->cell.style,
			       cut);
}

static void print_note(struct printer *printer, const char *text, size_t margin)
{
	bool among_facts = printer->among_facts && !printer->owes_blank;

	begin_block(printer, false);
	if (among_facts)
		print_labelled("Note", margin, STYLE_WARM, text);
	else
		print_labelled("Note:", strlen(NOTE_LABEL), STYLE_WARM, text);
	printer->among_facts = among_facts;
}

static void print_table(struct printer *printer, const struct doc *table)
{
	const struct table_canvas canvas = { print_styled, terminal_width(), printer->continues,
					     printer->shown, printer->hidden };

	if (table->dropped || !doc_column_count(table))
		return;
	begin_block(printer, true);
	if (table->label.title)
		print_labelled("", 0, STYLE_BOLD, table->label.title);
	text_table_draw(table, &canvas);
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

static void print_legend_line(const char *title, const char *meaning)
{
	g_autofree char *margin = g_strdup_printf("%-*s", LEGEND_MARGIN, title);
	g_autofree char *safe = terminal_safe(meaning);

	print_styled(STYLE_DIM, margin);
	print_wrapped(STYLE_DIM, safe, LEGEND_MARGIN);
}

static void print_legend(struct printer *printer, const char *rough)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GString) left_out = g_string_new(NULL);

	begin_block(printer, true);
	for (size_t i = 0; i < printer->shown->len; i++) {
		const struct column *column = printer->shown->pdata[i];
		const char *title = column->legend ? new_title(seen, column) : NULL;

		if (title)
			print_legend_line(title, column->legend);
	}
	if (printer->any_rough && rough)
		print_legend_line("~", rough);
	for (size_t i = 0; i < printer->hidden->len; i++) {
		const char *title = new_title(seen, printer->hidden->pdata[i]);

		if (title)
			g_string_append_printf(
				left_out, "%s %s",
				left_out->len ? "," : "With more width, or in --csv:", title);
	}
	if (left_out->len)
		print_wrapped(STYLE_DIM, left_out->str, 0);
	g_ptr_array_set_size(printer->shown, 0);
	g_ptr_array_set_size(printer->hidden, 0);
	printer->any_rough = false;
}

static size_t fitting_margin(const struct doc *parent)
{
	size_t margin = 0;

	doc_for_each(part, parent) {
		g_autofree char *title =
			part->kind == DOC_VALUE ? terminal_safe(part->label.title) : NULL;

		if (title)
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
			begin_block(printer, false);
			print_fact(part, own_margin);
			printer->among_facts = true;
			break;
		case DOC_NOTE:
			print_note(printer, part->cell.text, own_margin);
			break;
		case DOC_TITLE:
		case DOC_PARAGRAPH:
			begin_block(printer, part->kind == DOC_TITLE);
			print_labelled("", 0, part->cell.style, part->cell.text);
			break;
		case DOC_BREAK:
			printer->owes_blank = true;
			break;
		case DOC_LEGEND:
			print_legend(printer, part->cell.text);
			break;
		default:
			break;
		}
		print_parts(printer, part, margin);
	}
}

static void write_text(const struct doc *document)
{
	g_autoptr(GPtrArray) shown = g_ptr_array_new();
	g_autoptr(GPtrArray) hidden = g_ptr_array_new();
	struct printer printer = { document->section.continues, .shown = shown, .hidden = hidden };

	print_parts(&printer, document, 0);
}

const struct writer text_writer = {
	.name = "text",
	.for_people = true,
	.write = write_text,
	.append = append_cell,
	.line = { SPELLING_TEXT, "", "\n", ' ', "=", .skips_null = true },
};

DEFINE_WRITER(text_writer);
