// SPDX-License-Identifier: GPL-2.0-or-later
/* An annotated function for a person: its hottest lines, then its code or its source. */
#include <inttypes.h>

#include "base/function_name.h"
#include "lib/util.h"
#include "views/annotate/document.h"

#define HOT_LINES 8
#define TAB_CELLS 4

/* Listings of up to this many rows are whole; others keep what is near a prominent row. */
#define SHORT_LISTING 60
#define PROMINENT 0.005
#define CONTEXT_ROWS 3

/* In cells. A narrower terminal has each source line above its instructions. */
#define SIDE_BY_SIDE_WIDTH 120
#define SIDE_BY_SIDE_TEXTS 80
#define SOURCE_BESIDE_CODE 56
#define SINGLE_TEXT 42
#define TEXT_PERCENT 55 /* of a wider terminal, figures leave at least this to the texts */
#define SOURCE_MAX 200

#define MARGIN_COLUMN (COLUMN_RIGHT | COLUMN_DIM)

/* A table whose rows start with figures. */
struct listing {
	const struct annotation *annotation;
	struct doc *table;
	uint32_t columns; /* of the figures */
	struct column last;
};

/* @texts is the width that the columns after the figures need. */
static struct listing start_listing(struct doc *doc, const struct annotation *annotation,
				    size_t width, size_t texts)
{
	size_t kept = MAX(texts, width * TEXT_PERCENT / 100);
	size_t room = width ? width - MIN(width, kept) : SIZE_MAX;

	return (struct listing){ annotation,
				 doc_table(doc, NULL),
				 annotation_choose_columns(annotation, room),
				 { "source", "Source",
				   .flags = COLUMN_SHRINKS | COLUMN_PLACE(1) } };
}

static struct doc *add_row(const struct listing *listing, enum row_role role,
			   const struct figures *figures)
{
	struct doc *row = doc_row(listing->table, role);

	annotation_put_figures(row, listing->annotation, figures, listing->columns);
	return row;
}

/* People read it in the margin, or above; the browser needs it whole. */
static void put_place(struct doc *row, const struct source_line *line)
{
	doc_value(row, "line", cell_text(source_line_text(line) ?: FIELD_NO_TEXT));
}

/* Frees @text. */
static void put_last(struct doc *row, const struct listing *listing, char *text)
{
	doc_put_column(row, &listing->last, cell_text(text));
	g_free(text);
}

/* Safe for a terminal, with blanks for its tabs; for g_free(). */
static char *source_text(const struct source_file *file, uint32_t number, bool indented,
			 size_t width)
{
	const char *line = (file ? source_file_line(file, number) : NULL) ?: "";
	g_autoptr(GString) spaced = g_string_new(NULL);

	for (line += indented ? 0 : strspn(line, " \t"); *line && spaced->len < 4 * width; line++) {
		if (*line != '\t')
			g_string_append_c(spaced, *line);
		else
			g_string_append_printf(
				spaced, "%*s",
				indented ? TAB_CELLS - (int)spaced->len % TAB_CELLS : 1, "");
	}
	return text_cut_safely(spaced->str, width);
}

/* The function's own file goes without saying. */
static char *line_label(const struct annotation *annotation, const struct source_line *line)
{
	if (!line->path)
		return g_strdup("?");
	return line->path == annotation->start.path ? g_strdup_printf("%u", line->number) :
						      g_strdup(source_line_text(line));
}

static void put_inlining(struct doc *row, const struct annotated_line *line)
{
	g_autofree char *name = function_short_name(line->origin.inlined);

	doc_put_words(row, "inlined", "Inlined from", COLUMN_SHRINKS | COLUMN_SPARE(1), cell_null(),
		      "%s, at %s%s", name, source_line_text(&line->origin.outer) ?: "?",
		      line->inlined_elsewhere ? " etc." : "");
}

static int compare_prominence(const void *first, const void *second, void *annotation)
{
	const struct annotated_line *a = first, *b = second;

	return ZIBS_COMPARE(figures_prominence(annotation, b->figures),
			    figures_prominence(annotation, a->figures));
}

