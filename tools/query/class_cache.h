/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Caches one word for each class of samples (see lib/decode/class.h), so that conditions on flags
 * and choices are tested once for a class and not for each sample.
 */
#ifndef ZIBS_CLASS_CACHE_H
#define ZIBS_CLASS_CACHE_H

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

/*
 * For each sample i of @set, sets @values[i] to what @compute gives when that is the resolver's
 * sample, or gave for another of its event and class.
 */
static inline void class_cache_get(struct class_cache *cache, struct resolver *resolver,
				   uint64_t set,
				   uint64_t (*compute)(struct resolver *resolver, const void *arg),
				   const void *arg, uint64_t *values)
{
	const uint64_t *classes = resolver_classes(resolver);
	const struct zibs_sample *samples = resolver->tile;

	for_each_bit(i, set) {
		const struct zibs_event *event = samples[i].event;
		uint64_t key = classes[i] + event->index;
		struct class_entry *entry =
			&cache->entries[hash_words(&key, 1) >> (64 - CLASS_CACHE_BITS)];

		if (entry->class != classes[i] || entry->event != event) {
			resolver->sample = &samples[i];
			*entry = (struct class_entry){ event, classes[i], compute(resolver, arg) };
		}
		values[i] = entry->value;
	}
}

#endif
