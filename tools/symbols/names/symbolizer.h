/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fields of a symbolizer: what is known of each binary of one recording. Private to symbols/.
 */
#ifndef ZIBS_SYMBOLIZER_H
#define ZIBS_SYMBOLIZER_H

#include <glib.h>

#include "symbols/binary/kallsyms.h"
#include "symbols/binary/search.h"

struct binary_state {
	char *short_name;
	struct symtab *recorded; /* the functions that the recording names, if it was read then */
	struct symtab *found;	 /* all its functions, if it can be read now; shared */
	gsize searched;		 /* for g_once_init_enter(); guards found */
	/* The same three for functions without a symbol, which only a lack of one brings in. */
	struct symtab *recorded_unnamed, *found_unnamed;
	gsize searched_unnamed;
	pid_t pid;	  /* as in struct search */
	gsize pid_sought; /* guards that, unless the search is live */
	struct object *object;
	struct zibs_error *no_object;
	gsize opened; /* guards those two */
	int asked_why_no_lines;
	GHashTable *sources; /* by interned path: struct source_file; or NULL */
};

struct symbolizer {
	struct search search;
	const struct zibs_summary *summary;
	struct binary_state *binaries;
	/* By binary: generated code, unless an earlier release recorded its names without times. */
	bool *dated;
	GBytes *stored_history; /* or NULL */
	struct jit_history *history;
	gsize history_made;
	uint64_t kernel_reach;
	int warnings;
	GMutex kallsyms_lock;
	struct kallsyms *kallsyms;
	GMutex sources_lock;
};

struct search symbolizer_search(const struct symbolizer *symbolizer, uint32_t binary);
/* Whether its object was wanted. No other thread may be using the symbolizer. */
static inline bool symbolizer_was_asked(const struct symbolizer *symbolizer, uint32_t binary)
{
	return symbolizer->binaries[binary].opened;
}

/* All the functions of a binary, read on first use; NULL if it cannot be used. */
const struct symtab *symbolizer_table(struct symbolizer *symbolizer, uint32_t binary);
/* All that its unwind table lists, named by address; or NULL. */
const struct symtab *symbolizer_unnamed_table(struct symbolizer *symbolizer, uint32_t index);

/* Warns of what @binary lacks. After a few such warnings it stays silent. */
void symbolizer_tell_user(struct symbolizer *symbolizer, uint32_t index, const char *lack,
			  const struct zibs_error *err);

#endif
