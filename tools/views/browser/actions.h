/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The keys that lead from one screen of the browser to another. */
#ifndef ZIBS_BROWSER_ACTIONS_H
#define ZIBS_BROWSER_ACTIONS_H

#include "output/tui/scroller.h"
#include "views/browser/request.h"

/* Where the user is. */
struct position {
	const struct request *request;
	const struct lines *lines;
	const struct line *row;	    /* under the cursor, or NULL */
	const struct line *columns; /* the titles of the last report's table, or NULL */
};

struct action {
	char key; /* 0 if only the menu has it */
	const char *meaning;
	/* @next starts as a copy of the present request. Return: false if it leads nowhere. */
	bool (*change)(struct request *next, const struct position *at);
	const char *why_not; /* what to tell the user then, or NULL */
};

/* Both end with zeros. The first depend on the row and ask nothing, and so make its menu. */
extern const struct action row_actions[];
extern const struct action view_actions[];

#endif
