/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Asks the user something, at the bottom of the screen, and waits for the answer. */
#ifndef ZIBS_DIALOG_H
#define ZIBS_DIALOG_H

#include "output/document.h"

struct menu_item {
	char key; /* that picks it at once, or 0 */
	const char *name;
	const char *meaning; /* may be NULL */
};

/* @items is an array of those. Return: the index of the one that was picked, or -1. */
int dialog_menu(const char *title, const GArray *items, size_t first_choice);
/* Return: what was typed, for g_free(); or NULL if the user gave up. @text may be NULL. */
char *dialog_prompt(const char *question, const char *text);
/* Shows a document of the lines_writer, until a key that does not scroll. */
void dialog_show(const struct doc *document);

#endif
