// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/place_cache.h"

void place_cache_prepare(struct place_cache *cache, const struct resolver *resolver,
			 size_t value_bytes)
{
	if (cache->capacity < resolver->places.count) {
		size_t capacity = resolver->places.count * 3 / 2;

		cache->values = g_realloc_n(cache->values, capacity, value_bytes);
		memset(cache->values + cache->capacity * value_bytes, 0,
		       (capacity - cache->capacity) * value_bytes);
		cache->capacity = capacity;
	}
	for_each_bit(i, resolver->located) {
		const char *value = cache->values + resolver->tile_places[i] * value_bytes;

		__builtin_prefetch(value);
		__builtin_prefetch(value + value_bytes - 1);
	}
	cache->generation = resolver->generation;
}

void place_cache_release(void *cache)
{
	g_free(((struct place_cache *)cache)->values);
}
