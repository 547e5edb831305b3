/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names the bottleneck that a result shows, and the command to run next. */
#ifndef ZIBS_STAT_BOTTLENECK_H
#define ZIBS_STAT_BOTTLENECK_H

#include "counters/stat/result.h"

/* Its strings are never freed. */
struct stat_bottleneck {
	const char *kind;  /* a permanent name such as "memory"; NULL if the figures do not tell */
	const char *words; /* NULL if the result was not meant to tell */
	const char *next;  /* a command line, or NULL */
};

struct stat_bottleneck stat_bottleneck_of(const struct stat_result *result);

#endif
