/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A window at one moment, opened as a recording in memory, so that the report's engine reads it. */
#ifndef ZIBS_SNAPSHOT_H
#define ZIBS_SNAPSHOT_H

#include "query/selection.h"
#include "views/top/window.h"

struct snapshot {
	struct input input;
	struct selection selection;
};

/*
 * Replaces @snapshot, which starts as NULL, and keeps the symbols that the old one had read.
 * After a failure it is left alone. @where may be NULL.
 */
int snapshot_renew(struct snapshot **snapshot, const struct window *window,
		   const struct where *where, struct zibs_error *err);
void snapshot_free(struct snapshot *snapshot);

#endif
