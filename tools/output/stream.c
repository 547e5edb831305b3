// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <stdio.h>
#include <string.h>

#include "base/map.h"
#include "output/stream.h"

#define FLUSH_BYTES ((size_t)64 * 1024)

struct stream {
	bool holds; /* rows wait for stream_flush() */
	enum format format;
	size_t count;
	GString **labels; /* by column: what stands before the value */
	size_t row_bytes; /* the most that a row takes, its texts apart */
	struct map texts; /* address of a text -> struct escaped */
	GStringChunk *escapes;
	GString *buffer;
};

struct escaped {
	const char *bytes;
	size_t length;
};

static GString *make_label(enum format format, const char *name, bool first)
{
	g_autofree char *key = cell_to_string(cell_text(name), format);
	GString *label = g_string_new(NULL);

	if (format == FORMAT_JSON)
		g_string_printf(label, "%c%s:", first ? '{' : ',', key);
	else if (format == FORMAT_TEXT)
		g_string_printf(label, " %s=", key);
	return label;
}

struct stream *stream_new_part(enum format format, const char *const *names, size_t count)
{
	struct stream *stream = g_new0(struct stream, 1);

	stream->holds = true;
	stream->format = format;
	stream->count = count;
	stream->labels = g_new(GString *, count);
	map_init(&stream->texts, 1, sizeof(struct escaped));
	stream->escapes = g_string_chunk_new(FLUSH_BYTES);
	stream->buffer = g_string_sized_new(2 * FLUSH_BYTES);
	stream->row_bytes = sizeof("}\n");
	for (size_t i = 0; i < count; i++) {
		stream->labels[i] = make_label(format, names[i], !i);
		stream->row_bytes += stream->labels[i]->len + CELL_MAX_BYTES;
	}
	return stream;
}

struct stream *stream_new(enum format format, const char *const *names, size_t count)
{
	struct stream *stream = stream_new_part(format, names, count);

	stream->holds = false;
	for (size_t i = 0; i < count && format == FORMAT_CSV; i++) {
		g_autofree char *name = cell_to_string(cell_text(names[i]), format);

		g_string_append_printf(stream->buffer, "%s%c", name, i + 1 < count ? ',' : '\n');
	}
	return stream;
}

static const struct escaped *escaped_text(struct stream *stream, struct cell cell)
{
	uint64_t key = (uintptr_t)cell.text;
	struct escaped *escaped = map_find(&stream->texts, &key, 1);

	if (!escaped) {
		g_autofree char *text = cell_to_string(cell, stream->format);

		escaped = map_insert(&stream->texts, &key);
		*escaped = (struct escaped){ g_string_chunk_insert(stream->escapes, text),
					     strlen(text) };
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
		return cell_spell(cell, stream->format, to);
	text = escaped_text(stream, cell);
	return mempcpy(reserve(stream, to, text->length), text->bytes, text->length);
}

static char *append_csv(struct stream *stream, const struct cell *cells, char *to)
{
	for (size_t i = 0; i < stream->count; i++) {
		if (i)
			*to++ = ',';
		if (cells[i].kind != CELL_NULL)
			to = append_cell(stream, cells[i], to);
	}
	return to;
}

static char *append_pairs(struct stream *stream, const struct cell *cells, char *to)
{
	bool text = stream->format == FORMAT_TEXT;
	size_t skip = text; /* the blank before a line's first name */

	for (size_t i = 0; i < stream->count; i++) {
		const GString *label = stream->labels[i];

		if (text && cells[i].kind == CELL_NULL)
			continue;
		to = append_cell(stream, cells[i],
				 mempcpy(to, label->str + skip, label->len - skip));
		skip = 0;
	}
	if (!text)
		*to++ = '}';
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
	char *to = reserve(stream, buffer->str + buffer->len, 0);

	if (stream->format == FORMAT_CSV)
		to = append_csv(stream, cells, to);
	else
		to = append_pairs(stream, cells, to);
	*to++ = '\n';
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
