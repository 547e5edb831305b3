// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>

#include "counters/stat/durations.h"

#define KEPT_BITS 6 /* of a duration, from its highest down */
#define BINS_PER_OCTAVE (1U << (KEPT_BITS - 1))

static unsigned int bin_of(uint64_t duration_ns)
{
	unsigned int shift = MAX(g_bit_storage(duration_ns), KEPT_BITS) - KEPT_BITS;

	return shift * BINS_PER_OCTAVE + (duration_ns >> shift);
}

static uint64_t start_of(unsigned int bin)
{
	unsigned int shift = MAX(bin / BINS_PER_OCTAVE, 1) - 1;

	return (uint64_t)(bin - shift * BINS_PER_OCTAVE) << shift;
}

void durations_add(struct durations *durations, uint64_t duration_ns)
{
	durations->calls++;
	durations->total_ns += duration_ns;
	durations->max_ns = MAX(durations->max_ns, duration_ns);
	durations->bins[bin_of(duration_ns)]++;
}

void durations_merge(struct durations *sum, const struct durations *more)
{
	sum->calls += more->calls;
	sum->total_ns += more->total_ns;
	sum->max_ns = MAX(sum->max_ns, more->max_ns);
	for (unsigned int bin = 0; bin < DURATION_BINS; bin++)
		sum->bins[bin] += more->bins[bin];
}

uint64_t durations_quantile(const struct durations *durations, double share)
{
	uint64_t below = durations->bins[0];
	unsigned int bin = 0;

	while ((double)below < share * (double)durations->calls)
		below += durations->bins[++bin];
	return MIN(start_of(bin) + (start_of(bin + 1) - start_of(bin)) / 2, durations->max_ns);
}

unsigned int durations_octaves(const struct durations *durations,
			       struct duration_octave octaves[DURATION_OCTAVES])
{
	unsigned int count = 0;

	for (unsigned int bin = 0; durations->calls && bin <= bin_of(durations->max_ns); bin++) {
		uint64_t to_ns = 1ULL << g_bit_storage(start_of(bin));

		if (!count && !durations->bins[bin])
			continue;
		if (!count || octaves[count - 1].to_ns != to_ns)
			octaves[count++] =
				(struct duration_octave){ to_ns > 2 ? to_ns / 2 : 0, to_ns };
		octaves[count - 1].calls += durations->bins[bin];
	}
	return count;
}
