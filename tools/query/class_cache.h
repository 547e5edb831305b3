/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Caches one word for each class of samples (see lib/decode/class.h), so that conditions on flags
 * and choices are tested once for a class and not for each sample.
 */
#ifndef ZIBS_CLASS_CACHE_H
#define ZIBS_CLASS_CACHE_H

#include "lib/decode/class.h"
#include "query/resolver.h"

#define CLASS_CACHE_BITS 11

/* One thread's, for one @compute and @arg. It starts as zeros. */
struct class_cache {
	struct class_entry {
		const struct zibs_event *event;
		uint64_t class;
		uint64_t value;
	} entries[1 << CLASS_CACHE_BITS];
};

/* Return: what @compute gives for the resolver's sample, or gave for another of its class. */
static inline uint64_t class_cache_get(struct class_cache *cache, struct resolver *resolver,
				       uint64_t (*compute)(struct resolver *, const void *arg),
				       const void *arg)
{
	const struct zibs_event *event = resolver->sample->event;
	uint64_t class = zibs_sample_class(resolver->sample), key = class + event->index;
	struct class_entry *entry = &cache->entries[hash_words(&key, 1) >> (64 - CLASS_CACHE_BITS)];

	if (entry->class != class || entry->event != event)
		*entry = (struct class_entry){ event, class, compute(resolver, arg) };
	return entry->value;
}

#endif
