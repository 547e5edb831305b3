/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A table too long for a document, a line for each row: CSV under a heading, JSON Lines, or
 * name=value pairs for a person. Several threads can each make a part of it.
 */
#ifndef ZIBS_STREAM_H
#define ZIBS_STREAM_H

#include "output/document.h"

struct stream;

/* Both go to standard output. A part has no header, and holds its rows until it is flushed. */
struct stream *stream_new(const struct writer *writer, const char *const *names, size_t count);
struct stream *stream_new_part(const struct writer *writer, const char *const *names, size_t count);
/*
 * Each distinct text is escaped once and then known by its address, so texts must not move or
 * change before stream_end().
 */
void stream_row(struct stream *stream, const struct cell *cells);
/* The same, but faster, for rows that follow each other in @cells. It overwrites their texts. */
void stream_rows(struct stream *stream, struct cell *cells, size_t row_count);
/* Return: false once the output has failed. */
bool stream_flush(struct stream *stream);
/* Writes what is left, and frees @stream. */
void stream_end(struct stream *stream);

#endif
