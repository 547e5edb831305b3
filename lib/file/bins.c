// SPDX-License-Identifier: LGPL-2.1-or-later
/* The loops over rows are the recorder's main cost. Constant arguments select their variants. */
#include "lib/file/bins.h"

#define VARIANTS static inline __attribute__((always_inline))

#define ZERO_BIN 1

/* By value. */
#define OVERFLOW_BIN 0 /* for all that come when the others are taken */
#define COUNTER_BITS_KEPT 3
#define SLOT_BITS 10

/* By range. The ranges are chosen from some of the rows, the probes. */
#define REPEAT_BIN 0
#define FIRST_RANGE_BIN 2
#define MAX_BOUNDS ZIBS_MAX_BOUNDS
#define BLOCKS_PER_CHOICE 4
#define MIN_PROBES 64
#define MAX_PROBES 512
#define ROWS_PER_PROBE 16
#define BIN_COST_BITS 24 /* of the probes' bits */
#define PROBES_OF_A_CLUSTER 4

static void clear_bins(struct zibs_bins *bins, size_t count, enum zibs_bin_mode mode)
{
	bins->count = count;
	memset(bins->in_all, 0xff, count * sizeof(*bins->in_all));
	memset(bins->in_any, 0, count * sizeof(*bins->in_any));
	memset(bins->modes, mode, count);
}

static inline void widen(struct zibs_bins *bins, size_t bin, uint64_t residue)
{
	bins->in_all[bin] &= residue;
	bins->in_any[bin] |= residue;
}

static inline uint64_t residue_at(const struct zibs_stream *stream, size_t row, bool relative)
{
	return (stream->values[row] & stream->mask) -
	       (relative ? stream->origins[row] >> stream->origin_shift : 0);
}

static bool is_constant(const uint64_t *values, size_t rows)
{
	return !memcmp(values, values + 1, (rows - 1) * sizeof(*values));
}

VARIANTS bool has_one_residue(const struct zibs_stream *stream, bool relative)
{
	uint64_t first = residue_at(stream, 0, relative);

#pragma GCC unroll 4
	for (size_t row = 1; row < stream->rows; row++)
		if (residue_at(stream, row, relative) != first)
			return false;
	return true;
}

bool zibs_bins_if_constant(struct zibs_bins *bins, const struct zibs_stream *stream)
{
	bool relative = stream->origins && !is_constant(stream->values, stream->rows);

	if (relative ?
		    !has_one_residue(stream, true) :
		    !is_constant(stream->values, stream->rows) && !has_one_residue(stream, false))
		return false;
	clear_bins(bins, 1, relative ? stream->mode : ZIBS_BIN_ABSOLUTE);
	widen(bins, 0, residue_at(stream, 0, relative));
	return true;
}

void zibs_bins_as_one(struct zibs_bins *bins, const struct zibs_stream *stream)
{
	uint64_t __attribute__((vector_size(16))) in_all, in_any, pair;
	const uint64_t *values = stream->values;
	const size_t rows = stream->rows;

	/* The last row first, since it may have no partner. */
	in_all = in_any = (typeof(pair)){ values[rows - 1], values[rows - 1] };
#pragma GCC unroll 8
	for (size_t row = 0; row + 1 < rows; row += 2) {
		memcpy(&pair, values + row, sizeof(pair));
		in_all &= pair;
		in_any |= pair;
	}
	clear_bins(bins, 1, ZIBS_BIN_ABSOLUTE);
	bins->in_all[0] = in_all[0] & in_all[1] & stream->mask;
	bins->in_any[0] = (in_any[0] | in_any[1]) & stream->mask;
}

/* For a bin whose rows were not entered one by one, since their residue is always 0. */
static void add_if_used(struct zibs_bins *bins, size_t rows, size_t bin, enum zibs_bin_mode mode)
{
	bins->modes[bin] = mode;
	if (memchr(bins->of_row, (int)bin, rows))
		widen(bins, bin, 0);
}

/* An open hash table of the keys that have a bin. A slot is free if its bin is the overflow. */
struct dictionary {
	uint64_t keys[ZIBS_MAX_BINS];
	uint8_t bins[1 << SLOT_BITS];
	size_t count;
};

static __attribute__((noinline)) size_t find_or_add(struct dictionary *dictionary, size_t slot,
						    uint64_t key)
{
	for (; dictionary->bins[slot] != OVERFLOW_BIN; slot = (slot + 1) % (1 << SLOT_BITS))
		if (dictionary->keys[dictionary->bins[slot]] == key)
			return dictionary->bins[slot];
	if (dictionary->count == ZIBS_MAX_BINS)
		return OVERFLOW_BIN;
	dictionary->keys[dictionary->count] = key;
	dictionary->bins[slot] = dictionary->count;
	return dictionary->count++;
}