void annotation_add_hot_lines(struct doc *doc, const struct annotation *annotation, size_t width)
{
	struct listing listing = start_listing(doc, annotation, width, SINGLE_TEXT - 10);
	g_autoptr(GArray) sorted = g_array_copy(annotation->lines);
	const struct annotated_line *lines;

	g_array_sort_with_data(sorted, compare_prominence, (void *)annotation);
	lines = (const void *)sorted->data;
	for (size_t at = 0; at < MIN(HOT_LINES, sorted->len) && lines[at].figures; at++) {
		const struct origin *origin = &lines[at].origin;
		struct doc *row = add_row(&listing, ROW_DATA, lines[at].figures);

		doc_put(row, "line", "Line", COLUMN_SHRINKS,
			cell_text(source_line_text(&origin->line)));
		if (origin->inlined)
			put_inlining(row, &lines[at]);
		put_last(row, &listing,
			 source_text(origin->file, origin->line.number, false, SOURCE_MAX));
	}
}

/* A row for all that is folded away, so that the shares still add up. */
struct fold {
	struct figures figures;
	size_t count;
};

static void fold_in(struct fold *fold, const struct figures *figures)
{
	figures_add(&fold->figures, figures);
	fold->count++;
}

static void end_fold(const struct listing *listing, struct fold *fold, const char *what)
{
	if (!fold->count)
		return;
	put_last(
		add_row(listing, ROW_CONTEXT, &fold->figures), listing,
		g_strdup_printf("(%zu more %s%s)", fold->count, what, fold->count == 1 ? "" : "s"));
	*fold = (struct fold){};
}

static bool *instructions_shown(const struct annotation *annotation, bool whole)
{
	const struct annotated_instruction *all = (const void *)annotation->instructions->data;
	size_t count = annotation->instructions->len;
	bool *shown = g_new0(bool, count);

	for (size_t at = 0; at < count; at++) {
		if (!whole && count > SHORT_LISTING &&
		    figures_prominence(annotation, all[at].figures) < PROMINENT)
			continue;
		for (size_t near = at - MIN(at, CONTEXT_ROWS);
		     near <= at + CONTEXT_ROWS && near < count; near++)
			shown[near] = true;
	}
	return shown;
}

enum source_place {
	SOURCE_NONE,
	SOURCE_BESIDE,
	SOURCE_ABOVE
};

static enum source_place place_source(const struct annotation *annotation, size_t width)
{
	if (!annotation->lines->len)
		return SOURCE_NONE;
	return width && width < SIDE_BY_SIDE_WIDTH ? SOURCE_ABOVE : SOURCE_BESIDE;
}

static void add_instruction(const struct listing *listing,
			    const struct annotated_instruction *instruction,
			    enum source_place place, bool new_line)
{
	const struct origin *origin = &instruction->origin;
	g_autofree char *label = line_label(listing->annotation, &origin->line);
	g_autofree char *text =
		source_text(origin->file, origin->line.number, false,
			    place == SOURCE_BESIDE ? SOURCE_BESIDE_CODE : SOURCE_MAX);
	struct doc *row;

	if (place == SOURCE_ABOVE && new_line) {
		row = add_row(listing, ROW_CONTEXT, NULL);
		put_place(row, &origin->line);
		put_last(row, listing, g_strchomp(g_strdup_printf("%s: %s", label, text)));
	}
	row = add_row(listing, ROW_DATA, instruction->figures);
	put_place(row, &origin->line);
	doc_value(row, "offset", cell_address(instruction->offset));
	if (place == SOURCE_BESIDE) {
		doc_put(row, "line", "Line", MARGIN_COLUMN, cell_text(new_line ? label : ""));
		doc_put(row, "source", "Source", COLUMN_SHRINKS, cell_text(new_line ? text : ""));
	}
	doc_put_words(row, "address", *listing->annotation->no_code.cause ? "Offset" : "Address",
		      MARGIN_COLUMN, cell_null(), "%s%" PRIx64, instruction->jumped_to ? ">" : "",
		      instruction->address);
	put_last(row, listing,
		 g_strconcat(place == SOURCE_ABOVE ? "  " : "", instruction->text,
			     instruction->data ? "  # " : NULL, instruction->data, NULL));
}

static void add_code(struct doc *doc, const struct annotation *annotation,
		     const struct annotation_style *style)
{
	enum source_place place = place_source(annotation, style->width);
	struct listing listing =
		start_listing(doc, annotation, style->width,
			      place == SOURCE_BESIDE ? SIDE_BY_SIDE_TEXTS : SINGLE_TEXT);
	const struct annotated_instruction *all = (const void *)annotation->instructions->data;
	g_autofree bool *shown = instructions_shown(annotation, style->whole);
	struct fold fold = {};

	listing.last.name = "instruction";
	listing.last.title = "Instruction";
	for (size_t at = 0; at < annotation->instructions->len; at++) {
		if (!shown[at]) {
			fold_in(&fold, all[at].figures);
			continue;
		}
		end_fold(&listing, &fold, "instruction");
		add_instruction(
			&listing, &all[at], place,
			!at || !shown[at - 1] ||
				!source_line_equal(&all[at].origin.line, &all[at - 1].origin.line));
	}
	end_fold(&listing, &fold, "instruction");
}

