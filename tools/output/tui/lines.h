/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A document as lines of text, each of which remembers the values of the row that it shows. They
 * are packed into plain bytes, so one process can lay a document out and another can show it.
 */
#ifndef ZIBS_LINES_H
#define ZIBS_LINES_H

#include "output/document.h"

enum line_kind {
	LINE_TEXT = 't',
	LINE_TITLES = 'h',  /* its values are the columns that have names, with their legends */
	LINE_ROW = 'r',	    /* its values are the row's, then those of the sections around it */
	LINE_SUM = 's',	    /* a row that stands for several, which are not shown */
	LINE_COMMAND = 'c', /* a fact that is a command; its values are its section's */
};

struct line {
	enum line_kind kind;
	const char *text;   /* in it, a control character starts a style */
	const char *values; /* for line_for_each_value() */
	size_t table;	    /* the index of its table's first line of titles, or LINE_NONE */
};

#define LINE_NONE SIZE_MAX

struct lines {
	GString *packed;
	struct line *at;
	size_t count;
};

/* Writes packed lines for terminal_width() to standard output. */
extern const struct writer lines_writer;
/* Appends @document, which is one of that writer. */
void lines_pack(GString *packed, const struct doc *document, size_t width);
/* Takes @packed. */
void lines_init(struct lines *lines, GString *packed);
/* Also on zeros. */
void lines_release(struct lines *lines);

static inline const char *after_string(const char *text)
{
	return text + strlen(text) + 1;
}

/* The value follows its @name: it is after_string(@name), as CSV would spell it. */
#define line_for_each_value(name, line)                    \
	for (const char *(name) = (line)->values; *(name); \
	     (name) = after_string(after_string(name)))

/* Return: NULL if the value is null or not known, or if @line is NULL. */
const char *line_value(const struct line *line, const char *name);
/* Without its styles; for g_free(). */
char *line_plain_text(const struct line *line);
void line_draw(const struct line *line);

#endif
