/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `zibs report` says about a profile, and the parts of it that other views show too. */
#ifndef ZIBS_REPORT_DOCUMENT_H
#define ZIBS_REPORT_DOCUMENT_H

#include "output/document.h"
#include "query/profile/profile.h"

#define REPORT_TARGET "Target" /* the title of a fact */
#define ROUGH_WORDS "from fewer than " G_STRINGIFY(ROUGH_BELOW) " samples"

/* @limit is the most rows for each event, or 0 for all. @profile must outlive @doc. */
void report_document(struct doc *doc, const struct profile *profile, size_t limit);
/* The same without its tables. */
void report_summary(struct doc *doc, const struct profile *profile);

/* For people: what was recorded, how, and what is missing. Those that alarm have a style. */
void report_add_facts(struct doc *doc, const struct profile *profile);
/* A brief document has this one line in their place; any other gets nothing. */
void report_add_headline(struct doc *doc, const struct profile *profile);
/* A new document for people with only the facts. */
struct doc *report_facts(const struct profile *profile);
/* What a reader must know before trusting this event's table. */
void report_add_notes(struct doc *doc, const struct profile *profile,
		      const struct event_profile *event, bool beside_facts);
/* The texts of those notes, beside the facts; for g_strfreev(). */
char **report_notes(const struct profile *profile, const struct event_profile *event);
/* The first @limit rows; for people also one for the rest, and one for all. */
struct doc *report_add_table(struct doc *doc, const struct profile *profile,
			     const struct event_profile *event, size_t limit);
/* The columns of all events' tables, in the order that flat formats have them. */
void report_add_template(struct doc *doc, const struct profile *profile);
/* For programs: the figures of the whole event. */
void report_put_total(struct doc *doc, const struct profile *profile,
		      const struct event_profile *event);

/* Such as "ibs_op: share of ops, not of time"; for g_free(). */
char *report_title(const struct event_profile *event);
/* What `share` is a share of; for g_free(). */
char *report_share_of(const struct event_profile *event);
struct cell report_key_cell(const struct profile *profile, const struct row *row, size_t index);
struct cell report_metric_cell(const struct event_profile *event, const struct row *row,
			       const struct planned_metric *planned);

static inline size_t report_row_count(const struct event_profile *event, size_t limit)
{
	return limit ? MIN(limit, event->row_count) : event->row_count;
}

#endif
