// SPDX-License-Identifier: GPL-2.0-or-later
/* An annotated function for a person: its hottest lines, then its code or its source. */
#include <inttypes.h>
#include <stdio.h>

#include "base/function_name.h"
#include "lib/util.h"
#include "output/notes.h"
#include "views/annotate/columns.h"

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
#define SOURCE_MAX 200

static size_t room_beside(size_t width, size_t texts)
{
	return width ? width - MIN(width, texts) : SIZE_MAX;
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

static char *inlining_label(const struct annotated_line *line)
{
	g_autofree char *name = NULL;

	if (!line->origin.inlined)
		return g_strdup("");
	name = function_short_name(line->origin.inlined);
	return g_strdup_printf("%s, at %s%s", name, source_line_text(&line->origin.outer) ?: "?",
			       line->inlined_elsewhere ? " etc." : "");
}

static int compare_prominence(const void *first, const void *second, void *annotation)
{
	const struct annotated_line *a = first, *b = second;

	return ZIBS_COMPARE(figures_prominence(annotation, b->figures),
			    figures_prominence(annotation, a->figures));
}

/* The @limit lines with the most ops, latency or mispredictions, from the top down. */
static struct table *annotation_hot_table(const struct annotation *annotation, size_t limit,
					  size_t width)
{
	struct table_builder builder =
		builder_start(annotation, room_beside(width, SINGLE_TEXT - 10));
	g_autoptr(GArray) sorted = g_array_copy(annotation->lines);
	const struct annotated_line *lines;
	bool inlined = false;
	size_t count = 0;

	g_array_sort_with_data(sorted, compare_prominence, (void *)annotation);
	lines = (const void *)sorted->data;
	for (; count < MIN(limit, sorted->len) && lines[count].figures; count++)
		inlined |= !!lines[count].origin.inlined;
	table_add_column(builder.table, "line", "Line", COLUMN_SHRINKS);
	if (inlined)
		table_add_column(builder.table, "inlined", "Inlined from",
				 COLUMN_SHRINKS | COLUMN_SPARE(1));
	table_add_column(builder.table, "source", "Source", COLUMN_SHRINKS);
	for (size_t at = 0; at < count; at++) {
		const struct origin *origin = &lines[at].origin;

		builder_add_figures(&builder, lines[at].figures);
		table_add(builder.table, cell_text(source_line_text(&origin->line)));
		if (inlined)
			table_take_text(builder.table, inlining_label(&lines[at]));
		table_take_text(builder.table,
				source_text(origin->file, origin->line.number, false, SOURCE_MAX));
	}
	return builder.table;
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

/* The row has @texts cells after its figures. */
static void end_fold(const struct table_builder *builder, struct fold *fold, size_t texts,
		     const char *what)
{
	if (!fold->count)
		return;
	builder_add_figures(builder, &fold->figures);
	while (--texts)
		table_add(builder->table, cell_text(""));
	table_take_text(builder->table, g_strdup_printf("(%zu more %s%s)", fold->count, what,
							fold->count == 1 ? "" : "s"));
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

static void add_instruction(const struct table_builder *builder,
			    const struct annotated_instruction *instruction,
			    enum source_place place, bool new_line)
{
	const struct origin *origin = &instruction->origin;
	g_autofree char *label = line_label(builder->annotation, &origin->line);
	g_autofree char *text =
		source_text(origin->file, origin->line.number, false,
			    place == SOURCE_BESIDE ? SOURCE_BESIDE_CODE : SOURCE_MAX);

	if (place == SOURCE_ABOVE && new_line) {
		builder_add_figures(builder, NULL);
		table_add(builder->table, cell_text(""));
		table_take_text(builder->table, g_strchomp(g_strdup_printf("%s: %s", label, text)));
	}
	builder_add_figures(builder, instruction->figures);
	if (place == SOURCE_BESIDE) {
		table_add(builder->table, cell_text(new_line ? label : ""));
		table_add(builder->table, cell_text(new_line ? text : ""));
	}
	table_take_text(builder->table,
			g_strdup_printf("%s%" PRIx64, instruction->jumped_to ? ">" : "",
					instruction->address));
	table_take_text(builder->table,
			g_strconcat(place == SOURCE_ABOVE ? "  " : "", instruction->text,
				    instruction->data ? "  # " : NULL, instruction->data, NULL));
}

static struct table *code_table(const struct annotation *annotation,
				const struct annotation_style *style)
{
	enum source_place place = place_source(annotation, style->width);
	bool beside = place == SOURCE_BESIDE;
	struct table_builder builder = builder_start(
		annotation, room_beside(style->width, beside ? SIDE_BY_SIDE_TEXTS : SINGLE_TEXT));
	const struct annotated_instruction *all = (const void *)annotation->instructions->data;
	g_autofree bool *shown = instructions_shown(annotation, style->whole);
	size_t texts = beside ? 4 : 2;
	struct fold fold = {};

	if (beside) {
		table_add_column(builder.table, "line", "Line", COLUMN_RIGHT | COLUMN_DIM);
		table_add_column(builder.table, "source", "Source", COLUMN_SHRINKS);
	}
	table_add_column(builder.table, "address",
			 *annotation->no_code.cause ? "Offset" : "Address",
			 COLUMN_RIGHT | COLUMN_DIM);
	table_add_column(builder.table, "instruction", "Instruction", COLUMN_SHRINKS);
	for (size_t at = 0; at < annotation->instructions->len; at++) {
		if (!shown[at]) {
			fold_in(&fold, all[at].figures);
			continue;
		}
		end_fold(&builder, &fold, texts, "instruction");
		add_instruction(
			&builder, &all[at], place,
			!at || !shown[at - 1] ||
				!source_line_equal(&all[at].origin.line, &all[at - 1].origin.line));
	}
	end_fold(&builder, &fold, texts, "instruction");
	return builder.table;
}

/* The lines of one file that have code, and how far its listing has come. */
struct file_listing {
	const struct annotated_line *next, *end;
	uint32_t number; /* of the last line listed, or 0 */
	struct fold fold;
};

static void add_source_line(const struct table_builder *builder, struct file_listing *file_listing,
			    const struct source_file *file, uint32_t number)
{
	bool has_code;

	for (; file_listing->next < file_listing->end &&
	       file_listing->next->origin.line.number < number;
	     file_listing->next++)
		figures_add(&file_listing->fold.figures, file_listing->next->figures);
	if (file_listing->number || file_listing->fold.figures.tallies[0].plain)
		file_listing->fold.count = number - file_listing->number - 1;
	end_fold(builder, &file_listing->fold, 2, "line");
	has_code = file_listing->next < file_listing->end &&
		   file_listing->next->origin.line.number == number;
	builder_add_figures(builder, has_code ? file_listing->next++->figures : NULL);
	table_take_text(builder->table, g_strdup_printf("%u", number));
	table_take_text(builder->table, source_text(file, number, true, SOURCE_MAX));
	file_listing->number = number;
}

static void add_file(const struct table_builder *builder, const struct annotated_line *first,
		     const struct annotated_line *end, double least)
{
	const struct source_file *file = first->origin.file;
	struct file_listing file_listing = { .next = first, .end = end };
	uint32_t reach = file->found ? CONTEXT_ROWS : 0;

	builder_add_figures(builder, NULL);
	table_add(builder->table, cell_text(""));
	table_take_text(builder->table, g_strdup_printf("--- %s", file->found ?: file->path));
	for (const struct annotated_line *line = first; line < end; line++) {
		uint64_t middle = line->origin.line.number;

		if (figures_prominence(builder->annotation, line->figures) < least)
			continue;
		for (uint64_t number = MAX(file_listing.number + 1ULL, middle - MIN(middle, reach));
		     number <= middle + reach &&
		     (number <= middle || source_file_line(file, number));
		     number++)
			add_source_line(builder, &file_listing, file, number);
	}
	for (; file_listing.next < end; file_listing.next++)
		fold_in(&file_listing.fold, file_listing.next->figures);
	end_fold(builder, &file_listing.fold, 2, "line");
}

static bool any_as_prominent(const struct annotation *annotation, const struct annotated_line *line,
			     const struct annotated_line *end, double least)
{
	while (line < end && figures_prominence(annotation, line->figures) < least)
		line++;
	return line < end;
}

static struct table *source_table(const struct annotation *annotation,
				  const struct annotation_style *style)
{
	struct table_builder builder =
		builder_start(annotation, room_beside(style->width, SINGLE_TEXT));
	const struct annotated_line *first = (const void *)annotation->lines->data;
	const struct annotated_line *last = first + annotation->lines->len, *end;
	bool is_short = annotation->lines->len <= SHORT_LISTING;
	struct fold others = {};

	table_add_column(builder.table, "line", "Line", COLUMN_RIGHT | COLUMN_DIM);
	table_add_column(builder.table, "source", "Source", COLUMN_SHRINKS);
	for (; first < last; first = end) {
		bool own = first->origin.line.path == annotation->start.path;
		double least = style->whole || (own && is_short) ? 0 : PROMINENT;

		for (end = first; end < last && end->origin.file == first->origin.file;)
			end++;
		if (any_as_prominent(annotation, first, end, least))
			add_file(&builder, first, end, least);
		else
			while (first < end)
				fold_in(&others, first++->figures);
	}
	end_fold(&builder, &others, 2, "inlined line");
	for (size_t at = 0; at < annotation->instructions->len; at++) {
		const struct annotated_instruction *each =
			&g_array_index(annotation->instructions, typeof(*each), at);

		if (!each->origin.line.path && each->figures)
			fold_in(&others, each->figures);
	}
	end_fold(&builder, &others, 2, "lineless instruction");
	return builder.table;
}

struct table *annotation_table(const struct annotation *annotation,
			       const struct annotation_style *style)
{
	return style->source && annotation->lines->len ? source_table(annotation, style) :
							 code_table(annotation, style);
}

static void print_annotation(const struct annotation *annotation,
			     const struct annotation_style *style)
{
	g_autofree char *title = annotation_title(annotation);
	g_auto(GStrv) notes = annotation_notes(annotation);
	g_autoptr(Table) hot = annotation_hot_table(annotation, HOT_LINES, style->width);
	g_autoptr(Table) listing = annotation_table(annotation, style);

	print_labelled("", 0, STYLE_BOLD, title);
	notes_print(notes);
	putchar('\n');
	if (table_rows(hot)) {
		table_print_text(hot, style->width);
		putchar('\n');
	}
	table_print_text(listing, style->width);
	putchar('\n');
}

void annotations_print_text(const GPtrArray *annotations, char **notes,
			    const struct annotation_style *style)
{
	notes_print(notes);
	if (*notes)
		putchar('\n');
	for (size_t at = 0; at < annotations->len; at++)
		print_annotation(annotations->pdata[at], style);
	builder_print_legend(annotations);
	if (!style->whole)
		print_wrapped(
			STYLE_DIM,
			"--full lists every instruction; --source lists source lines in their place.",
			0);
}
