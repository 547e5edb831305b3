/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Draws on the whole terminal through ncurses, and restores it however the program ends. */
#ifndef ZIBS_SCREEN_H
#define ZIBS_SCREEN_H

#include <stdbool.h>

#include "output/terminal.h"

/* What screen_key() gives besides characters. */
enum {
	SCREEN_NO_KEY = -1,
	SCREEN_GONE = -2,
	SCREEN_LEFT = -3,
	SCREEN_RIGHT = -4,
	SCREEN_OTHER = -5, /* a change of size too */
};

/* Return: 0 if there is a terminal that will do, or an exit status after saying why not. */
int screen_check(void);
/* From here until screen_close(), what goes to standard error is held back, each line once. */
int screen_open(void);
/* Also if it is not open. */
void screen_close(void);
int screen_key(void);

size_t screen_width(void);
/* From the line being drawn on. */
size_t screen_lines_left(void);
size_t screen_message_count(void);
/* By @index from the newest; NULL past the oldest. */
const char *screen_message(size_t index);

void screen_begin(void);
/* A draw_fn. Text past the right edge or the last line is dropped. */
void screen_draw(enum style style, const char *text);
/* Any text, made safe and wrapped, on up to @most_lines lines. */
void screen_paragraph(enum style style, const char *text, size_t most_lines);
/* Puts @footer on the last line, and shows it all. */
void screen_end(const char *footer);

#endif
