/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `zibs bandwidth` on standard output. @first is for the view that a header goes above. */
#ifndef ZIBS_BANDWIDTH_PRINT_H
#define ZIBS_BANDWIDTH_PRINT_H

#include "counters/bandwidth/bandwidth.h"

void bandwidth_print_interval(const struct bandwidth_view *view, bool per_channel, bool first);
void bandwidth_print_run(const struct bandwidth_view *view);
/* What the reader of a run's figures must know, as phrases; for g_strfreev(). */
char **bandwidth_caveats(const struct bandwidth_view *view);

void bandwidth_print_csv(const struct bandwidth_view *view, bool first);
/* An interval takes one line. */
void bandwidth_print_json(const struct bandwidth_view *view);
void bandwidth_print_uprof(const struct bandwidth_view *view, bool first);
/* For g_free(). @end_wall_ns is the view's end on CLOCK_REALTIME. */
char *bandwidth_openmetrics(const struct bandwidth_view *view, uint64_t end_wall_ns);

#endif
