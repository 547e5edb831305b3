// SPDX-License-Identifier: LGPL-2.1-or-later
#include <stdbool.h>
#include <sys/param.h>

#include "lib/file/maps.h"
#include "lib/util.h"

struct zibs_edge {
	uint64_t address;
	uint32_t space;
	uint32_t number; /* 2n for the start of mapping n, and 2n + 1 for its end */
};

int zibs_maps_add(struct zibs_maps *maps, const struct zibs_map *map)
{
	if (zibs_array_reserve(&maps->items, &maps->capacity, maps->count + 1, sizeof(*map)))
		return -ENOMEM;
	maps->items[maps->count++] = *map;
	return 0;
}

static int compare_edges(const void *left, const void *right)
{
	const struct zibs_edge *a = left, *b = right;

	return ZIBS_COMPARE(a->space, b->space) ?: ZIBS_COMPARE(a->address, b->address);
}

/* How many edges lie at or before the address. */
static size_t edges_up_to(const struct zibs_maps *maps, uint32_t space, uint64_t address)
{
	struct zibs_edge key = { address, space };

	return zibs_count_up_to(&key, maps->edges, maps->edge_count, sizeof(key), compare_edges);
}

/* Sorts the edges and drops repeats. @leaves gets the leaf that starts at each, by number. */
static int collect_edges(struct zibs_maps *maps, uint32_t *leaves)
{
	struct zibs_edge *edges = calloc(2 * maps->count + 1, sizeof(*edges));

	if (!edges)
		return -ENOMEM;
	for (size_t i = 0; i < maps->count; i++) {
		const struct zibs_map *map = &maps->items[i];

		edges[2 * i] = (struct zibs_edge){ map->start, map->space, 2 * i };
		edges[2 * i + 1] = (struct zibs_edge){ map->end, map->space, 2 * i + 1 };
	}
	qsort(edges, 2 * maps->count, sizeof(*edges), compare_edges);
	for (size_t i = 0; i < 2 * maps->count; i++) {
		if (!i || compare_edges(&edges[i], &edges[maps->edge_count - 1]))
			edges[maps->edge_count++] = edges[i];
		leaves[edges[i].number] = maps->edge_count - 1;
	}
	maps->edges = edges;
	return 0;
}

/* The first pass, with no lists yet, counts; the second fills each list from its end. */
static void enter(struct zibs_maps *maps, size_t node, uint32_t map)
{
	if (maps->lists)
		maps->lists[--maps->list_starts[node]] = map;
	else
		maps->list_starts[node]++;
}

static void enter_all(struct zibs_maps *maps, const uint32_t *leaves)
{
	for (size_t i = maps->count; i--;) {
		size_t low = maps->edge_count + leaves[2 * i];
		size_t high = maps->edge_count + leaves[2 * i + 1];

		for (; low < high; low /= 2, high /= 2) {
			if (low & 1)
				enter(maps, low++, i);
			if (high & 1)
				enter(maps, --high, i);
		}
	}
}

static int fill_lists(struct zibs_maps *maps, const uint32_t *leaves)
{
	size_t nodes = 2 * maps->edge_count;

	maps->list_starts = calloc(nodes + 1, sizeof(*maps->list_starts));
	if (!maps->list_starts)
		return -ENOMEM;
	enter_all(maps, leaves);
	for (size_t node = 1; node <= nodes; node++)
		maps->list_starts[node] += maps->list_starts[node - 1];
	maps->lists = calloc(maps->list_starts[nodes] + 1, sizeof(*maps->lists));
	if (!maps->lists)
		return -ENOMEM;
	enter_all(maps, leaves);
	return 0;
}

int zibs_maps_index(struct zibs_maps *maps)
{
	uint32_t *leaves = calloc(2 * maps->count + 1, sizeof(*leaves));
	int ret = leaves ? collect_edges(maps, leaves) : -ENOMEM;

	ret = ret ?: fill_lists(maps, leaves);
	free(leaves);
	return ret;
}

void zibs_maps_release(struct zibs_maps *maps)
{
	free(maps->items);
	free(maps->edges);
	free(maps->list_starts);
	free(maps->lists);
}

static const struct zibs_map *latest_in_node(const struct zibs_maps *maps, size_t node,
					     uint64_t time_ns, struct zibs_range *times)
{
	size_t low = maps->list_starts[node], high = maps->list_starts[node + 1];
	const struct zibs_map *latest = NULL;

	while (low < high) {
		size_t middle = (low + high) / 2;
		const struct zibs_map *map = &maps->items[maps->lists[middle]];

		if (map->time_ns <= time_ns) {
			times->first = MAX(times->first, map->time_ns);
			latest = map;
			low = middle + 1;
		} else {
			times->last = MIN(times->last, map->time_ns - 1);
			high = middle;
		}
	}
	return latest;
}

const struct zibs_map *zibs_maps_find(const struct zibs_maps *maps, uint32_t space,
				      uint64_t address, uint64_t time_ns,
				      struct zibs_range *addresses, struct zibs_range *times)
{
	size_t next = edges_up_to(maps, space, address);
	const struct zibs_map *found = NULL;

	if (next < maps->edge_count && maps->edges[next].space == space)
		addresses->last = MIN(addresses->last, maps->edges[next].address - 1);
	if (!next || maps->edges[next - 1].space != space)
		return NULL;
	addresses->first = MAX(addresses->first, maps->edges[next - 1].address);
	for (size_t node = maps->edge_count + next - 1; node; node /= 2) {
		const struct zibs_map *map = latest_in_node(maps, node, time_ns, times);

		if (map && (!found || map > found))
			found = map;
	}
	return found;
}
