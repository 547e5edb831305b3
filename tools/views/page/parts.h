/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of a report's page. */
#ifndef ZIBS_PAGE_PARTS_H
#define ZIBS_PAGE_PARTS_H

#include "query/profile/weighting.h"
#include "views/page/cube.h"
#include "views/page/page.h"
#include "views/page/values.h"

/* Bytes of JSON, shared among the events. The cubes get what is left of PAGE_BYTES. */
#define FLAME_BYTES 1800000
#define TABLES_BYTES 900000
#define SOURCES_BYTES 600000
#define PAGE_BYTES 4400000 /* which leaves a margin below 5 MB for what a cube must keep */

/* The first rows of a profile. */
struct page_rows {
	const struct profile *profile;
	const struct event_profile *event;
	struct row *rows;
	size_t count;
	struct map numbers; /* its keys are the rows', in their order */
};

struct page_event {
	struct json_object *json; /* a SampledEvent */
	const struct event_profile *functions;
	struct row *by_turns;	      /* the functions' rows, from page_rows_by_turns() */
	enum weight weights[WEIGHTS]; /* those that it has, the default first */
	size_t weight_count;
	const struct page_rows *function_rows; /* in its table of them; NULL without samples */
	GPtrArray *annotations;
	GHashTable *listings; /* a symbol -> the index of its listing, plus 1 */
};

struct page_parts {
	const struct page *page;
	const struct selection *selection;
	const struct profile *functions; /* by symbol and dso */
	struct page_event *events;	 /* in the order of a profile's */
	size_t event_count;
	struct cubes cubes;
	GPtrArray *tables;	  /* private to tables.c */
	struct json_object *json; /* a ReportPage */
};

/* It chooses the threads of the cubes, and so comes first. */
void page_add_grid(struct page_parts *parts);
/* Each adds its members to the page or to each event, and fills its cubes when @scan runs. */
void page_add_tables(struct page_parts *parts, struct scan *scan);
void page_add_memory(struct page_parts *parts, struct scan *scan);
void page_add_timelines(struct page_parts *parts, struct scan *scan);
void page_collect_sources(const struct page_parts *parts, struct scan *scan);
/* After that scan. The sources come first, since the others have links to them. */
void page_add_sources(const struct page_parts *parts);
void page_link_tables(const struct page_parts *parts);
void page_add_flames(struct page_parts *parts);
/* These two read the recordings again, if those hold what they show. */
int page_add_states(struct page_parts *parts, struct zibs_error *err);
int page_add_traffic(const struct page_parts *parts, struct zibs_error *err);

/* Gives @json, the Table of @rows, its formulas and a cube. @rows must outlive the @scan. */
void page_narrow_table(struct page_parts *parts, const struct page_event *event,
		       const struct page_rows *rows, struct json_object *json, struct scan *scan);
/* Appends to @list the rows of the memory's first table that @finding is about. */
void page_list_sites(const struct page_parts *parts, const struct finding *finding,
		     struct json_object *list);

/* Return: the row's sum of that weight. */
double page_row_weight(const struct event_profile *event, const struct row *row,
		       enum weight weight);
/*
 * The event's rows, for g_free(), the first by each weight taking turns: so the first few hold
 * what matters most by any. With @totals, the weights with callees get turns too.
 */
struct row *page_rows_by_turns(const struct event_profile *event, bool totals);
/* Return: NULL if it has none. */
struct json_object *page_listing_of(const struct page_event *event, const char *symbol);

#endif
