/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `zibs mem` says about a memory profile. */
#ifndef ZIBS_MEM_DOCUMENT_H
#define ZIBS_MEM_DOCUMENT_H

#include "lib/decode/event_kinds.h"
#include "output/document.h"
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
	unsigned int tables;	     /* a bit for each to print; CSV takes one */
	size_t limit;		     /* of the rows of sites and of data; 0 for all */
	const struct layout *layout; /* from structs_find(); may be NULL */
	bool every_line; /* for people too, sites has a row for each of the library's lines */
	bool narrow;	 /* for people: sites leave their room to the line and the data */
};

void memory_document(struct doc *doc, const struct memory_view *view);

/* The parts of that, for the page. */

/* How many accesses there are, how much of their data has a name, and the notes. */
void memory_add_summary(struct doc *doc, const struct memory_profile *profile);
/* It has no rows if the recording has nothing to say there. */
struct doc *memory_add_table(struct doc *doc, const struct memory_view *view,
			     enum memory_table which);

/* Whether IBS took the samples, by whichever way. */
static inline bool memory_is_ibs(const struct memory_profile *profile)
{
	return zibs_event_uses_ibs(profile->event);
}

#endif
