/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A format, and the inside of the documents that it is given. A new format is a file like csv.c,
 * which ends in DEFINE_WRITER. Every view then has it, as an option of its name.
 */
#ifndef ZIBS_WRITER_H
#define ZIBS_WRITER_H

#include "output/document.h"

/* How a row is spelt as a line of its own, for stream.h. */
struct line_syntax {
	enum spelling spelling; /* of all cells but texts */
	const char *start;
	const char *end;
	char separator;
	const char *
		assignment; /* between a name and its value; without one, a heading has the names */
	bool skips_null;
};

struct writer {
	const char *name;
	const char *help; /* of its option; NULL if it has none */
	bool for_people;  /* it gets what has a title, and not what has a name */
	bool flat;	  /* see doc_is_flat() */
	bool keeps_names; /* for people, but it also gets the values that have only a name */
	void (*write)(const struct doc *document);
	/* Spells one cell, so that no text can pass for anything but text. */
	void (*append)(GString *out, struct cell cell);
	struct line_syntax line;
};

/* The linker gathers these. */
#define DEFINE_WRITER(definition)                      \
	static const struct writer *const writer_entry \
		__attribute__((used, section("zibs_writers"))) = &(definition)

/* What a command uses unless an option picks another: the text writer, but for the browser. */
extern const struct writer *default_writer;

/* NULL past the last. */
const struct writer *writer_at(size_t index);

enum doc_kind {
	DOC_SECTION,
	DOC_LIST,
	DOC_TABLE,
	DOC_ROW,
	DOC_VALUE,
	DOC_NOTE,
	DOC_TITLE,
	DOC_PARAGRAPH,
	DOC_BREAK,
	DOC_LEGEND,
};

typedef void (*doc_row_fn)(const struct doc *row, void *arg);

struct doc {
	enum doc_kind kind;
	bool dropped; /* the writer would not show it, so it takes in nothing */
	bool brief;
	const struct doc *parent;
	const struct writer *writer;
	GStringChunk *texts;
	struct column label; /* a note's name is its code, and a table's title its caption */
	struct cell cell;    /* a value, or the text of a note, title, paragraph or legend */
	GPtrArray *children; /* may be NULL; those of a table are its rows */
	union {
		struct {
			size_t margin;
			bool expects_notes;
			const char *subject;
			const char *note_prefix;
			/* Of the whole document. */
			const char *main_table;
			bool is_interval;
			bool continues;
		} section;
		struct {
			GArray *columns; /* of struct column */
			void (*fill)(struct doc *table, const void *arg);
			void *fill_arg;
			struct row_sink *sink; /* while @fill runs for a writer */
			struct doc *passing;   /* the last row, if it streams or is not shown */
		} table;
		struct {
			struct doc *table;
			enum row_role role;
			size_t depth;
			struct cell *cells; /* by column */
			size_t cell_count;
			size_t next; /* the column that is likely to be put next */
		} row;
	};
};

/* NOLINTBEGIN(bugprone-macro-parentheses): @child is declared */
#define doc_for_each(child, parent)                                              \
	for (const struct doc *child, *const *child##_at = doc_children(parent); \
	     ((child) = *child##_at); child##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* They end with NULL. */
const struct doc *const *doc_children(const struct doc *parent);
size_t doc_child_count(const struct doc *parent);

/* The first part of this @kind at any depth, or NULL. */
const struct doc *doc_find(const struct doc *parent, enum doc_kind kind);

static inline size_t doc_column_count(const struct doc *table)
{
	return table->table.columns->len;
}

static inline const struct column *doc_column(const struct doc *table, size_t index)
{
	return &g_array_index(table->table.columns, struct column, index);
}

static inline struct cell doc_cell(const struct doc *row, size_t column)
{
	return column < row->row.cell_count ? row->row.cells[column] :
					      (struct cell){ .kind = CELL_ABSENT };
}

/* The indexes of its columns by COLUMN_PLACE, for g_free(). */
size_t *doc_columns_by_place(const struct doc *table);
/* Also runs a table that streams. For people none does, and its rows are its children. */
void doc_each_row(const struct doc *table, doc_row_fn take, void *arg);

/* Writes @out to standard output and empties it, if it has grown large or this is the @end. */
void writer_flush(GString *out, bool end);

#endif
