// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/formatted.h"
#include "output/note_list.h"
#include "output/writer.h"

GArray *note_list_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(struct note));
}

static void add_once(GArray *notes, struct note added)
{
	for (size_t i = 0; i < notes->len; i++) {
		if (note_at(notes, i)->text == added.text)
			return;
	}
	g_array_append_val(notes, added);
}

void note_list_add(GArray *notes, const char *code, const char *format, ...)
{
	g_autofree char *text = FORMATTED(format);

	add_once(notes, (struct note){ g_intern_string(code), g_intern_string(text) });
}

void note_list_add_all(GArray *notes, const GArray *more)
{
	for (size_t i = 0; i < more->len; i++)
		add_once(notes, *note_at(more, i));
}

void doc_add_notes(struct doc *document, const GArray *notes)
{
	doc_expect_notes(document, NULL);
	if (document->section.is_interval && (doc_is_for_people(document) || doc_is_flat(document)))
		return;
	for (size_t i = 0; i < notes->len; i++)
		doc_note(document, note_at(notes, i)->code, "%s", note_at(notes, i)->text);
}
