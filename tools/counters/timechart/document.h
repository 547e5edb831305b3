/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes documents and an SVG plot of a timechart. */
#ifndef ZIBS_TIMECHART_DOCUMENT_H
#define ZIBS_TIMECHART_DOCUMENT_H

#include "counters/timechart/timechart.h"
#include "output/document.h"

/* Of the interval that has just ended. */
void timechart_interval_document(struct doc *document, const struct timechart *chart);
/*
 * Of the whole run. @chart must outlive it. A flat format has had each interval as it ended, so it
 * gets only the notes; any other that is for programs needs the history.
 */
void timechart_document(struct doc *document, const struct timechart *chart);
/* It needs the history. */
void timechart_draw(const struct timechart *chart, GString *svg);
/* Such as "2.00 s, read every 100 ms"; for g_free(). */
char *timechart_span_words(const struct timechart *chart);

#endif
