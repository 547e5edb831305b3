/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Spells the words of a command that a user can copy from the terminal into a shell. */
#ifndef ZIBS_SHELL_WORD_H
#define ZIBS_SHELL_WORD_H

#include <glib.h>
#include <stdbool.h>

/* Whether a terminal is shown @text as it is. */
bool text_is_printable(const char *text);
/* Appends a blank and @word, quoted if it needs that. */
void shell_word_append(GString *command, const char *word);

#endif
