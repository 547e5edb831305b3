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
	struct map texts; /* address of a text -> its escaped copy, after its length */
	GStringChunk *escapes;
	GString *buffer;
};

/* A text is copied in pieces of this size, which takes no call, and seldom a loop. */
#define PIECE_BYTES 32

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
	map_init(&stream->texts, 1, sizeof(const char *));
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

/* Return: the escaped text, after a size_t with its length and before a piece of padding. */
static const char *escape(struct stream *stream, struct cell cell)
{
	g_autoptr(GString) text = g_string_new(NULL);
	size_t length;

	stream->writer->append(text, cell);
	length = text->len;
	g_string_prepend_len(text, (const char *)&length, sizeof(length));
	g_string_append_len(text, (char[PIECE_BYTES]){ 0 }, PIECE_BYTES);
	return g_string_chunk_insert_len(stream->escapes, text->str, (gssize)text->len);
}

/* Points up to MAP_BATCH @cells at their escaped texts. */
static void escape_batch(struct stream *stream, struct cell **cells, size_t count)
{
	uint64_t keys[MAP_BATCH];
	uint32_t indexes[MAP_BATCH];

	for (size_t i = 0; i < count; i++)
		keys[i] = (uintptr_t)cells[i]->text;
	map_get_batch(&stream->texts, keys, 1, 1, count, indexes);
	for (size_t i = 0; i < count; i++) {
		const char **escaped = map_value(&stream->texts, indexes[i]);

		cells[i]->text = *escaped = *escaped ?: escape(stream, *cells[i]);
		__builtin_prefetch(*escaped);
	}
}

static void escape_texts(struct stream *stream, struct cell *cells, size_t count)
{
	struct cell *texts[MAP_BATCH];
	size_t found = 0;

	for (size_t i = 0; i < count; i++) {
		texts[found] = &cells[i];
		found += cells[i].kind == CELL_TEXT;
		if (found == MAP_BATCH || i + 1 == count) {
			escape_batch(stream, texts, found);
			found = 0;
		}
	}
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

/* A text has been escaped. */
static inline char *append_cell(struct stream *stream, struct cell cell, char *to)
{
	size_t length, done = 0;

	if (cell.kind != CELL_TEXT)
		return cell_spell(cell, stream->writer->line.spelling, to);
	memcpy(&length, cell.text, sizeof(length));
	to = reserve(stream, to, length + PIECE_BYTES);
	do
		memcpy(to + done, cell.text + sizeof(length) + done, PIECE_BYTES);
	while ((done += PIECE_BYTES) < length);
	return to + length;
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

static inline char *append_string(const char *text, char *to)
{
	while (*text)
		*to++ = *text++;
	return to;
}

void stream_rows(struct stream *stream, struct cell *cells, size_t row_count)
{
	const struct line_syntax *line = &stream->writer->line;
	GString *buffer = stream->buffer;
	char *to = buffer->str + buffer->len;

	escape_texts(stream, cells, row_count * stream->count);
	for (size_t row = 0; row < row_count; row++, cells += stream->count) {
		to = append_string(line->start, reserve(stream, to, 0));
		to = line->assignment ? append_pairs(stream, cells, to) :
					append_values(stream, cells, to);
		to = append_string(line->end, to);
	}
	buffer->len = to - buffer->str;
	if (buffer->len >= FLUSH_BYTES && !stream->holds)
		stream_flush(stream);
}

void stream_row(struct stream *stream, const struct cell *cells)
{
	g_autofree struct cell *copy = g_memdup2(cells, stream->count * sizeof(*cells));

	stream_rows(stream, copy, 1);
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
