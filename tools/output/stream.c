// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <stdio.h>
#include <string.h>

#include "base/map.h"
#include "output/stream.h"
#include "output/writer.h"

#define FLUSH_BYTES ((size_t)64 * 1024)

struct stream {
	bool holds; /* rows wait for stream_flush() */
	const struct writer *writer;
	size_t count;
	GString **labels; /* by column: the separator, and what else stands before the value */
	size_t row_bytes; /* the most that a row takes, its texts apart */
	struct map texts; /* address of a text -> struct escaped */
	GStringChunk *escapes;
	GString *buffer;
};

struct escaped {
	const char *bytes;
	size_t length;
};

static GString *make_label(const struct writer *writer, const char *name)
{
	GString *label = g_string_new_len(&writer->line.separator, 1);

	if (writer->line.assignment) {
		writer->append(label, cell_text(name));
		g_string_append(label, writer->line.assignment);
	}
	return label;
}

struct stream *stream_new_part(const struct writer *writer, const char *const *names, size_t count)
{
	struct stream *stream = g_new0(struct stream, 1);

	stream->holds = true;
	stream->writer = writer;
	stream->count = count;
	stream->labels = g_new(GString *, count);
	map_init(&stream->texts, 1, sizeof(struct escaped));
	stream->escapes = g_string_chunk_new(FLUSH_BYTES);
	stream->buffer = g_string_sized_new(2 * FLUSH_BYTES);
	stream->row_bytes = strlen(writer->line.start) + strlen(writer->line.end);
	for (size_t i = 0; i < count; i++) {
		stream->labels[i] = make_label(writer, names[i]);
		stream->row_bytes += stream->labels[i]->len + CELL_MAX_BYTES;
	}
	return stream;
}

struct stream *stream_new(const struct writer *writer, const char *const *names, size_t count)
{
	struct stream *stream = stream_new_part(writer, names, count);
	g_autofree struct cell *heading = g_new(struct cell, count);

	stream->holds = false;
	for (size_t i = 0; i < count; i++)
		heading[i] = cell_text(names[i]);
	if (!writer->line.assignment)
		stream_row(stream, heading);
	return stream;
}

static const struct escaped *escaped_text(struct stream *stream, struct cell cell)
{
	uint64_t key = (uintptr_t)cell.text;
	struct escaped *escaped = map_find(&stream->texts, &key, 1);

	if (!escaped) {
		g_autoptr(GString) text = g_string_new(NULL);

		stream->writer->append(text, cell);
		escaped = map_insert(&stream->texts, &key);
		*escaped = (struct escaped){ g_string_chunk_insert(stream->escapes, text->str),
					     text->len };
	}
	return escaped;
}

/* Makes room past @end for @bytes and a whole row more. Return: where @end is now. */
static char *reserve(struct stream *stream, const char *end, size_t bytes)
{
	GString *buffer = stream->buffer;
	size_t used = end - buffer->str;

	if (used + bytes + stream->row_bytes >= buffer->allocated_len)
		g_string_set_size(buffer, used + bytes + stream->row_bytes);
	return buffer->str + used;
}

static char *append_cell(struct stream *stream, struct cell cell, char *to)
{
	const struct escaped *text;

	if (cell.kind != CELL_TEXT)
		return cell_spell(cell, stream->writer->line.spelling, to);
	text = escaped_text(stream, cell);
	return mempcpy(reserve(stream, to, text->length), text->bytes, text->length);
}

/* Bare values get a loop of their own, as a row of `zibs script` has dozens, and most are null. */
static char *append_values(struct stream *stream, const struct cell *cells, char *to)
{
	char separator = stream->writer->line.separator;

	for (size_t i = 0; i < stream->count; i++) {
		if (i)
			*to++ = separator;
		if (cells[i].kind != CELL_NULL)
			to = append_cell(stream, cells[i], to);
	}
	return to;
}

static char *append_pairs(struct stream *stream, const struct cell *cells, char *to)
{
	bool skips_null = stream->writer->line.skips_null;
	size_t skip = 1; /* the separator before a line's first name */

	for (size_t i = 0; i < stream->count; i++) {
		const GString *label = stream->labels[i];

		if (skips_null && cells[i].kind == CELL_NULL)
			continue;
		to = append_cell(stream, cells[i],
				 mempcpy(to, label->str + skip, label->len - skip));
		skip = 0;
	}
	return to;
}

bool stream_flush(struct stream *stream)
{
	fwrite(stream->buffer->str, 1, stream->buffer->len, stdout);
	g_string_truncate(stream->buffer, 0);
	return !ferror(stdout);
}

void stream_row(struct stream *stream, const struct cell *cells)
{
	GString *buffer = stream->buffer;
	const struct line_syntax *line = &stream->writer->line;
	char *to = stpcpy(reserve(stream, buffer->str + buffer->len, 0), line->start);

	to = line->assignment ? append_pairs(stream, cells, to) : append_values(stream, cells, to);
	to = stpcpy(to, line->end);
	buffer->len = to - buffer->str;
	if (buffer->len >= FLUSH_BYTES && !stream->holds)
		stream_flush(stream);
}

void stream_end(struct stream *stream)
{
	stream_flush(stream);
	for (size_t i = 0; i < stream->count; i++)
		g_string_free(stream->labels[i], TRUE);
	g_free(stream->labels);
	map_release(&stream->texts);
	g_string_chunk_free(stream->escapes);
	g_string_free(stream->buffer, TRUE);
	g_free(stream);
}
