/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `zibs report --html`: every view of a selection on one page that needs nothing else. */
#ifndef ZIBS_PAGE_H
#define ZIBS_PAGE_H

#include "views/findings/findings.h"
#include "views/page/collect.h"
#include "views/report/imbalance.h"

struct page {
	const struct profile *profile; /* as the text report would show it */
	const struct findings *findings;
	const struct imbalance *imbalance;
	const struct page_profiles *profiles;
	const char *where; /* as the user typed it, or NULL */
	size_t limit;	   /* of each table's rows; 0 for the default */
};

/* Return: 0, or the exit status after a message. */
int page_write(const struct page *page, const char *path);

#endif
