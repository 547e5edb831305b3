/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records that are printed one by one, as a live measurement gives them. */
#ifndef ZIBS_RENDER_RECORD_H
#define ZIBS_RENDER_RECORD_H

#include "render/table.h"

/* The one row of @table; with @heading, under its columns' names. */
void record_print_csv(const struct table *table, bool heading);

#endif
