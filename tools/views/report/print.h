/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A profile as `zibs report` prints it. @limit is the most rows for each event, or 0 for all. */
#ifndef ZIBS_REPORT_PRINT_H
#define ZIBS_REPORT_PRINT_H

#include "output/table.h"
#include "output/terminal.h"
#include "query/profile/profile.h"

#define REPORT_TARGET "Target" /* the label of a fact */

void report_print_text(const struct profile *profile, size_t limit);
void report_print_csv(const struct profile *profile, size_t limit);
/* Takes @more, an object whose members join the document. */
void report_print_json(const struct profile *profile, size_t limit, struct json_object *more);

/* The parts that the formats share. */

/* @label is empty where a fact goes on for another event. @text may hold any byte. */
typedef void (*report_fact_fn)(const char *label, enum style style, const char *text, void *arg);
/* What was recorded, how, and what is missing. */
void report_facts(const struct profile *profile, report_fact_fn fact, void *arg);
void report_print_header(const struct profile *profile);
/* Such as "ibs_op: share of ops, not of time"; for g_free(). */
char *report_title(const struct event_profile *event);
/* As in text: the first @limit rows, one for the rest, and one for all unless it is the only. */
struct table *report_table(const struct profile *profile, const struct event_profile *event,
			   size_t limit);
/* What a reader must know before trusting this event's table, as sentences; for g_strfreev(). */
char **report_notes(const struct profile *profile, const struct event_profile *event);
/* In the text, or else on standard error. */
void report_print_notes(const struct profile *profile, const struct event_profile *event,
			enum format format);
/* What `share` is a share of; for g_free(). */
char *report_share_of(const struct event_profile *event);
struct cell report_key_cell(const struct profile *profile, const struct row *row, size_t index);
struct cell report_metric_cell(const struct event_profile *event, const struct row *row,
			       const struct planned_metric *planned);

/* Of an event that has totals. */
struct cell report_total_cell(const struct event_profile *event, const struct row *row,
			      bool of_latency);

static inline size_t report_row_count(const struct event_profile *event, size_t limit)
{
	return limit ? MIN(limit, event->row_count) : event->row_count;
}

#endif
