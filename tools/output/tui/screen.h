/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Draws on the whole terminal through ncurses, and restores it however the program ends. */
#ifndef ZIBS_SCREEN_H
#define ZIBS_SCREEN_H

#include <stdbool.h>

#include "output/text.h"

/* What screen_key() gives besides characters. */
enum {
	SCREEN_ENTER = '\n',
	SCREEN_ESCAPE = '\033',
	SCREEN_NO_KEY = 0x1000,
	SCREEN_GONE,	  /* the terminal is lost, or the program was told to end */
	SCREEN_INTERRUPT, /* Ctrl-C */
	SCREEN_LEFT,
	SCREEN_RIGHT,
	SCREEN_UP,
	SCREEN_DOWN,
	SCREEN_PAGE_UP,
	SCREEN_PAGE_DOWN,
	SCREEN_HOME,
	SCREEN_END,
	SCREEN_BACKSPACE,
	SCREEN_OTHER, /* a change of size too */
};

/* Whether TERM names a terminal that has a cursor to move. */
bool screen_can_draw(void);
/* Return: 0 if standard input and output are a terminal, or an exit status after a message. */
int screen_check(const char *command, const char *remedy);
/* From here until screen_close(), what goes to standard error is held back, each line once. */
int screen_open(void);
/* Also if it is not open. */
void screen_close(void);
/* In the child of a fork: leaves the terminal to the parent. */
void screen_forget(void);

/* It does not wait. */
int screen_key(void);
/* Until there may be a key, or @fd is readable, or a tenth of a second has passed. */
void screen_wait(int fd);
/* Makes @key the next that screen_key() gives. */
void screen_put_back(int key);
/* From now on, SIGINT comes as SCREEN_INTERRUPT, and SIGTERM and SIGHUP as SCREEN_GONE. */
void screen_signals_as_keys(void);

size_t screen_width(void);
size_t screen_height(void);
/* From the line being drawn on, down to the footer. */
size_t screen_lines_left(void);
size_t screen_message_count(void);
/* By @index from the newest; NULL past the oldest. */
const char *screen_message(size_t index);

void screen_begin(void);
/* Goes on with an empty screen from this many lines above the footer, over what was there. */
void screen_begin_at_bottom(size_t lines);
/* A draw_fn. Text past the right edge or the last line is dropped. */
void screen_draw(enum style style, const char *text);
/* Any text, made safe, on up to @most_lines lines that are filled to the edge. */
void screen_fill(enum style style, const char *text, size_t most_lines);
/* Marks the line above the one being drawn on, as a cursor does. */
void screen_highlight(void);
/* Puts @footer on the last line, with @remark at the right if it fits, and shows it all. */
void screen_end(const char *footer, const char *remark);

#endif
