/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The names and mappings of live tasks. They are kept here after the side-band records that told of
 * them have left the window.
 */
#ifndef ZIBS_TOP_TASK_TABLE_H
#define ZIBS_TOP_TASK_TABLE_H

#include <glib.h>

#include "lib/recording.h"

/* A copy that owns its binary's name, and can be shared. */
struct zibs_sideband *sideband_keep(const struct zibs_sideband *sideband);
void sideband_drop(void *kept);

struct task_table;

struct task_table *task_table_new(void);
void task_table_free(struct task_table *live_tasks);
/* @kept is from sideband_keep(). Records may come slightly out of order. */
void task_table_add(struct task_table *live_tasks, struct zibs_sideband *kept);
/* Notes which tasks have ended by now, and forgets those that had by @oldest_ns. */
void task_table_prune(struct task_table *live_tasks, uint64_t oldest_ns);
/* Writes to @sink what is known of a process or a thread. */
void task_table_write(const struct task_table *live_tasks, uint32_t id,
		      const struct zibs_sink *sink);

#endif
