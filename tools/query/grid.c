// SPDX-License-Identifier: GPL-2.0-or-later
#include "lib/decode/wall.h"
#include "query/grid.h"

#define SLICES_LEAST 12
#define SLICES_MOST 125
#define SAMPLES_PER_SLICE 40
#define DRAINED_BINS 32000 /* so few stay in the CPU's cache */

static uint64_t since_start(const struct input *input, uint64_t time_ns)
{
	return time_ns - MIN(time_ns, input->summary->run.start_ns);
}

/* Return: the least of 1, 2, 5, 10, 20 and so on that cuts @length into no more than @parts. */
static uint64_t round_step(uint64_t length, size_t parts)
{
	static const uint64_t factors[] = { 1, 2, 5 };

	for (uint64_t power = 1;; power *= 10)
		for (size_t i = 0; i < G_N_ELEMENTS(factors); i++)
			if (factors[i] * power > length / parts)
				return factors[i] * power;
}

void grid_init(struct time_grid *grid, const struct selection *selection)
{
	size_t parts =
		CLAMP(scan_samples(selection) / SAMPLES_PER_SLICE, SLICES_LEAST, SLICES_MOST);
	uint64_t first = UINT64_MAX, end = 0, step;

	*grid = (struct time_grid){ .selection = selection };
	for (size_t i = 0; i < selection->input_count; i++) {
		const struct input *input = &selection->inputs[i];
		const struct zibs_run_totals *run = &input->summary->run;
		bool clipped = input->span.last_ns < run->end_ns;

		if (!run->end_ns)
			return;
		first = MIN(first, since_start(input, input->span.first_ns));
		end = MAX(end, since_start(input, clipped ? input->span.last_ns + 1 : run->end_ns));
	}
	if (end <= first || end > INT64_MAX)
		return;
	step = grid->step_ns = round_step(end - first, parts);
	grid->edges_ns[grid->count++] = first;
	for (uint64_t edge = (first + step / 2) / step * step + step; edge + step / 2 < end;
	     edge += step)
		grid->edges_ns[grid->count++] = edge;
	grid->edges_ns[grid->count] = end;
}

size_t grid_slice_at(const struct time_grid *grid, size_t input, uint64_t time_ns)
{
	uint64_t ns = since_start(&grid->selection->inputs[input], time_ns);

	if (grid->count < 2 || ns < grid->edges_ns[1])
		return 0;
	return MIN(1 + (ns - grid->edges_ns[1]) / grid->step_ns, grid->count - 1);
}

uint64_t grid_overlap(const struct time_grid *grid, size_t input, size_t slice, uint64_t start_ns,
		      uint64_t end_ns)
{
	const struct input *of = &grid->selection->inputs[input];
	uint64_t from = MAX(since_start(of, start_ns), grid->edges_ns[slice]);
	uint64_t to = MIN(since_start(of, end_ns), grid->edges_ns[slice + 1]);

	return to - MIN(from, to);
}

static struct bin add_in_cell(struct histogram *histogram, struct bin bin, uint64_t cell)
{
	size_t key_words = histogram->bins.key_words;
	struct bin added = histogram_add(histogram);

	for (size_t i = 0; i < key_words; i++)
		added.key[i] = bin.key[i];
	for (size_t i = 0; i < histogram->bins.entry_words - key_words; i++)
		added.sums[i] = bin.sums[i];
	added.key[key_words - 1] |= cell << 32;
	return added;
}

static uint32_t cell_of(const struct zibs_sample *sample, size_t slice)
{
	return slice << GRID_TID_BITS |
	       (sample->flags & ZIBS_SAMPLE_NO_TASK ? GRID_NO_TID : MIN(sample->tid, GRID_NO_TID));
}

static void add_interval(const struct time_grid *grid, const struct tile *tile,
			 struct histogram *histogram, struct bin bin, uint64_t length_ns)
{
	const struct zibs_sample *sample = tile->resolver->sample;
	size_t sum_count = histogram->bins.entry_words - histogram->bins.key_words;
	uint64_t end_ns = sample->time_ns + MIN(length_ns, UINT64_MAX - sample->time_ns);
	size_t first = grid_slice_at(grid, tile->input, sample->time_ns);
	size_t last = grid_slice_at(grid, tile->input, end_ns);
	uint64_t left_ns = length_ns;

	for (size_t slice = first; slice <= last; slice++) {
		struct bin part = add_in_cell(histogram, bin, cell_of(sample, slice));
		uint64_t part_ns = slice == last ? left_ns :
						   grid_overlap(grid, tile->input, slice,
								sample->time_ns, end_ns);

		left_ns -= part_ns;
		part.sums[0] *= slice == first;
		for (size_t i = 1; i < sum_count; i++)
			part.sums[i] *= (double)part_ns / (double)length_ns;
	}
}

void grid_add(const struct time_grid *grid, const struct tile *tile, struct histogram *histogram,
	      struct bin bin)
{
	const struct zibs_sample *sample = tile->resolver->sample;
	uint64_t length_ns;

	if (!grid)
		add_in_cell(histogram, bin, 0);
	else if (zibs_wall_get(sample, ZIBS_WALL_DURATION, &length_ns) && length_ns)
		add_interval(grid, tile, histogram, bin, length_ns);
	else
		add_in_cell(histogram, bin,
			    cell_of(sample, grid_slice_at(grid, tile->input, sample->time_ns)));
}

void grid_drain(struct histogram *histogram,
		void (*take)(const struct histogram *histogram, void *arg), void *arg)
{
	static GMutex lock;
	struct map *bins = &histogram->bins;

	if (bins->count < DRAINED_BINS)
		return;
	histogram_flush(histogram);
	g_mutex_lock(&lock);
	take(histogram, arg);
	g_mutex_unlock(&lock);
	memset(bins->slots, 0, ((size_t)bins->slot_mask + 1) * sizeof(*bins->slots));
	bins->count = 0;
}
