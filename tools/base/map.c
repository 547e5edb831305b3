// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <string.h>

#include "base/map.h"

#define FIRST_SLOT_BITS 4
#define SLOTS_PER_ENTRY 4 /* at least: each collision is a mispredicted branch */

static size_t slot_count(const struct map *map)
{
	return (size_t)map->slot_mask + 1;
}

static void link_entry(struct map *map, size_t index)
{
	uint64_t hash = hash_words(map_key(map, index), map->key_words);
	size_t at = hash >> map->shift;

	while (map->slots[at])
		at = (at + 1) & map->slot_mask;
	map->slots[at] = map_tag(map, hash) | (index + 1);
}

static void resize(struct map *map, unsigned int shift)
{
	if (shift < 32)
		g_error("a table has too many entries");
	map->shift = shift;
	map->slot_mask = UINT64_MAX >> shift;
	g_free(map->slots);
	map->slots = g_new0(uint32_t, slot_count(map));
	map->entries = g_renew(uint64_t, map->entries,
			       slot_count(map) / SLOTS_PER_ENTRY * map->entry_words);
	for (size_t i = 0; i < map->count; i++)
		link_entry(map, i);
}

void map_init(struct map *map, size_t key_words, size_t value_bytes)
{
	*map = (struct map){
		.key_words = key_words,
		.entry_words = key_words + (value_bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t),
	};
	resize(map, 64 - FIRST_SLOT_BITS);
}

void map_release(struct map *map)
{
	g_free(map->entries);
	g_free(map->slots);
	*map = (struct map){ 0 };
}

void *map_insert(struct map *map, const uint64_t *key)
{
	uint64_t *entry;

	if (map->count == slot_count(map) / SLOTS_PER_ENTRY)
		resize(map, map->shift - 1);
	entry = map_key(map, map->count);
	memset(entry, 0, map->entry_words * sizeof(*entry));
	memcpy(entry, key, map->key_words * sizeof(*entry));
	link_entry(map, map->count++);
	return entry + map->key_words;
}
