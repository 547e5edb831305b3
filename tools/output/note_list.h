/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Holds the notes that come up during a measurement, until there is a document to put them in. */
#ifndef ZIBS_NOTE_LIST_H
#define ZIBS_NOTE_LIST_H

#include "output/document.h"

/* As in doc_note(). The strings are never freed. */
struct note {
	const char *code;
	const char *text;
};

/* An array of struct note, for g_array_unref(). */
GArray *note_list_new(void);
/* Does nothing if the list has that text already. */
G_GNUC_PRINTF(3, 4) void note_list_add(GArray *notes, const char *code, const char *format, ...);
void note_list_add_all(GArray *notes, const GArray *more);

static inline const struct note *note_at(const GArray *notes, size_t index)
{
	return &g_array_index(notes, struct note, index);
}

/*
 * An interval takes them only in a format whose records are read one by one, as JSON's lines are.
 * In the others they would repeat, so the reader gets those of the whole run.
 */
void doc_add_notes(struct doc *document, const GArray *notes);

#endif
