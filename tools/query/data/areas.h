/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which mapping a data address lies in, and which loaded binary's variables may be there. */
#ifndef ZIBS_AREAS_H
#define ZIBS_AREAS_H

#include "base/map.h"
#include "lib/file/timeline.h"
#include "symbols/types/variables.h"

#define AREA_SETS 1024

/* Names are interned. */
struct area {
	const char *name; /* NULL where nothing is known to be mapped */
	/* A binary that is loaded there or just before, or NULL. */
	struct variables *variables;
	const char *binary_name;
	uint64_t bias; /* taken from an address, it gives the linked one */
};

/* One thread's, for one recording. */
struct areas {
	const struct zibs_timeline *timeline;
	struct symbolizer *symbolizer;
	struct map by_mapping; /* struct zibs_map -> struct area */
	struct cached_area {
		struct zibs_range addresses, times;
		uint32_t pid;
		struct area area;
	} sets[AREA_SETS][2];
};

void areas_init(struct areas *areas, const struct zibs_reader *reader,
		struct symbolizer *symbolizer);
void areas_release(struct areas *areas);
/* What @address was to the sample's task at that time. It holds until the next call. */
const struct area *areas_find(struct areas *areas, const struct zibs_sample *sample,
			      uint64_t address);

#endif
