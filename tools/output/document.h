/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a view has to say, apart from any format. A view builds a document, and a writer prints it.
 *
 * A document is a tree of struct doc: sections and lists, tables with their rows, and in those
 * values, notes and paragraphs. A value has a name, by which programs find it, and a title, under
 * which people read it. So a view states a figure once, and every format gets it:
 *
 *	struct doc *table = doc_table(document, "levels");
 *	struct doc *row = doc_row(table, ROW_DATA);
 *
 *	doc_put(row, "loads", "Loads", 0, cell_number(loads));
 *
 * What lacks a name is for people only, and what lacks a title for programs only. A document is
 * made for one writer, and drops at once whatever that would not show. It copies every string, and
 * any of them may hold any byte.
 */
#ifndef ZIBS_DOCUMENT_H
#define ZIBS_DOCUMENT_H

#include <glib.h>

#include "output/cell.h"
#include "output/terminal.h"

/* How people are shown a column, or a value of a section. */
#define COLUMN_SHRINKS (1U << 0) /* its texts may be cut to fit the terminal */
#define COLUMN_HEAT (1U << 1)	 /* large percentages stand out */
#define COLUMN_DIM (1U << 2)
#define COLUMN_RIGHT (1U << 3)	    /* its texts line up as numbers do */
#define COLUMN_UNKNOWN (1U << 4)    /* null is a name that is not known, and reads so */
#define COLUMN_SPARSE (1U << 5)	    /* null is left blank */
#define COLUMN_TREE (1U << 6)	    /* it shows which row is a child of which */
#define COLUMN_COMMAND (1U << 7)    /* never wrapped, so that it can be copied */
#define COLUMN_FOR_PEOPLE (1U << 8) /* programs do not get it, although it has a name */
#define COLUMN_JOINED (1U << 9)	    /* it stands close to the column before, as a unit does */
#define COLUMN_WRAPS (1U << 10)	    /* of the last column: a long text goes on in further lines */
#define COLUMN_KEY (1U << 11)	    /* of the first: a wide table goes on below, and repeats it */
/* From 0 to 15. People see the columns by their places; programs, in the order of putting. */
#define COLUMN_PLACE(place) ((place) << 12)
/* Above 0, it may be left out to fit the terminal: the higher, the sooner. */
#define COLUMN_SPARE(rank) ((rank) << 16)

struct column {
	const char *name;
	const char *title; /* a newline splits it over two lines */
	unsigned int flags;
	const char *legend; /* see doc_legend() */
	const char *unit;   /* follows a section's value; a table's title should include it */
	size_t width;	    /* the least, so that a table that is continued stays aligned */
};

/* Programs get only ROW_DATA, so that they can add up the rows. */
enum row_role {
	ROW_DATA,
	ROW_REST,     /* the sum of the rows that a limit leaves out */
	ROW_TOTAL,    /* the sum of all */
	ROW_CONTEXT,  /* in a listing: a heading, or a stretch that is folded away */
	ROW_TEMPLATE, /* never shown: it gives its columns to a table that may stay empty */
};

struct doc;
struct writer;

/* The default. cli/options.h has the option that picks another. */
extern const struct writer text_writer;
extern const struct writer csv_writer, json_writer;

struct doc *doc_new(const struct writer *writer);
void doc_free(struct doc *document);
typedef struct doc Doc; /* for g_autoptr(Doc) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Doc, doc_free)

/* On standard output. The second takes a person through the pager. */
void doc_print(const struct doc *document);
void doc_print_paged(const struct doc *document);
/* For a file that is always JSON: the text of a document of the json_writer, for g_free(). */
char *doc_to_json(const struct doc *document);

/* For defaults, and to skip costly work on what would be dropped. @doc is any part. */
bool doc_is_for_people(const struct doc *doc);
/* As in CSV: it has one table, whose rows must repeat what the sections around them say. */
bool doc_is_flat(const struct doc *doc);
/* The same questions, before there is a document. */
bool writer_is_for_people(const struct writer *writer);
bool writer_is_flat(const struct writer *writer);
/* One cell as @writer spells it, for g_free(). */
char *writer_spell(const struct writer *writer, struct cell cell);

/*
 * A flat format takes the rows of all tables of this @name, wherever they are. By default that is
 * the first table's; a document without any is one row of its own values.
 */
