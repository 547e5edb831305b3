/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Caches one value for each place (see resolver.h) that a thread meets in a recording, so that a
 * source line or a member is looked up once for an instruction and not for each sample.
 */
#ifndef ZIBS_PLACE_CACHE_H
#define ZIBS_PLACE_CACHE_H

#include "query/resolver.h"

/* It serves one resolver. It starts as zeros, and so does each value. */
struct place_cache {
	char *values;
	size_t capacity;
	uint64_t generation; /* the resolver's, when it was last prepared */
};

/* Makes room for the places that have been located, and prefetches those of the tile. */
void place_cache_prepare(struct place_cache *cache, const struct resolver *resolver,
			 size_t value_bytes);
void place_cache_release(void *cache);

/* The kind of a resolver's state that is just such a cache. Each use needs its own. */
#define PLACE_CACHE_STATE                                             \
	{                                                             \
		sizeof(struct place_cache), NULL, place_cache_release \
	}

/* Return: the value for the place of the resolver's sample. It moves when more are located. */
static inline void *place_cache_get(struct place_cache *cache, struct resolver *resolver,
				    size_t value_bytes)
{
	size_t index = resolver_place_index(resolver);

	if (cache->generation != resolver->generation)
		place_cache_prepare(cache, resolver, value_bytes);
	return cache->values + index * value_bytes;
}

#endif
