/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of a report that compares a job's ranks. */
#ifndef ZIBS_RENDER_IMBALANCE_H
#define ZIBS_RENDER_IMBALANCE_H

#include "analysis/imbalance.h"
#include "render/table.h"

/* These do nothing, and give NULL, unless the recordings are of several ranks. */
void imbalance_print_text(const struct imbalance *imbalance, size_t limit);
struct json_object *imbalance_to_json(const struct imbalance *imbalance, size_t limit);

#endif
