/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Sorts a stream's rows into bins, in one pass. A bin's base and width follow from the rows that
 * it got, so any sorting is correct, and a poor one only costs bits.
 */
#ifndef ZIBS_BINS_H
#define ZIBS_BINS_H

#include "lib/file/columns.h"

/* The bits @mask of @values; each less its origin >> @origin_shift, unless @origins is NULL. */
struct zibs_stream {
	const uint64_t *values;
	const uint64_t *origins;
	uint64_t mask;
	size_t rows;
	unsigned int origin_shift;
	enum zibs_bin_mode mode; /* which says the same as @origins, to a reader */
};

/* A row's residue is what its bin has to store: its value less its origin. */
struct zibs_bins {
	size_t count;			/* some of them may have no row */
	uint64_t in_all[ZIBS_MAX_BINS]; /* the bits that are set in all the bin's residues */
	uint64_t in_any[ZIBS_MAX_BINS];
	uint8_t modes[ZIBS_MAX_BINS];
	uint8_t of_row[ZIBS_PACK_ROWS];
	uint64_t residues[ZIBS_PACK_ROWS]; /* by row; may be unset where its bin has one residue */
};

static inline unsigned int zibs_bit_length(uint64_t value)
{
	return value ? 64 - __builtin_clzll(value) : 0;
}

/* Return: whether all rows have one residue. If so there is one bin, and @of_row is not set. */
bool zibs_bins_if_constant(struct zibs_bins *bins, const struct zibs_stream *stream);
/* For noise, and no origins: one bin. Neither @of_row nor @residues is set. */
void zibs_bins_as_one(struct zibs_bins *bins, const struct zibs_stream *stream);
/*
 * For few distinct values, and no origins: each gets a bin. If the lowest bits of the mask are a
 * @counter, values that differ only below its three leading bits share one.
 */
void zibs_bins_by_value(struct zibs_bins *bins, const struct zibs_stream *stream, uint64_t counter);
/* For addresses and times: by the ranges in which some of the rows, or of recent ones, cluster. */
void zibs_bins_by_range(struct zibs_bins *bins, const struct zibs_stream *stream, bool repeats,
			struct zibs_ranges *ranges);

#endif