/* The lines of one file that have code, and how far its listing has come. */
struct file_cursor {
	const struct annotated_line *next, *end;
	uint32_t number; /* of the last line listed, or 0 */
	struct fold fold;
};

static void add_source_line(const struct listing *listing, struct file_cursor *cursor,
			    const struct source_file *file, uint32_t number)
{
	struct doc *row;
	bool has_code;

	for (; cursor->next < cursor->end && cursor->next->origin.line.number < number;
	     cursor->next++)
		figures_add(&cursor->fold.figures, cursor->next->figures);
	if (cursor->number || cursor->fold.figures.tallies[0].plain ||
	    cursor->fold.figures.tallies[listing->annotation->event->plan.time].plain)
		cursor->fold.count = number - cursor->number - 1;
	end_fold(listing, &cursor->fold, "line");
	has_code = cursor->next < cursor->end && cursor->next->origin.line.number == number;
	row = add_row(listing, ROW_DATA, has_code ? cursor->next->figures : NULL);
	put_place(row, has_code ? &cursor->next++->origin.line : &(struct source_line){});
	doc_put(row, "line", "Line", MARGIN_COLUMN, cell_number(number));
	put_last(row, listing, source_text(file, number, true, SOURCE_MAX));
	cursor->number = number;
}

static void add_file(const struct listing *listing, const struct annotated_line *first,
		     const struct annotated_line *end, double least)
{
	const struct source_file *file = first->origin.file;
	struct file_cursor cursor = { .next = first, .end = end };
	uint32_t reach = file->found ? CONTEXT_ROWS : 0;

	put_last(add_row(listing, ROW_CONTEXT, NULL), listing,
		 g_strdup_printf("--- %s", file->found ?: file->path));
	for (const struct annotated_line *line = first; line < end; line++) {
		uint64_t middle = line->origin.line.number;

		if (figures_prominence(listing->annotation, line->figures) < least)
			continue;
		for (uint64_t number = MAX(cursor.number + 1ULL, middle - MIN(middle, reach));
		     number <= middle + reach &&
		     (number <= middle || source_file_line(file, number));
		     number++)
			add_source_line(listing, &cursor, file, number);
	}
	for (; cursor.next < end; cursor.next++)
		fold_in(&cursor.fold, cursor.next->figures);
	end_fold(listing, &cursor.fold, "line");
}

static bool any_as_prominent(const struct annotation *annotation, const struct annotated_line *line,
			     const struct annotated_line *end, double least)
{
	while (line < end && figures_prominence(annotation, line->figures) < least)
		line++;
	return line < end;
}

static void add_source(struct doc *doc, const struct annotation *annotation,
		       const struct annotation_style *style)
{
	struct listing listing = start_listing(doc, annotation, style->width, SINGLE_TEXT);
	const struct annotated_line *first = (const void *)annotation->lines->data;
	const struct annotated_line *last = first + annotation->lines->len, *end;
	bool is_short = annotation->lines->len <= SHORT_LISTING;
	struct fold others = {};

	for (; first < last; first = end) {
		bool own = first->origin.line.path == annotation->start.path;
		double least = style->whole || (own && is_short) ? 0 : PROMINENT;

		for (end = first; end < last && end->origin.file == first->origin.file;)
			end++;
		if (any_as_prominent(annotation, first, end, least))
			add_file(&listing, first, end, least);
		else
			while (first < end)
				fold_in(&others, first++->figures);
	}
	end_fold(&listing, &others, "inlined line");
	for (size_t at = 0; at < annotation->instructions->len; at++) {
		const struct annotated_instruction *each =
			&g_array_index(annotation->instructions, typeof(*each), at);

		if (!each->origin.line.path && each->figures)
			fold_in(&others, each->figures);
	}
	end_fold(&listing, &others, "lineless instruction");
}

void annotation_add_listing(struct doc *doc, const struct annotation *annotation,
			    const struct annotation_style *style)
{
	if (style->source && annotation->lines->len)
		add_source(doc, annotation, style);
	else
		add_code(doc, annotation, style);
}
