/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One screen of the browser: a request, the lines that it gave, and the user's place in them. */
#ifndef ZIBS_BROWSER_VIEW_H
#define ZIBS_BROWSER_VIEW_H

#include "views/browser/actions.h"

struct view {
	struct request request;
	struct scroller scroller;
	size_t width;	    /* that the lines are for */
	const char *search; /* or NULL */
	struct view *previous;
};

/* Return: the previous one. */
struct view *view_free(struct view *view);
/* Takes @packed. The cursor stays where it was. @warnings, a line each, come before the lines. */
void view_set_lines(struct view *view, GString *packed, const char *warnings);
struct position view_position(const struct view *view);

/* NULL ends the search. Return: whether any row has it. */
bool view_search(struct view *view, const char *text);

/* All but the footer. @message, unless NULL, takes the place of the row's whole name. */
void view_draw(struct view *view, const char *message);
void view_draw_footer(const struct view *view);

#endif
