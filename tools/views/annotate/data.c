// SPDX-License-Identifier: GPL-2.0-or-later
/* Annotated functions for programs: every instruction and line, with the report's columns. */
#include "base/diag.h"
#include "output/named_row.h"
#include "output/notes.h"
#include "output/stream.h"
#include "views/annotate/print.h"

static void put_figures(struct named_row *record, const struct annotation *annotation,
			const struct figures *figures)
{
	const struct tally_plan *plan = &annotation->event->plan;
	struct cell percent;

	for (size_t at = 0; at < plan->metric_count; at++) {
		const char *name = plan->metrics[at].metric->name;

		named_row_put(record, name, annotation_figure(annotation, figures, name, false));
	}
	named_row_put(record, "local_share", annotation_figure(annotation, figures, "share", true));
	named_row_put(record, "local_latency_share",
		      annotation_figure(annotation, figures, "latency_share", true));
	named_row_put(record, "level", cell_text(annotation_level(annotation, figures, &percent)));
	named_row_put(record, "level_rate", percent);
}

static void put_origin(struct named_row *record, const struct origin *origin)
{
	const struct source_line *line = &origin->line;

	named_row_put(record, "line", cell_text(source_line_text(line)));
	named_row_put(record, "path", cell_text(line->path));
	named_row_put(record, "line_number", line->path ? cell_number(line->number) : cell_null());
	named_row_put(record, "source",
		      cell_text(line->path ? source_file_line(origin->file, line->number) : NULL));
	named_row_put(record, "inlined", cell_text(origin->inlined));
	named_row_put(record, "inlined_at",
		      cell_text(origin->inlined ? source_line_text(&origin->outer) : NULL));
}

static void put_function(struct named_row *record, const struct annotation *annotation)
{
	named_row_put(record, "symbol", cell_text(annotation->symbol));
	named_row_put(record, "dso", cell_text(annotation->dso));
}

static size_t row_count(const struct annotation *annotation, bool source)
{
	return source ? annotation->lines->len : annotation->instructions->len;
}

/* Past the last, it is a row of nulls that gives the names. */
static void put_row(struct named_row *record, const struct annotation *annotation, bool source,
		    size_t at)
{
	struct annotated_instruction row = {};

	if (at < row_count(annotation, source) && source) {
		row.origin = g_array_index(annotation->lines, struct annotated_line, at).origin;
		row.figures = g_array_index(annotation->lines, struct annotated_line, at).figures;
	} else if (at < row_count(annotation, source)) {
		row = g_array_index(annotation->instructions, struct annotated_instruction, at);
	}
	if (!source) {
		named_row_put(record, "offset", cell_address(row.offset));
		named_row_put(record, "address",
			      row.text ? cell_address(row.address) : cell_null());
		named_row_put(record, "instruction", cell_text(row.text));
		named_row_put(record, "data", cell_text(row.data));
	}
	put_origin(record, &row.origin);
	put_figures(record, annotation, row.figures);
}

void annotations_print_csv(const GPtrArray *annotations, char **notes, bool source)
{
	struct named_row header = {}, record;
	struct stream *stream;

	notes_to_stderr(notes);
	put_function(&header, annotations->pdata[0]);
	put_row(&header, annotations->pdata[0], source, SIZE_MAX);
	stream = stream_new(FORMAT_CSV, header.names, header.count);
	for (size_t index = 0; index < annotations->len; index++) {
		const struct annotation *annotation = annotations->pdata[index];
		g_auto(GStrv) own_notes = annotation_notes(annotation);

		notes_to_stderr(own_notes);
		for (size_t at = 0; at < row_count(annotation, source); at++) {
			record.count = 0;
			put_function(&record, annotation);
			put_row(&record, annotation, source, at);
			stream_row(stream, record.cells);
		}
	}
	stream_end(stream);
}

static struct json_object *rows_to_json(const struct annotation *annotation, bool source)
{
	struct json_object *rows = json_object_new_array();

	for (size_t at = 0; at < row_count(annotation, source); at++) {
		struct named_row record = {};

		put_row(&record, annotation, source, at);
		json_object_array_add(rows, named_row_to_json(&record));
	}
	return rows;
}

static struct json_object *files_to_json(const GPtrArray *files)
{
	struct json_object *array = json_object_new_array();

	for (size_t at = 0; at < files->len; at++) {
		const struct source_file *file = files->pdata[at];
		struct named_row record = {};

		named_row_put(&record, "path", cell_text(file->path));
		named_row_put(&record, "read_from", cell_text(file->found));
		named_row_put(&record, "newer", file->found ? cell_flag(file->newer) : cell_null());
		json_object_array_add(array, named_row_to_json(&record));
	}
	return array;
}

struct walk {
	const GPtrArray *annotations;
	size_t next;
};

static struct json_object *next_function(void *arg)
{
	struct walk *walk = arg;
	const struct annotation *annotation;
	g_auto(GStrv) notes = NULL;
	struct json_object *object;
	struct named_row record = {};

	if (walk->next == walk->annotations->len)
		return NULL;
	annotation = walk->annotations->pdata[walk->next++];
	notes = annotation_notes(annotation);
	put_function(&record, annotation);
	named_row_put(&record, "binary", cell_text(annotation->binary->name));
	put_figures(&record, annotation, &annotation->total);
	object = named_row_to_json(&record);
	json_object_object_add(object, "notes", notes_to_json(notes));
	json_object_object_add(object, "files", files_to_json(annotation->files));
	json_object_object_add(object, "lines", rows_to_json(annotation, true));
	json_object_object_add(object, "instructions", rows_to_json(annotation, false));
	return object;
}

void annotations_print_json(const GPtrArray *annotations, char **notes)
{
	const struct annotation *first = annotations->pdata[0];
	struct json_object *document = json_object_new_object();

	json_put(document, "event", cell_text(first->event->event->name));
	json_object_object_add(document, "notes", notes_to_json(notes));
	json_print_with_array(document, "functions", next_function,
			      &(struct walk){ annotations, 0 });
}
