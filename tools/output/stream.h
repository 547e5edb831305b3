/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Rows printed as they come: CSV under a header, JSON Lines, or name=value pairs for a person. */
#ifndef ZIBS_STREAM_H
#define ZIBS_STREAM_H

#include "output/cell.h"

struct stream;

/* Both go to standard output. A part has no header, and holds its rows until it is flushed. */
struct stream *stream_new(enum format format, const char *const *names, size_t count);
struct stream *stream_new_part(enum format format, const char *const *names, size_t count);
/*
 * Each distinct text is escaped once and then known by its address, so texts must not move or
 * change before stream_end().
 */
void stream_row(struct stream *stream, const struct cell *cells);
/* Return: false once the output has failed. */
bool stream_flush(struct stream *stream);
/* Writes what is left, and frees @stream. */
void stream_end(struct stream *stream);

#endif
