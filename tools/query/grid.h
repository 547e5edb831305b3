/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The selected stretch of time in slices, for views that are narrowed after the scan. A cell is one
 * thread in one slice, and a collector keeps cells apart by adding its bins with grid_add().
 */
#ifndef ZIBS_GRID_H
#define ZIBS_GRID_H

#include "query/scan.h"

#define GRID_SLICES_MAX 128
#define GRID_TID_BITS 24 /* Linux uses 22 */
#define GRID_NO_TID ((1U << GRID_TID_BITS) - 1)

/*
 * Each of several recordings counts from its own start. The edges between slices are round numbers,
 * which can be typed for --time. So the first and last slice may be up to half a step off.
 */
struct time_grid {
	const struct selection *selection;
	size_t count; /* of slices; 0 if the recordings have no times */
	uint64_t step_ns;
	uint64_t edges_ns[GRID_SLICES_MAX + 1];
};

/* Fewer samples get fewer slices, so that chance does not look like phases. */
void grid_init(struct time_grid *grid, const struct selection *selection);
/* Return: the nearest slice. @time_ns is on the clock of that @input. */
size_t grid_slice_at(const struct time_grid *grid, size_t input, uint64_t time_ns);
/* Return: the nanoseconds of that stretch which lie in @slice. */
uint64_t grid_overlap(const struct time_grid *grid, size_t input, size_t slice, uint64_t start_ns,
		      uint64_t end_ns);

/*
 * Adds @bin for the resolver's sample, with its cell in the upper half of the key's last word. An
 * interval is shared among its slices, except for the first sum, which must count samples.
 * Without a @grid, all is in cell 0.
 */
void grid_add(const struct time_grid *grid, const struct tile *tile, struct histogram *histogram,
	      struct bin bin);

/*
 * Bins by cell are many, and those of past slices are not added to again. So once there are enough,
 * this hands them to @take, on one thread at a time, and empties the histogram. Keys may recur.
 */
void grid_drain(struct histogram *histogram,
		void (*take)(const struct histogram *histogram, void *arg), void *arg);

/* Takes the cell out of that word again. */
static inline uint32_t grid_take_cell(uint64_t *word)
{
	uint32_t cell = *word >> 32;

	*word &= UINT32_MAX;
	return cell;
}

static inline size_t cell_slice(uint32_t cell)
{
	return cell >> GRID_TID_BITS;
}

static inline uint32_t cell_tid(uint32_t cell)
{
	return cell & GRID_NO_TID;
}

#endif
