// SPDX-License-Identifier: GPL-2.0-or-later
/* A section for each function. Programs get all its lines and instructions, and people a listing.
 */
#include "views/annotate/document.h"
#include "views/report/document.h"

#define SAMPLES_AND_SHARE 3U /* the bits of the two columns that every event has */

static void put_origin(struct doc *row, const struct origin *origin)
{
	const struct source_line *line = &origin->line;

	doc_value(row, "line", cell_text(source_line_text(line)));
	doc_value(row, "path", cell_text(line->path));
	doc_value(row, "line_number", line->path ? cell_number(line->number) : cell_null());
	doc_value(row, "source",
		  cell_text(line->path ? source_file_line(origin->file, line->number) : NULL));
	doc_value(row, "inlined", cell_text(origin->inlined));
	doc_value(row, "inlined_at",
		  cell_text(origin->inlined ? source_line_text(&origin->outer) : NULL));
}

static void put_function(struct doc *row, const struct annotation *annotation)
{
	doc_value(row, "symbol", cell_text(annotation->symbol));
	doc_value(row, "dso", cell_text(annotation->dso));
}

static void put_line(struct doc *row, const struct annotation *annotation,
		     const struct annotated_line *line)
{
	if (doc_is_flat(row))
		put_function(row, annotation);
	put_origin(row, &line->origin);
	annotation_put_figures(row, annotation, line->figures, 0);
}

static void put_instruction(struct doc *row, const struct annotation *annotation,
			    const struct annotated_instruction *instruction)
{
	if (doc_is_flat(row))
		put_function(row, annotation);
	doc_value(row, "offset", cell_address(instruction->offset));
	doc_value(row, "address",
		  instruction->text ? cell_address(instruction->address) : cell_null());
	doc_value(row, "instruction", cell_text(instruction->text));
	doc_value(row, "data", cell_text(instruction->data));
	put_origin(row, &instruction->origin);
	annotation_put_figures(row, annotation, instruction->figures, 0);
}

static void add_lines(struct doc *table, const void *arg)
{
	const struct annotation *annotation = arg;
	const struct annotated_line *all = (const void *)annotation->lines->data;

	for (size_t at = 0; at < annotation->lines->len; at++)
		put_line(doc_row(table, ROW_DATA), annotation, &all[at]);
}

static void add_instructions(struct doc *table, const void *arg)
{
	const struct annotation *annotation = arg;
	const struct annotated_instruction *all = (const void *)annotation->instructions->data;

	for (size_t at = 0; at < annotation->instructions->len; at++)
		put_instruction(doc_row(table, ROW_DATA), annotation, &all[at]);
}

static void add_data(struct doc *section, const struct annotation *annotation)
{
	struct doc *table;

	doc_value(section, "binary", cell_text(annotation->binary->name));
	annotation_put_figures(section, annotation, &annotation->total, 0);
	table = doc_table(section, "files");
	for (size_t at = 0; at < annotation->files->len; at++) {
		const struct source_file *file = annotation->files->pdata[at];
		struct doc *row = doc_row(table, ROW_DATA);

		doc_value(row, "path", cell_text(file->path));
		doc_value(row, "read_from", cell_text(file->found));
		doc_value(row, "newer", file->found ? cell_flag(file->newer) : cell_null());
	}
	table = doc_table(section, "lines");
	put_line(doc_row(table, ROW_TEMPLATE), annotation, &(struct annotated_line){});
	doc_stream(table, add_lines, annotation, sizeof(*annotation));
	table = doc_table(section, "instructions");
	put_instruction(doc_row(table, ROW_TEMPLATE), annotation,
			&(struct annotated_instruction){});
	doc_stream(table, add_instructions, annotation, sizeof(*annotation));
}

void annotations_document(struct doc *doc, const GPtrArray *annotations,
			  const struct annotation_style *style)
{
	const struct annotation *first = annotations->pdata[0];
	uint32_t columns = 0;
	struct doc *list;

	doc_set_main_table(doc, style->source ? "lines" : "instructions");
	doc_value(doc, "event", cell_text(first->event->event->name));
	list = doc_list(doc, "functions");
	for (size_t at = 0; at < annotations->len; at++) {
		const struct annotation *annotation = annotations->pdata[at];
		struct doc *section = doc_section(list, NULL);

		annotation_add_title(section, annotation);
		annotation_add_notes(section, annotation);
		put_function(section, annotation);
		if (doc_is_for_people(doc)) {
			annotation_add_hot_lines(section, annotation, style->width);
			annotation_add_listing(section, annotation, style);
		} else {
			add_data(section, annotation);
		}
		columns |= annotation_choose_columns(annotation, SIZE_MAX);
	}
	doc_legend(doc, ROUGH_WORDS);
	if (style->width && columns & ~SAMPLES_AND_SHARE)
		doc_paragraph(doc, STYLE_DIM, "Columns that do not fit the terminal are in --csv.");
	if (!style->whole)
		doc_paragraph(
			doc, STYLE_DIM,
			"--full lists every instruction; --source lists source lines in their place.");
}
