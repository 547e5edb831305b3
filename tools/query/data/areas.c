// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A binary's data lies in mappings of its file and, past the file's end, in an anonymous one. None
 * of them says which segment it is, since segments share pages of the file; the mapping of its
 * code does. So that one is looked for among their neighbours.
 */
#include <string.h>
#include <sys/param.h>

#include "lib/file/loader.h"
#include "query/data/areas.h"

#define NEIGHBOURS_MAX 12
#define PAGE_BYTES 4096

static const struct zibs_range everything = { 0, UINT64_MAX }, nothing = { 1, 0 };

struct area_query {
	const struct areas *areas;
	uint32_t pid;
	uint64_t time_ns;
	struct zibs_range *times; /* narrowed to when the answer holds */
};

void areas_init(struct areas *areas, const struct zibs_reader *reader,
		struct symbolizer *symbolizer)
{
	areas->timeline = &reader->timeline;
	areas->symbolizer = symbolizer;
	map_init(&areas->by_mapping, 1, sizeof(struct area));
	for (size_t i = 0; i < AREA_SETS; i++)
		areas->sets[i][0].times = areas->sets[i][1].times = nothing;
}

void areas_release(struct areas *areas)
{
	map_release(&areas->by_mapping);
}

static const struct zibs_map *map_at(const struct area_query *query, uint64_t address,
				     struct zibs_range *piece)
{
	*piece = everything;
	return zibs_timeline_map(query->areas->timeline, query->pid, address, query->time_ns, piece,
				 query->times);
}

static const char *path_of(const struct area_query *query, const struct zibs_map *map)
{
	return query->areas->timeline->binaries[map->binary].name;
}

static bool is_file(const struct area_query *query, const struct zibs_map *map)
{
	return map && (*path_of(query, map) == '/' ||
		       query->areas->timeline->binaries[map->binary].kernel);
}

/* From @address on, over holes and mappings of one file. */
static const struct zibs_map *find_code(const struct area_query *query, uint64_t address, bool up)
{
	const char *path = NULL;

	for (int step = 0; step < NEIGHBOURS_MAX; step++) {
		struct zibs_range piece;
		const struct zibs_map *map = map_at(query, address, &piece);

		if (map) {
			if (!is_file(query, map) ||
			    (path && strcmp(path, path_of(query, map)) != 0))
				return NULL;
			if (map->executable)
				return map;
			path = path_of(query, map);
		}
		if (up ? piece.last == UINT64_MAX : !piece.first)
			return NULL;
		address = up ? piece.last + 1 : piece.first - 1;
	}
	return NULL;
}

static const char *name_of(const struct areas *areas, const struct zibs_map *map)
{
	return g_intern_string(symbolizer_binary_name(areas->symbolizer, map->binary));
}

static void add_binary(const struct areas *areas, const struct zibs_map *code, struct area *area)
{
	struct object *object = symbolizer_object(areas->symbolizer, code->binary, NULL);
	struct variables *variables = object ? object_variables(object) : NULL;

	if (variables &&
	    variables_bias(variables, code->start, code->end, code->offset, &area->bias)) {
		area->variables = variables;
		area->binary_name = name_of(areas, code);
	}
}

static struct area look_up(const struct area_query *query, const struct zibs_map *map,
			   uint64_t address)
{
	struct area area = { .name = map ? name_of(query->areas, map) : NULL };
	bool anonymous = map && !is_file(query, map);
	const struct zibs_map *code = find_code(query, anonymous ? map->start - 1 : address, false);

	if (!code && is_file(query, map))
		code = find_code(query, address, true);
	if (code)
		add_binary(query->areas, code, &area);
	/* Unmapping is not recorded: other memory may since have taken an unloaded library's place.
	 */
	if (anonymous && area.variables &&
	    map->start - area.bias != roundup(area.variables->file_end, PAGE_BYTES))
		area.variables = NULL;
	if (!area.name && query->pid == ZIBS_KERNEL_PID)
		area.name = g_intern_static_string("[kernel]");
	return area;
}

static __attribute__((noinline)) void fill(struct areas *areas, uint32_t pid, uint64_t address,
					   uint64_t time_ns, struct cached_area *slot)
{
	struct area_query query = { areas, pid, time_ns, &slot->times };
	const struct zibs_map *map;
	const struct area *known;
	uint64_t key;

	slot->pid = pid;
	slot->times = everything;
	map = map_at(&query, address, &slot->addresses);
	key = (uintptr_t)map;
	known = map_find(&areas->by_mapping, &key, 1);
	slot->area = known ? *known : look_up(&query, map, address);
	/* A file's code may yet be mapped; anonymous memory comes last. */
	if (!known && map && (slot->area.variables || !is_file(&query, map)))
		*(struct area *)map_insert(&areas->by_mapping, &key) = slot->area;
}

static bool answers(const struct cached_area *slot, uint32_t pid, uint64_t address,
		    uint64_t time_ns)
{
	return slot->pid == pid && zibs_range_holds(&slot->addresses, address) &&
	       zibs_range_holds(&slot->times, time_ns);
}

const struct area *areas_find(struct areas *areas, const struct zibs_sample *sample,
			      uint64_t address)
{
	static const struct area unknown;
	uint32_t pid = address >> 63 ? ZIBS_KERNEL_PID : sample->pid;
	uint64_t key[] = { pid, address >> 20 };
	struct cached_area *set = areas->sets[(hash_words(key, 2) >> 32) % AREA_SETS];

	if (sample->flags & ZIBS_SAMPLE_NO_TASK && pid != ZIBS_KERNEL_PID)
		return &unknown;
	if (answers(&set[1], pid, address, sample->time_ns))
		return &set[1].area;
	if (!answers(&set[0], pid, address, sample->time_ns)) {
		set[1] = set[0];
		fill(areas, pid, address, sample->time_ns, &set[0]);
	}
	return &set[0].area;
}
