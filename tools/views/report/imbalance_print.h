/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of a report that compares a job's ranks. */
#ifndef ZIBS_REPORT_IMBALANCE_PRINT_H
#define ZIBS_REPORT_IMBALANCE_PRINT_H

#include "output/table.h"
#include "views/report/imbalance.h"

/* These do nothing, and give NULL, unless the recordings are of several ranks. */
void imbalance_print_text(const struct imbalance *imbalance, size_t limit);
struct json_object *imbalance_to_json(const struct imbalance *imbalance, size_t limit);

/* The parts of the text, for other views. The table ends with a row for all, or is NULL. */
char *imbalance_title(const struct imbalance *imbalance, const struct event_imbalance *event);
char **imbalance_notes(const struct imbalance *imbalance, const struct event_imbalance *event);
struct table *imbalance_table(const struct imbalance *imbalance,
			      const struct event_imbalance *event, size_t limit);

#define IMBALANCE_LEGEND \
	"Excess is how far the heaviest rank lies above the mean, as a share of all that a mean rank did. Rows within sampling error are left out; `--sort rank,symbol` lists each rank."

#endif
