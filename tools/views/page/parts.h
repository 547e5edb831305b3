/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of the page, as the JSON that script/data.d.ts describes. */
#ifndef ZIBS_PAGE_PARTS_H
#define ZIBS_PAGE_PARTS_H

#include <json.h>
#include <stdio.h>

#include "base/diag.h"
#include "output/writer.h"
#include "query/profile/weighting.h"
#include "views/page/page.h"

/* Bytes of JSON, shared among the events. With the rest they keep a page under 5 MB. */
#define FLAME_BYTES 2000000
#define TABLES_BYTES 1200000
#define SOURCES_BYTES 1000000

struct page_event {
	struct json_object *json; /* a SampledEvent */
	const struct event_profile *functions;
	struct row *by_turns;	      /* the functions' rows, from page_rows_by_turns() */
	enum weight weights[WEIGHTS]; /* those that it has, the default first */
	size_t weight_count;
	GPtrArray *annotations;
	GHashTable *listings; /* a symbol -> the index of its listing, plus 1 */
};

struct page_parts {
	const struct page *page;
	const struct selection *selection;
	const struct profile *functions; /* by symbol and dso */
	struct page_event *events;	 /* in the order of a profile's */
	size_t event_count;
	struct slices *slices;
	struct json_object *json; /* a Page */
};

/* For the second pass. These fill in each event's annotations, and the slices. */
void page_collect_sources(const struct page_parts *parts, struct scan *scan);
void page_collect_timelines(struct page_parts *parts, struct scan *scan);

/* Each adds its members to the page or to each event. The sources come first. */
void page_add_sources(const struct page_parts *parts);
void page_add_tables(const struct page_parts *parts);
void page_add_flames(const struct page_parts *parts);
void page_add_memory(const struct page_parts *parts);
int page_add_timelines(const struct page_parts *parts, struct zibs_error *err);

/* The whole file. */
void page_put_document(struct json_object *data, FILE *to);

/* Return: the row's sum of that weight. */
double page_row_weight(const struct event_profile *event, const struct row *row,
		       enum weight weight);
/*
 * The event's rows, for g_free(), the first by each weight taking turns: so the first few hold
 * what matters most by either.
 */
struct row *page_rows_by_turns(const struct event_profile *event);
struct json_object *page_listing_of(const struct page_event *event, const char *symbol);

/* Making JSON. A function that is given a @parent and a @key adds what it returns to it. */

/* Shows what a terminal would. A name is also cut, if it is very long. NULL gives null. */
struct json_object *page_text(const char *text);
struct json_object *page_name(const char *name);
/* What a function is shown as, if its name is too long for that; else NULL. */
struct json_object *page_label(const char *function);
/* To five digits; null unless finite. */
struct json_object *page_number(double number);
/* With a NULL @key, @parent is an array. */
struct json_object *page_add(struct json_object *parent, const char *key,
			     struct json_object *value);
struct json_object *page_object(struct json_object *parent, const char *key);
struct json_object *page_array(struct json_object *parent, const char *key);
/* An object with notes. */
struct json_object *page_part(struct json_object *parent, const char *key);
__printf(2, 3) void page_note(struct json_object *part, const char *format, ...);
/* Those right in @doc. */
void page_notes(struct json_object *part, const struct doc *doc);
/* Makes a sentence of it, so it must start with a word of ours and no user's name. */
void page_note_phrase(struct json_object *part, const char *phrase);
/* A Table, from that of a document for people. */
struct json_object *page_table(const char *title, const struct doc *table);
/* A Stack, and one more Series of it. Return of the latter: its values. */
struct json_object *page_stack(struct json_object *parent, const char *key, const char *title,
			       const char *unit);
struct json_object *page_series(struct json_object *stack, const char *name);
/* What it will take in the file. */
size_t page_bytes(struct json_object *value);
/* JSON that cannot end the element that holds it; for g_free(). */
char *page_serialise(struct json_object *value);

#endif
