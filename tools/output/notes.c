// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/diag.h"
#include "output/cell.h"
#include "output/notes.h"
#include "output/terminal.h"

void notes_add(GPtrArray *notes, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_ptr_array_add(notes, g_strdup_vprintf(format, args));
	va_end(args);
}

char **notes_end(GPtrArray *notes)
{
	g_ptr_array_add(notes, NULL);
	return (char **)g_ptr_array_free(notes, FALSE);
}

void notes_print(char **notes)
{
	for (char **text = notes; *text; text++)
		print_labelled("Note:", NOTE_MARGIN, STYLE_WARM, *text);
}

void notes_to_stderr(char **notes)
{
	for (char **text = notes; *text; text++)
		note("%s", *text);
}

struct json_object *notes_to_json(char **notes)
{
	struct json_object *array = json_object_new_array();

	for (char **text = notes; *text; text++)
		json_object_array_add(array, cell_to_json(cell_text(*text)));
	return array;
}
