// SPDX-License-Identifier: GPL-2.0-or-later
/* Annotated functions for programs: every instruction and line, with the report's columns. */
#include "diag.h"
#include "render/annotation.h"
#include "render/stream.h"

#define COLUMN_MAX (METRIC_MAX + 20)

struct record {
	const char *names[COLUMN_MAX];
	struct cell cells[COLUMN_MAX];
	size_t count;
};

static void put(struct record *record, const char *name, struct cell cell)
{
	record->names[record->count] = name;
	record->cells[record->count++] = cell;
}

static void put_figures(struct record *record, const struct annotation *annotation,
			const struct figures *figures)
{
	const struct tally_plan *plan = &annotation->event->plan;
	struct cell percent;

	for (size_t at = 0; at < plan->metric_count; at++) {
		const char *name = plan->metrics[at].metric->name;

		put(record, name, annotation_figure(annotation, figures, name, false));
	}
	put(record, "local_share", annotation_figure(annotation, figures, "share", true));
	put(record, "local_latency_share",
	    annotation_figure(annotation, figures, "latency_share", true));
	put(record, "level", cell_text(annotation_level(annotation, figures, &percent)));
	put(record, "level_rate", percent);
}

static void put_origin(struct record *record, const struct origin *origin)
{
	const struct source_line *line = &origin->line;

	put(record, "line", cell_text(source_line_text(line)));
	put(record, "path", cell_text(line->path));
	put(record, "line_number", line->path ? cell_number(line->number) : cell_null());
	put(record, "source",
	    cell_text(line->path ? source_file_line(origin->file, line->number) : NULL));
	put(record, "inlined", cell_text(origin->inlined));
	put(record, "inlined_at",
	    cell_text(origin->inlined ? source_line_text(&origin->outer) : NULL));
}

static void put_function(struct record *record, const struct annotation *annotation)
{
	put(record, "symbol", cell_text(annotation->symbol));
	put(record, "dso", cell_text(annotation->dso));
}

static size_t row_count(const struct annotation *annotation, bool source)
{
	return source ? annotation->lines->len : annotation->instructions->len;
}

/* Past the last, it is a row of nulls that gives the names. */
static void put_row(struct record *record, const struct annotation *annotation, bool source,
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
		put(record, "offset", cell_address(row.offset));
		put(record, "address", row.text ? cell_address(row.address) : cell_null());
		put(record, "instruction", cell_text(row.text));
		put(record, "data", cell_text(row.data));
	}
	put_origin(record, &row.origin);
	put_figures(record, annotation, row.figures);
}

static void note_all(char **notes)
{
	for (char **text = notes; *text; text++)
		note("%s", *text);
}

void annotations_print_csv(const GPtrArray *annotations, char **notes, bool source)
{
	struct record header = {}, record;
	struct stream *stream;

	note_all(notes);
	put_function(&header, annotations->pdata[0]);
	put_row(&header, annotations->pdata[0], source, SIZE_MAX);
	stream = stream_new(FORMAT_CSV, header.names, header.count);
	for (size_t index = 0; index < annotations->len; index++) {
		const struct annotation *annotation = annotations->pdata[index];
		g_auto(GStrv) own_notes = annotation_notes(annotation);

		note_all(own_notes);
		for (size_t at = 0; at < row_count(annotation, source); at++) {
			record.count = 0;
			put_function(&record, annotation);
			put_row(&record, annotation, source, at);
			stream_row(stream, record.cells);
		}
	}
	stream_end(stream);
}

static struct json_object *record_to_json(const struct record *record)
{
	struct json_object *object = json_object_new_object();

	for (size_t at = 0; at < record->count; at++)
		json_put(object, record->names[at], record->cells[at]);
	return object;
}

static struct json_object *rows_to_json(const struct annotation *annotation, bool source)
{
	struct json_object *rows = json_object_new_array();

	for (size_t at = 0; at < row_count(annotation, source); at++) {
		struct record record = {};

		put_row(&record, annotation, source, at);
		json_object_array_add(rows, record_to_json(&record));
	}
	return rows;
}

static struct json_object *files_to_json(const GPtrArray *files)
{
	struct json_object *array = json_object_new_array();

	for (size_t at = 0; at < files->len; at++) {
		const struct source_file *file = files->pdata[at];
		struct record record = {};

		put(&record, "path", cell_text(file->path));
		put(&record, "read_from", cell_text(file->found));
		put(&record, "newer", file->found ? cell_flag(file->newer) : cell_null());
		json_object_array_add(array, record_to_json(&record));
	}
	return array;
}

static struct json_object *notes_to_json(char **notes)
{
	struct json_object *array = json_object_new_array();

	for (char **text = notes; *text; text++)
		json_object_array_add(array, cell_to_json(cell_text(*text)));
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
	struct record record = {};

	if (walk->next == walk->annotations->len)
		return NULL;
	annotation = walk->annotations->pdata[walk->next++];
	notes = annotation_notes(annotation);
	put_function(&record, annotation);
	put(&record, "binary", cell_text(annotation->binary->name));
	put_figures(&record, annotation, &annotation->total);
	object = record_to_json(&record);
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
