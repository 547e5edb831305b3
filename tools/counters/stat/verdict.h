/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kind of bottleneck that a result shows, and what to run next. */
#ifndef ZIBS_STAT_VERDICT_H
#define ZIBS_STAT_VERDICT_H

#include "counters/stat/result.h"

/* Its strings are never freed. */
struct stat_verdict {
	const char *kind;  /* a permanent name such as "memory"; NULL if the figures do not tell */
	const char *words; /* NULL if the result was not meant to tell */
	const char *next;  /* a command line, or NULL */
};

struct stat_verdict stat_verdict_of(const struct stat_result *result);

#endif
