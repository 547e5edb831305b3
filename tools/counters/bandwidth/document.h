/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes documents of the figures of `zibs bandwidth`, for an interval or for the whole run. */
#ifndef ZIBS_BANDWIDTH_DOCUMENT_H
#define ZIBS_BANDWIDTH_DOCUMENT_H

#include "counters/bandwidth/bandwidth.h"
#include "output/note_list.h"

/* With @per_channel, people see the channels of an interval too. @intervals came before. */
void bandwidth_document(struct doc *document, const struct bandwidth_result *result,
			bool per_channel, size_t intervals);
/* AMDuProfPcm's columns. Its files begin with BANDWIDTH_UPROF_PREAMBLE. */
void bandwidth_uprof_document(struct doc *document, const struct bandwidth_result *result,
			      size_t intervals);
#define BANDWIDTH_UPROF_PREAMBLE "DF METRICS\nSystem (Aggregated)\n"

/* What the reader of these figures must know, as a list of struct note. */
GArray *bandwidth_notes(const struct bandwidth_result *result);
/* For g_free(). @end_wall_ns is the result's end on CLOCK_REALTIME. */
char *bandwidth_openmetrics(const struct bandwidth_result *result, uint64_t end_wall_ns);

#endif
