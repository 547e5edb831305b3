/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Width, colour and the pager. Each does nothing unless standard output is a terminal. */
#ifndef ZIBS_TERMINAL_H
#define ZIBS_TERMINAL_H

#include <glib.h>

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_GOOD,
	STYLE_WARM,
	STYLE_HOT,
};

/* In cells; 0 if the output is no terminal. */
size_t terminal_width(void);
/* In lines; 0 if the output is no terminal, or that does not say. */
size_t terminal_height(void);
/* From now on, output is laid out for a plain terminal of this width, wherever it goes. */
void terminal_assume_width(size_t width);
/* The sequence that starts @style, or "". */
const char *terminal_style(enum style style);
/* Sends standard output through the user's pager until the program exits. */
void pager_start(void);

/* Appends terminal_safe(@text), without a copy if that changes nothing. */
void terminal_safe_append(GString *out, const char *text);
/* As text_cut(), of any bytes. */
char *text_cut_safely(const char *text, size_t width);

/* The rest take text that has passed terminal_safe(). */
void print_styled(enum style style, const char *text);
/* Draws @text from column @indent on, broken at blanks to fit @width cells; 0 for any. */
void draw_wrapped(void (*draw)(enum style style, const char *text), size_t width, enum style style,
		  const char *text, size_t indent);
size_t text_width(const char *text);
/* A copy of at most @width cells, for g_free(), ending in dots if anything was cut. */
char *text_cut(const char *text, size_t width);

#endif
