/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A sparse histogram, in which every analysis adds up its samples. A bin has a key of some words,
 * and some sums. Additions wait in a queue and are made in batches, so that their cache misses
 * overlap.
 */
#ifndef ZIBS_HISTOGRAM_H
#define ZIBS_HISTOGRAM_H

#include "base/map.h"

struct histogram_shape {
	size_t key_words;
	size_t sum_count;
};

struct histogram {
	struct map bins;
	uint64_t *queue; /* laid out as the entries of @bins are */
	size_t queued;
};

struct bin {
	uint64_t *key;
	double *sums;
};

void histogram_init(struct histogram *histogram, struct histogram_shape shape);
void histogram_release(struct histogram *histogram);
void histogram_flush(struct histogram *histogram);
/* Both must have been flushed. It releases @from. */
void histogram_merge(struct histogram *into, struct histogram *from);

/* Makes @bin the one after it: among those that were added together, or among the merged ones. */
static inline void histogram_step(const struct histogram *histogram, struct bin *bin)
{
	bin->key += histogram->bins.entry_words;
	bin->sums += histogram->bins.entry_words;
}

/*
 * Return: the first of @count additions, of at most MAP_BATCH. The caller sets their keys and all
 * their sums before the next call.
 */
static inline struct bin histogram_add_many(struct histogram *histogram, size_t count)
{
	uint64_t *entry;

	if (histogram->queued + count > MAP_BATCH)
		histogram_flush(histogram);
	entry = histogram->queue + histogram->queued * histogram->bins.entry_words;
	histogram->queued += count;
	return (struct bin){ entry, (double *)(entry + histogram->bins.key_words) };
}

static inline struct bin histogram_add(struct histogram *histogram)
{
	return histogram_add_many(histogram, 1);
}

/*
 * For keys of one word that seldom change: leaves @bin as it is if it has @key, and else makes it a
 * new addition with sums of 0. @bin starts as zeros, and lasts until something else is added.
 */
static inline void histogram_continue(struct histogram *histogram, struct bin *bin, uint64_t key)
{
	if (bin->key && *bin->key == key)
		return;
	*bin = histogram_add(histogram);
	*bin->key = key;
	for (size_t i = 0; i < histogram->bins.entry_words - 1; i++)
		bin->sums[i] = 0;
}

/* The order of the bins depends on the threads, so no result may depend on it. */
static inline struct bin histogram_bin(const struct histogram *histogram, size_t index)
{
	return (struct bin){ map_key(&histogram->bins, index), map_value(&histogram->bins, index) };
}

/* NOLINTBEGIN(bugprone-macro-parentheses): @name is declared */
#define for_each_bin(name, histogram)                                         \
	for (struct bin name = histogram_bin(histogram, 0);                   \
	     name.key < map_key(&(histogram)->bins, (histogram)->bins.count); \
	     histogram_step(histogram, &name))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