VARIANTS void sort_by_value(struct zibs_bins *bins, const struct zibs_stream stream,
			    uint64_t counter)
{
	/* The key 0 is there from the start, so no other is mistaken for that of a free slot. */
	struct dictionary dictionary = { .bins[0] = ZERO_BIN, .count = ZERO_BIN + 1 };
	/* So that a small count, which has fewer bits than are kept, loses none. */
	uint64_t least = (counter & -counter) << (COUNTER_BITS_KEPT - 1);

	clear_bins(bins, ZIBS_MAX_BINS, ZIBS_BIN_ABSOLUTE);
#pragma GCC unroll 4
	for (size_t row = 0; row < stream.rows; row++) {
		uint64_t value = residue_at(&stream, row, false), key = value;
		size_t slot, bin;
		bool known;

		if (counter && !value) {
			bins->of_row[row] = ZERO_BIN;
			continue;
		}
		if (counter)
			key &= UINT64_MAX << ((63 ^ __builtin_clzll((value & counter) | least)) -
					      (COUNTER_BITS_KEPT - 1));
		slot = key * 0x9e3779b97f4a7c15ULL >> (64 - SLOT_BITS);
		bin = dictionary.bins[slot];
		known = __builtin_expect(dictionary.keys[bin] == key, true);
		if (!known)
			bin = find_or_add(&dictionary, slot, key);
		if (!known || counter) {
			widen(bins, bin, value);
			bins->residues[row] = value;
		}
		bins->of_row[row] = bin;
	}
	bins->count = dictionary.count;
	add_if_used(bins, stream.rows, ZERO_BIN, ZIBS_BIN_ABSOLUTE);
}

void zibs_bins_by_value(struct zibs_bins *bins, const struct zibs_stream *stream, uint64_t counter)
{
	if (counter)
		sort_by_value(bins, *stream, counter);
	else
		sort_by_value(bins, *stream, 0);
}

/* Ranges while they are being chosen. */
struct ranges {
	uint64_t *bounds;
	size_t count; /* may run past MAX_BOUNDS, which spoils the attempt */
	float log_probes;
	float bin_cost;
};

/* Within 0.01, and the same on every machine. */
static float rough_log2(size_t value)
{
	unsigned int whole = zibs_bit_length(value | 1) - 1;
	float fraction = (float)value / (float)(1ULL << whole) - 1;

	return (float)whole + fraction + 0.3466F * fraction * (1 - fraction);
}

static void add_bound(struct ranges *ranges, uint64_t bound)
{
	if (ranges->count >= MAX_BOUNDS)
		ranges->count++;
	else if (bound > (ranges->count ? ranges->bounds[ranges->count - 1] : 0))
		ranges->bounds[ranges->count++] = bound;
}

/* Moves the values in which @bit is clear to the front. Return: how many there are. */
static size_t partition(uint64_t *values, size_t count, uint64_t bit)
{
	size_t clear = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t value = values[i];

		values[i] = values[clear];
		values[clear] = value;
		clear += !(value & bit);
	}
	return clear;
}

/* Halves the range of @probes for as long as that saves bits. Return: what they then cost. */
/* NOLINTNEXTLINE(misc-no-recursion): each level settles one of 64 bits */
static float cover(struct ranges *ranges, uint64_t *probes, size_t count)
{
	uint64_t varying = 0, first = probes[0], span;
	size_t mark = ranges->count;
	float width, whole;

	for (size_t i = 1; i < count; i++)
		varying |= probes[i] ^ first;
	span = varying ? UINT64_MAX >> __builtin_clzll(varying) : 0;
	width = varying ? (float)zibs_bit_length(varying >> __builtin_ctzll(varying)) : 0;
	whole = ranges->bin_cost + (float)count * (width + ranges->log_probes - rough_log2(count));
	if ((float)count * width > 2 * ranges->bin_cost) {
		uint64_t bit = span / 2 + 1;
		size_t lower = partition(probes, count, bit);
		float halves = cover(ranges, probes, lower);

		add_bound(ranges, (first & ~span) | bit);
		halves += cover(ranges, probes + lower, count - lower);
		if (halves < whole)
			return halves;
		ranges->count = mark;
	}
	/* Fence a cluster in, or one stray row that no probe saw would widen it. */
	if (count >= PROBES_OF_A_CLUSTER) {
		add_bound(ranges, first & ~span);
		add_bound(ranges, (first | span) + 1);
	}
	return whole;
}

