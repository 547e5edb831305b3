/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The values of --sort that `top` and the browser offer. */
#ifndef ZIBS_REPORT_SORTS_H
#define ZIBS_REPORT_SORTS_H

#include <stddef.h>

struct report_sort {
	const char *fields;
	const char *meaning;
};

extern const struct report_sort report_sorts[];
extern const size_t report_sort_count;

#endif