void doc_set_main_table(struct doc *document, const char *name);
/*
 * On a terminal, a brief document spares a person its legends and details. Elsewhere it stays
 * whole. Call this before any part is added.
 */
void doc_set_brief(struct doc *document, bool brief);
bool doc_is_brief(const struct doc *doc);
/* Return: where to put what a brief document leaves out. For any other that is @parent. */
struct doc *doc_detail(struct doc *parent);
/* One of a series: JSON takes one line, and if it @continues another, tables have no heading. */
void doc_set_interval(struct doc *document, bool continues);

/*
 * Structure. @parent is the document, a section, a list or a row. People see the parts of a row
 * after its table. Programs get the lists and tables of one name in one parent as a single array.
 */

/* Without a @name, it is an element of a list, or else its members count as the parent's. */
struct doc *doc_section(struct doc *parent, const char *name);
/* Of sections or values without names. */
struct doc *doc_list(struct doc *parent, const char *name);
/* Without a @name it is for people only. With DOC_WHOLE, programs get nothing beside it. */
struct doc *doc_table(struct doc *parent, const char *name);
#define DOC_WHOLE ""
/*
 * It stands right above the table, and only if that has columns. A row may have one too, even an
 * empty one, and then begins a group of rows that is set apart.
 */
G_GNUC_PRINTF(2, 3) void doc_caption(struct doc *table, const char *format, ...);

/* People are spared it, if it has got no rows. */
void doc_drop_if_empty(struct doc *table);

/* A row is valid until the next one is added. It may leave out any column. */
struct doc *doc_row(struct doc *table, enum row_role role);
/* A child of the last row that has a smaller @depth; 0 for a root. */
struct doc *doc_tree_row(struct doc *table, size_t depth);
/*
 * For tables too large to hold: @fill adds the rows, if need be only while they are written. The
 * @size bytes at @arg are copied for it. Flat formats need its columns before, in the
 * ROW_TEMPLATE of a table of this name.
 */
void doc_stream(struct doc *table, void (*fill)(struct doc *table, const void *arg),
		const void *arg, size_t size);

/* Values: the cells of a row, or in a section, facts beside their titles. */

void doc_put_column(struct doc *parent, const struct column *column, struct cell cell);
void doc_put(struct doc *parent, const char *name, const char *title, unsigned int flags,
	     struct cell cell);
/* People get the words in place of @cell, in its style. */
G_GNUC_PRINTF(6, 7)
void doc_put_words(struct doc *parent, const char *name, const char *title, unsigned int flags,
		   struct cell cell, const char *format, ...);
/* For programs only. */
void doc_value(struct doc *parent, const char *name, struct cell cell);
/* For people only. @title is empty where a fact goes on from the one before. */
G_GNUC_PRINTF(4, 5)
void doc_fact(struct doc *parent, const char *title, enum style style, const char *format, ...);
/* The width for the titles of facts in @section and below; by default, its longest fits. */
void doc_set_margin(struct doc *section, size_t margin);

/*
 * Notes qualify the figures, and reach every reader: flat formats put them on standard error.
 * @code, such as "lost_samples", lets a program tell them apart whatever their wording.
 */
G_GNUC_PRINTF(3, 4) void doc_note(struct doc *parent, const char *code, const char *format, ...);
/* Programs get the list of notes even if it is empty. @subject, if any, names them when flat. */
void doc_expect_notes(struct doc *section, const char *subject);
/* The texts of the notes right in @parent, for g_strfreev(). */
char **doc_note_texts(const struct doc *parent);
/* The notes that are added to @section from now on begin with @prefix and a colon. */
void doc_prefix_notes(struct doc *section, const char *prefix);

/* The rest is for people only. Titles, tables and legends set themselves apart. */

G_GNUC_PRINTF(2, 3) void doc_title(struct doc *parent, const char *format, ...);
G_GNUC_PRINTF(3, 4)
void doc_paragraph(struct doc *parent, enum style style, const char *format, ...);
/* Sets what follows apart from what came before, if there are both. */
void doc_break(struct doc *parent);
/* Explains the columns of the tables since the last legend. @rough says what "~" marks. */
void doc_legend(struct doc *parent, const char *rough);

#endif
