/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Conditions on a sample's fields. Documentation/reference/fields.md has the syntax. */
#ifndef ZIBS_WHERE_H
#define ZIBS_WHERE_H

#include "query/resolver.h"

#define WHERE_MAX_DEPTH 64
#define WHERE_MAX_BYTES 65536

enum where_kind {
	WHERE_ANY,
	WHERE_ALL,
	WHERE_NOT,
	WHERE_KNOWN, /* this and the rest are false where the field has no value */
	WHERE_RANGE,
	WHERE_TEXT,
	WHERE_PATTERN,
};

struct where {
	enum where_kind kind;
	struct where *operands; /* linked by @next, so that only nesting deepens the tree */
	struct where *next;
	int field;
	bool inverted; /* the field must have a value, and fail the test */
	uint64_t low;
	uint64_t high;
	char *text;
	struct where_seen *seen; /* with @text */
};

/* What the samples' texts came to, for where_hints(). Threads set each member once. */
struct where_seen {
	int matched;
	char *near; /* one that did not match, but may be what was meant */
};

/* Return: the condition; or NULL, with the byte at which @text goes wrong in @error_at. */
struct where *where_parse(const char *text, size_t *error_at, struct zibs_error *err);
void where_free(struct where *where);
/* The text of the condition that @field is @name; for g_free(). */
char *where_text_for(const char *field, const char *name);

/* Takes both. Either may be NULL. */
struct where *where_both(struct where *first, struct where *second);
/* Of the resolver's sample. Threads may share @where. */
bool where_holds(const struct where *where, struct resolver *resolver);
/* After the samples: a sentence for each text that matched none, but nearly; for g_strfreev(). */
char **where_hints(const struct where *where);
/* Adds the fields that @where, which may be NULL, looks at. */
void where_list_fields(const struct where *where, struct field_list *list);

#endif
