/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Making the JSON that script/data.d.ts describes. A function that is given a @parent and a @key
 * adds what it returns to it.
 */
#ifndef ZIBS_PAGE_VALUES_H
#define ZIBS_PAGE_VALUES_H

#include <json.h>

#include "base/diag.h"
#include "output/writer.h"

/* Shows what a terminal would. A name is also cut, if it is very long. NULL gives null. */
struct json_object *page_text(const char *text);
struct json_object *page_name(const char *name);
/* For a command line, where a newline is only a blank. */
struct json_object *page_one_line(const char *text);
/*
 * What @count functions are shown as: shorter, if they are long, and still different. An element is
 * null where the name serves.
 */
struct json_object *page_labels(const char *const *names, size_t count);
/* To five digits; null unless finite. */
struct json_object *page_number(double number);

static inline struct json_object *page_index(uint64_t index)
{
	return json_object_new_uint64(index);
}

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
/* Appends a Fact. */
void page_fact(struct json_object *facts, const char *label, enum style style, const char *text);

/* A Table, from that of a document for people. */
struct json_object *page_table(const char *title, const struct doc *table);
/* Return: a Table's Column of this @name, or NULL. */
struct json_object *page_column(struct json_object *table, const char *name);
/* If the table has this column, its numbers name the rows, and are no figures. */
void page_mark_key(struct json_object *table, const char *name);
/* Gives a Column its Formula, and returns that. */
struct json_object *page_formula(struct json_object *column, const char *kind, size_t of,
				 size_t per, size_t count);

/* What it will take in the file. */
size_t page_bytes(struct json_object *value);
/* JSON that cannot end the element that holds it; for g_free(). */
char *page_serialise(struct json_object *value);

#endif
