/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A timechart as text, CSV, JSON and SVG. */
#ifndef ZIBS_TIMECHART_PRINT_H
#define ZIBS_TIMECHART_PRINT_H

#include "counters/timechart/timechart.h"

/* Such as "2.00 s in 20 intervals of 100 ms"; for g_free(). */
char *timechart_span_words(const struct timechart *chart);
void timechart_print_text(const struct timechart *chart);
/* The last interval, after a header if it is the first. */
void timechart_print_csv_row(const struct timechart *chart);
/* These two need the history. */
void timechart_print_json(const struct timechart *chart);
void timechart_draw(const struct timechart *chart, GString *svg);

#endif
