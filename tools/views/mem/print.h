/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A memory profile as `zibs mem` prints it. */
#ifndef ZIBS_MEM_PRINT_H
#define ZIBS_MEM_PRINT_H

#include "output/table.h"
#include "views/mem/structs.h"

/* In the order in which they are printed. */
enum memory_table {
	MEMORY_SITES,
	MEMORY_LEVELS,
	MEMORY_HISTOGRAM,
	MEMORY_TLB,
	MEMORY_NODES,
	MEMORY_DATA,
	MEMORY_LAYOUT,
	MEMORY_TABLES,
};

/* As --show and JSON call them; it ends with NULL. */
extern const char *const memory_table_names[MEMORY_TABLES + 1];

struct memory_view {
	const struct memory_profile *profile;
	enum format format;	     /* text has fewer columns, and rows that sum others */
	unsigned int tables;	     /* a bit for each to print; CSV takes one */
	size_t limit;		     /* of the rows of sites and of data; 0 for all */
	const struct layout *layout; /* from structs_find(); may be NULL */
	bool narrow;		     /* of text: sites leave their room to the line and the data */
};

void memory_print(const struct memory_view *view);

/* The parts that the formats share. Texts are for g_free(), and lists for g_strfreev(). */

/* It has no rows if the recording has nothing to say there. */
struct table *memory_table(const struct memory_view *view, enum memory_table which);
char *memory_title(const struct memory_view *view, enum memory_table which);
/* How many loads and stores there are, out of how many samples. */
char *memory_denominator(const struct memory_profile *profile);
/* How much of the data has a name. */
char *memory_knowledge(const struct memory_profile *profile);
/* What a reader must know before trusting the tables, as sentences. */
char **memory_notes(const struct memory_profile *profile);

#endif
