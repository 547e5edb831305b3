/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which mapping covered an address of an address space at a time, however mappings overlap. */
#ifndef ZIBS_MAPS_H
#define ZIBS_MAPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct zibs_map {
	uint64_t time_ns;
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	uint32_t space;
	uint32_t binary;
	bool executable;
	bool hole;
	bool lasts; /* through a loss */
};

/* From @first to @last, both included. */
struct zibs_range {
	uint64_t first;
	uint64_t last;
};

static inline bool zibs_range_holds(const struct zibs_range *range, uint64_t value)
{
	return value >= range->first && value <= range->last;
}

/*
 * The edges of all mappings cut the spaces into pieces, which are the leaves of a segment tree.
 * Each node lists, by time, the mappings that cover it and not its parent.
 */
struct zibs_maps {
	struct zibs_map *items; /* by time */
	size_t count;
	size_t capacity;
	struct zibs_edge *edges;
	size_t edge_count;
	size_t *list_starts; /* by node */
	uint32_t *lists;
};

/* Mappings are added in order of time, and then indexed once. */
int zibs_maps_add(struct zibs_maps *maps, const struct zibs_map *map);
int zibs_maps_index(struct zibs_maps *maps);
void zibs_maps_release(struct zibs_maps *maps);
/* Return: the mapping or NULL. Narrows @addresses and @times to where that answer holds. */
const struct zibs_map *zibs_maps_find(const struct zibs_maps *maps, uint32_t space,
				      uint64_t address, uint64_t time_ns,
				      struct zibs_range *addresses, struct zibs_range *times);

#endif
