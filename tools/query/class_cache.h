/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Caches one word for each class of samples (see lib/decode/class.h), so that conditions on flags
 * and choices are tested once for a class and not for each sample.
 */
#ifndef ZIBS_CLASS_CACHE_H
#define ZIBS_CLASS_CACHE_H

#include "query/resolver.h"

struct class_entry {
	uint64_t value;
	bool known;
};

/* It serves one resolver, and one @compute and @arg. */
static inline GArray *class_cache_new(void)
{
	return g_array_new(FALSE, TRUE, sizeof(struct class_entry));
}

/* Return: what @compute gives for the resolver's sample, or gave for another of its class. */
static inline uint64_t class_cache_get(GArray *cache, struct resolver *resolver,
				       uint64_t (*compute)(struct resolver *, const void *arg),
				       const void *arg)
{
	size_t index = resolver_class_index(resolver);
	struct class_entry *entry;

	if (index >= cache->len)
		g_array_set_size(cache, index + 1);
	entry = &g_array_index(cache, struct class_entry, index);
	if (!entry->known)
		*entry = (struct class_entry){ compute(resolver, arg), true };
	return entry->value;
}

#endif
