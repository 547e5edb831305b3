/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The structs of a memory profile, and what each of their members waited for. */
#ifndef ZIBS_STRUCTS_H
#define ZIBS_STRUCTS_H

#include "symbols/types/members.h"
#include "views/mem/memory.h"

/*
 * The one that was waited for longest; if @name is not NULL, among those of that name, for which
 * the keyword and namespaces may be left out. NULL, with the reason, if there is none.
 */
const struct layout *structs_find(const struct memory_profile *profile, const char *name,
				  struct zibs_error *err);
/* One for each of the layout's entries; for g_free(). */
struct memory_tally *structs_tally(const struct memory_profile *profile,
				   const struct layout *layout);

/* Where in a cache line the samples show a struct to start. */
struct struct_start {
	unsigned int offset; /* the commonest; 0 if no sample tells */
	double share;	     /* of the samples that tell, in percent; else NAN */
};

struct struct_start structs_start(const struct memory_profile *profile,
				  const struct layout *layout);

#endif
