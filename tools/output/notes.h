/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sentences that qualify a view's figures, in each output format. */
#ifndef ZIBS_NOTES_H
#define ZIBS_NOTES_H

#include <glib.h>
#include <json.h>

#define NOTE_MARGIN 6
#define FEW_SAMPLES 100 /* fewer are worth a note */

G_GNUC_PRINTF(2, 3) void notes_add(GPtrArray *notes, const char *format, ...);

/* Takes @notes. Return: a list that ends in NULL, for g_strfreev(). */
char **notes_end(GPtrArray *notes);

/* These take such a list. */
void notes_print(char **notes);
/* For formats that have no place for them. */
void notes_to_stderr(char **notes);
struct json_object *notes_to_json(char **notes);

#endif
