/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `zibs diff --html`: the totals, and for each figure a differential flame graph and its table. */
#ifndef ZIBS_DIFF_PAGE_H
#define ZIBS_DIFF_PAGE_H

#include "views/diff/diff.h"

/* @limit is of each table's rows; 0 for the default. Return: 0, or a status after a message. */
int diff_page_write(const struct diff *diff, size_t limit, const char *path);

#endif
