/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the page needs beyond the report, all from the report's one pass. Only the listings and the
 * tables' cubes take a second, since they are of the rows that the first finds heaviest.
 */
#ifndef ZIBS_PAGE_COLLECT_H
#define ZIBS_PAGE_COLLECT_H

#include "query/grid.h"
#include "query/profile/profile.h"
#include "views/mem/memory.h"

enum {
	PAGE_WAITS, /* its profile stays zeros without the wall clock */
	PAGE_LINES,
	PAGE_BINARIES,
	PAGE_THREADS,
	PAGE_GROUPINGS
};

struct page_profiles {
	const struct profile *functions; /* by symbol and dso: the report's own, or the next */
	struct profile own_functions;
	struct page_grouping {
		const char *title;
		struct profile profile;
	} groupings[PAGE_GROUPINGS];
	struct time_grid grid;
	struct call_forest flames;
	struct memory_profile memory;
};

/* @profile is the report's, and is collected in the same @scan. */
void page_profiles_collect(struct page_profiles *profiles, struct scan *scan,
			   const struct profile *profile, bool no_inlines);
/* Also on zeros. */
void page_profiles_release(struct page_profiles *profiles);

#endif
