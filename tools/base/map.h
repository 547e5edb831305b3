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

#define MAP_BATCH 64

struct map {
	size_t key_words;
	size_t entry_words;
	size_t count;
	uint64_t *entries;
	/* 0; or 1 more than an entry's index, and in the bits that this leaves free, some of its
	 * hash. */
	uint32_t *slots;
	uint32_t slot_mask; /* one less than there are slots */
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

/* Its high bits are the good ones. */
static inline uint64_t hash_words(const uint64_t *words, size_t count)
{
	uint64_t hash = 0;

#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++)
		hash = (hash ^ hash >> 29 ^ words[i]) * 0x9e3779b97f4a7c15ULL;
	return hash;
}

#define MAP_INLINE static inline __attribute__((always_inline))
#define MAP_ABSENT UINT32_MAX

/* What a slot holds of a hash. It spares reading the entries of nearly all other keys. */
MAP_INLINE uint32_t map_tag(const struct map *map, uint64_t hash)
{
	return (uint32_t)(hash >> 8) & ~map->slot_mask;
}

/* Moves @at to the next slot that is empty or has @hash's tag. Return: its entry, or MAP_ABSENT. */
MAP_INLINE uint32_t map_probe(const struct map *map, uint64_t hash, size_t *at)
{
	while ((map->slots[*at] ^ map_tag(map, hash)) > map->slot_mask && map->slots[*at])
		*at = (*at + 1) & map->slot_mask;
	return (map->slots[*at] & map->slot_mask) - 1;
}

/* Here and below @key_words is the map's, given again so that a constant can unroll the loops. */
MAP_INLINE bool map_has_key_at(const struct map *map, size_t index, const uint64_t *key,
			       size_t key_words)
{
	const uint64_t *entry = map_key(map, index);
	uint64_t difference = 0;

#pragma GCC unroll 4
	for (size_t i = 0; i < key_words; i++)
		difference |= entry[i] ^ key[i];
	return !difference;
}

MAP_INLINE uint32_t map_find_index(const struct map *map, const uint64_t *key, size_t key_words)
{
	uint64_t hash = hash_words(key, key_words);

	for (size_t at = hash >> map->shift;; at = (at + 1) & map->slot_mask) {
		uint32_t index = map_probe(map, hash, &at);

		if (index == MAP_ABSENT || map_has_key_at(map, index, key, key_words))
			return index;
	}
}

static inline void *map_find(const struct map *map, const uint64_t *key, size_t key_words)
{
	uint32_t index = map_find_index(map, key, key_words);

	return index == MAP_ABSENT ? NULL : map_key(map, index) + key_words;
}

/* These three insert a key that is not there. */
static inline void *map_get(struct map *map, const uint64_t *key, size_t key_words)
{
	return map_find(map, key, key_words) ?: map_insert(map, key);
}

static inline size_t map_get_index(struct map *map, const uint64_t *key, size_t key_words)
{
	uint32_t index = map_find_index(map, key, key_words);

	if (index != MAP_ABSENT)
		return index;
	map_insert(map, key);
	return map->count - 1;
}

/*
 * Of up to MAP_BATCH keys that lie @stride words apart. A look-up waits twice for memory, for its
 * slot and for its entry; here the waits of all overlap.
 */
MAP_INLINE void map_get_batch(struct map *map, const uint64_t *keys, size_t key_words,
			      size_t stride, size_t count, uint32_t *indexes)
{
	const struct map before = *map; /* a copy, which the compiler keeps in registers */
	uint64_t hashes[MAP_BATCH];

	for (size_t i = 0; i < count; i++) {
		hashes[i] = hash_words(keys + i * stride, key_words);
		__builtin_prefetch(&before.slots[hashes[i] >> before.shift]);
	}
	for (size_t i = 0; i < count; i++) {
		indexes[i] = map_probe(&before, hashes[i], &(size_t){ hashes[i] >> before.shift });
		if (indexes[i] == MAP_ABSENT)
			continue;
		__builtin_prefetch(map_key(&before, indexes[i]));
		__builtin_prefetch(map_key(&before, indexes[i] + 1) - 1);
	}
	for (size_t i = 0; i < count; i++, keys += stride)
		if (indexes[i] == MAP_ABSENT || !map_has_key_at(map, indexes[i], keys, key_words))
			indexes[i] = map_get_index(map, keys, key_words);
}

#endif