static void choose_ranges(struct ranges *ranges, const struct zibs_stream *stream, bool repeats)
{
	size_t wanted = MIN(MAX(stream->rows / ROWS_PER_PROBE, MIN_PROBES), MAX_PROBES);
	/* Odd, so that it does not keep step with a pattern of two or four rows. */
	size_t step = howmany(stream->rows, wanted) | 1, count = 0;
	uint64_t probes[MAX_PROBES];

	for (size_t row = step / 2; row < stream->rows; row += step) {
		const uint64_t *value = &stream->values[row];

		if (*value & stream->mask && !(repeats && row && *value == value[-1]))
			probes[count++] = residue_at(stream, row, stream->origins);
	}
	ranges->log_probes = rough_log2(count);
	ranges->bin_cost = BIN_COST_BITS + (float)count / 16;
	do {
		ranges->count = 0;
		if (count)
			cover(ranges, probes, count);
		ranges->bin_cost *= 1.5F;
	} while (ranges->count > MAX_BOUNDS);
	memset(ranges->bounds + ranges->count, 0xff,
	       (MAX_BOUNDS - ranges->count) * sizeof(*ranges->bounds));
}

/* A binary search among the first 2 ^ @steps - 1 bounds, with no branch to mispredict. */
VARIANTS size_t find_range(const uint64_t *bounds, unsigned int steps, uint64_t residue)
{
	size_t bin = 0;

#pragma GCC unroll 8
	for (size_t half = 1U << (steps - 1); half; half /= 2)
		bin = bounds[bin + half - 1] <= residue ? bin + half : bin;
	return bin;
}

VARIANTS void sort_by_range(struct zibs_bins *bins, const struct zibs_stream stream,
			    const uint64_t *bounds, unsigned int steps, bool repeats)
{
	uint64_t previous = 0;
	size_t same = ZERO_BIN; /* for a value that equals the previous */

#pragma GCC unroll 2
	for (size_t row = 0; row < stream.rows; row++) {
		uint64_t value = stream.values[row] & stream.mask, residue;
		size_t bin;

		if (repeats && value == previous) {
			bins->of_row[row] = same;
			continue;
		}
		previous = value;
		same = value ? REPEAT_BIN : ZERO_BIN;
		if (!value) {
			bins->of_row[row] = ZERO_BIN;
			continue;
		}
		residue = residue_at(&stream, row, stream.origins);
		bin = find_range(bounds, steps, residue);
		widen(bins, FIRST_RANGE_BIN + bin, residue);
		bins->residues[row] = residue;
		bins->of_row[row] = FIRST_RANGE_BIN + bin;
	}
}

VARIANTS void sort_in_fewest_steps(struct zibs_bins *bins, const struct zibs_stream *stream,
				   const struct zibs_ranges *ranges, bool repeats)
{
	if (ranges->count < 4)
		sort_by_range(bins, *stream, ranges->bounds, 2, repeats);
	else if (ranges->count < 16)
		sort_by_range(bins, *stream, ranges->bounds, 4, repeats);
	else if (ranges->count < 32)
		sort_by_range(bins, *stream, ranges->bounds, 5, repeats);
	else
		sort_by_range(bins, *stream, ranges->bounds, 7, repeats);
}

void zibs_bins_by_range(struct zibs_bins *bins, const struct zibs_stream *stream, bool repeats,
			struct zibs_ranges *ranges)
{
	/* For a small block, choosing would cost a third as much as sorting. */
	if (ranges->rows_left < stream->rows) {
		struct ranges chosen = { .bounds = ranges->bounds };

		choose_ranges(&chosen, stream, repeats);
		ranges->count = chosen.count;
		ranges->rows_left = MIN(BLOCKS_PER_CHOICE * stream->rows, ZIBS_PACK_ROWS);
	}
	ranges->rows_left -= stream->rows;
	clear_bins(bins, FIRST_RANGE_BIN + MAX_BOUNDS + 1, stream->mode);
	if (repeats)
		sort_in_fewest_steps(bins, stream, ranges, true);
	else
		sort_in_fewest_steps(bins, stream, ranges, false);
	add_if_used(bins, stream->rows, ZERO_BIN, ZIBS_BIN_ABSOLUTE);
	add_if_used(bins, stream->rows, REPEAT_BIN, ZIBS_BIN_PREVIOUS);
}
