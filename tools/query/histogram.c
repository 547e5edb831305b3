// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>

#include "query/histogram.h"

void histogram_init(struct histogram *histogram, struct histogram_shape shape)
{
	map_init(&histogram->bins, shape.key_words, shape.sum_count * sizeof(double));
	histogram->queue = g_new(uint64_t, MAP_BATCH * histogram->bins.entry_words);
	histogram->queued = 0;
}

void histogram_release(struct histogram *histogram)
{
	map_release(&histogram->bins);
	g_clear_pointer(&histogram->queue, g_free);
}

/* In pairs, which the compiler turns into vectors. */
static inline void add_sums(double *restrict sums, const double *restrict added, size_t count)
{
	if (count % 2)
		*sums++ += *added++;
	for (size_t pairs = count / 2; pairs; pairs--, sums += 2, added += 2) {
		sums[0] += added[0];
		sums[1] += added[1];
	}
}

/* Of up to MAP_BATCH @entries. A constant @key_words unrolls the look-ups. */
static inline __attribute__((always_inline)) void
add_batch(struct map *bins, const uint64_t *entries, size_t count, size_t key_words)
{
	size_t entry_words = bins->entry_words;
	uint32_t indexes[MAP_BATCH];

	map_get_batch(bins, entries, key_words, entry_words, count, indexes);
	for (size_t i = 0; i < count; i++, entries += entry_words) {
		const double *added = (const double *)(entries + key_words);
		double *sums = map_value(bins, indexes[i]);

		add_sums(sums, added, entry_words - key_words);
	}
}

static void add_entries(struct map *bins, const uint64_t *entries, size_t count)
{
	if (bins->key_words == 2)
		add_batch(bins, entries, count, 2);
	else if (bins->key_words == 3)
		add_batch(bins, entries, count, 3);
	else
		add_batch(bins, entries, count, bins->key_words);
}

void histogram_flush(struct histogram *histogram)
{
	add_entries(&histogram->bins, histogram->queue, histogram->queued);
	histogram->queued = 0;
}

void histogram_merge(struct histogram *into, struct histogram *from)
{
	if (from->bins.count > into->bins.count) {
		struct map larger = from->bins;

		from->bins = into->bins;
		into->bins = larger;
	}
	for (size_t done = 0; done < from->bins.count; done += MAP_BATCH)
		add_entries(&into->bins, map_key(&from->bins, done),
			    MIN(MAP_BATCH, from->bins.count - done));
	histogram_release(from);
}
