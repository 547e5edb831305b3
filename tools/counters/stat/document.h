/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes documents of the results of `zibs stat`, and of its lists of metrics and events. */
#ifndef ZIBS_STAT_DOCUMENT_H
#define ZIBS_STAT_DOCUMENT_H

#include "counters/stat/result.h"

/* @verbose shows people the events behind the metrics too. @intervals came before this result. */
void stat_document(struct doc *document, const struct stat_result *result, bool verbose,
		   size_t intervals);
/* For g_free(). @wall_seconds is the result's end on CLOCK_REALTIME. */
char *stat_openmetrics(const struct stat_result *result, double wall_seconds);

/* @members, of struct stat_member, is what -M chose. */
void stat_metric_list_document(struct doc *document, const struct stat_catalog *catalog,
			       const GArray *members);
void stat_event_list_document(struct doc *document, const struct stat_catalog *catalog);

/* The parts that those share with `zibs diff`. Words are for g_free(). */

/* The values from `scope` to `region`. */
void stat_put_place(struct doc *parent, const struct stat_place *place);
/* The values `worse` and `threshold`; @metric may be NULL. */
void stat_put_limit(struct doc *parent, const struct zibs_core_metric *metric);
char *stat_place_words(const struct stat_place *place);
/* With a ~ if it is an estimate. It must have been measured. @whole is for a count. */
char *stat_figure_words(const struct stat_figure *figure, const char *unit, bool whole);
char *stat_number_words(double value, const char *unit, bool whole);
/* Such as "± 1.2%"; empty without repeats. */
char *stat_spread_words(const struct stat_figure *figure);

#endif
