/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Side-band that is kept to be poured later. */
#ifndef ZIBS_BACKLOG_H
#define ZIBS_BACKLOG_H

#include "lib/recording.h"

/* All zero is empty. */
struct zibs_backlog {
	struct zibs_sideband *records; /* it owns the names of the mappings */
	size_t count;
	size_t capacity;
};

/* A sink that fills it. */
struct zibs_sink zibs_backlog_sink(struct zibs_backlog *backlog);
/* Empties it, into @sink unless that is NULL. */
int zibs_backlog_pour(struct zibs_backlog *backlog, const struct zibs_sink *sink);

#endif
