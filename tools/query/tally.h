/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tallies that one event's metrics need, and adding a sample to them. */
#ifndef ZIBS_TALLY_H
#define ZIBS_TALLY_H

#include "lib/decode/class.h"
#include "query/metric.h"
#include "query/where.h"

#define TALLY_MAX 32
#define METRIC_MAX 48
#define ROUGH_BELOW 10 /* samples in a denominator, or behind a mean or a percentile */
#define CLASS_CACHE_BITS 11

struct planned_metric {
	const struct metric *metric;
	uint8_t of; /* indexes of tallies */
	uint8_t per;
};

struct tally_plan {
	size_t count;
	struct tally_spec specs[TALLY_MAX];
	struct where *conditions[TALLY_MAX];
	int summed[TALLY_MAX];
	uint32_t sums; /* bit n: tally n sums a field */
	size_t metric_count;
	struct planned_metric metrics[METRIC_MAX];
};

/* Tally 0 counts every sample. */
void tally_plan_init(struct tally_plan *plan, const struct metric *metrics,
		     enum zibs_event_kind kind);
void tally_plan_release(struct tally_plan *plan);
/* NULL if the event has no metric of this name. */
const struct planned_metric *tally_plan_find(const struct tally_plan *plan, const char *name);
/* Return: a bit for each tally whose condition the resolver's sample meets. */
uint32_t tally_plan_test(const struct tally_plan *plan, struct resolver *resolver);

/* Remembers tally_plan_test() by class. It starts as zeros, and serves one event and thread. */
struct class_cache {
	struct class_entry {
		uint64_t class;
		uint32_t tallies;
	} entries[1 << CLASS_CACHE_BITS];
};

/* As tally_plan_test(). */
static inline uint32_t tally_match(const struct tally_plan *plan, struct class_cache *cache,
				   struct resolver *resolver)
{
	uint64_t class = zibs_sample_class(resolver->sample);
	struct class_entry *entry =
		&cache->entries[hash_words(&class, 1) >> (64 - CLASS_CACHE_BITS)];

	if (entry->class != class || !entry->tallies)
		*entry = (struct class_entry){ class, tally_plan_test(plan, resolver) };
	return entry->tallies;
}

static inline void tally_add(const struct tally_plan *plan, struct class_cache *cache,
			     struct resolver *resolver, struct tally *tallies)
{
	const struct zibs_sample *sample = resolver->sample;
	uint32_t matched = tally_match(plan, cache, resolver);
	double weight = sample_weight(sample);

	for (uint32_t left = matched & ~plan->sums; left; left &= left - 1) {
		struct tally *tally = &tallies[__builtin_ctz(left)];

		tally->plain++;
		tally->weighted += weight;
	}
	for (uint32_t left = matched & plan->sums; left; left &= left - 1) {
		int i = __builtin_ctz(left);
		uint64_t value;

		if (zibs_sample_get(sample, plan->summed[i], &value)) {
			tallies[i].plain += value;
			tallies[i].weighted += weight * (double)value;
		}
	}
}

static inline void tally_merge(struct tally *into, const struct tally *from, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		into[i].plain += from[i].plain;
		into[i].weighted += from[i].weighted;
	}
}

#endif
