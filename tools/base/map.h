/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A hash table for the loop over samples, where GLib's would call through two pointers and chase
 * a third. An entry is its key, some 64-bit words, and then its value. Entries lie in one array,
 * in the order of their arrival, and move when it grows.
 */
#ifndef ZIBS_MAP_H
#define ZIBS_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CACHE_LINE_WORDS 8

struct map {
	size_t key_words;
	size_t entry_words;
	size_t count;
	uint64_t *entries;
	uint32_t *slots;    /* 0, or 1 more than an entry's index */
	unsigned int shift; /* from a hash to a slot */
};

void map_init(struct map *map, size_t key_words, size_t value_bytes);
void map_release(struct map *map);
/* Of a key that is not there. Return: its value, all zeros. */
void *map_insert(struct map *map, const uint64_t *key);

static inline uint64_t *map_key(const struct map *map, size_t index)
{
	return map->entries + index * map->entry_words;
}

static inline void *map_value(const struct map *map, size_t index)
{
	return map_key(map, index) + map->key_words;
}

/* Of the entry that has this value. */
static inline size_t map_index(const struct map *map, const void *value)
{
	return ((const uint64_t *)value - map->key_words - map->entries) / map->entry_words;
}

/* Its high bits are the good ones. */
static inline uint64_t hash_words(const uint64_t *words, size_t count)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < count; i++)
		hash = (hash ^ hash >> 29 ^ words[i]) * 0x9e3779b97f4a7c15ULL;
	return hash;
}

/* Here and below @key_words is the map's, given again so that a constant can unroll the loops. */
static inline size_t map_home(const struct map *map, const uint64_t *key, size_t key_words)
{
	return hash_words(key, key_words) >> map->shift;
}

/*
 * A look-up waits twice for memory. To let the waits of many overlap, call the first of these for
 * each key, then the second for each, and only then look them up. Unless forced inline, these look
 * pure to gcc, which drops the calls.
 */
static inline __attribute__((always_inline)) void map_prefetch_slot(const struct map *map,
								    size_t home)
{
	__builtin_prefetch(&map->slots[home]);
}

static inline __attribute__((always_inline)) void map_prefetch_entry(const struct map *map,
								     size_t home)
{
	uint32_t slot = map->slots[home];
	const uint64_t *entry = map_key(map, slot - (slot != 0));

	for (size_t word = 0; word < map->entry_words; word += CACHE_LINE_WORDS)
		__builtin_prefetch(entry + word);
	__builtin_prefetch(entry + map->entry_words - 1);
}

static inline void *map_find(const struct map *map, const uint64_t *key, size_t key_words)
{
	size_t last = UINT64_MAX >> map->shift;

	for (size_t at = map_home(map, key, key_words); map->slots[at]; at = (at + 1) & last) {
		uint64_t *entry = map_key(map, map->slots[at] - 1);
		uint64_t difference = 0;

		for (size_t i = 0; i < key_words; i++)
			difference |= entry[i] ^ key[i];
		if (!difference)
			return entry + key_words;
	}
	return NULL;
}

static inline void *map_get(struct map *map, const uint64_t *key, size_t key_words)
{
	void *value = map_find(map, key, key_words);

	return value ? value : map_insert(map, key);
}

#endif
