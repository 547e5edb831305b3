/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A histogram of how long calls took, with 32 bins for each power of two. */
#ifndef ZIBS_STAT_DURATIONS_H
#define ZIBS_STAT_DURATIONS_H

#include <stdbool.h>
#include <stdint.h>

#define DURATION_BINS (60 * 32)
#define DURATION_OCTAVES 64

/* All zero is empty. */
struct durations {
	const char *region; /* never freed */
	uint64_t calls;
	uint64_t total_ns;
	uint64_t max_ns;
	uint64_t bins[DURATION_BINS];
};

/* The calls that took at least @from_ns, and less than @to_ns, which is twice that. */
struct duration_octave {
	uint64_t from_ns, to_ns;
	uint64_t calls;
};

void durations_add(struct durations *durations, uint64_t duration_ns);
void durations_merge(struct durations *sum, const struct durations *more);
/* What this @share of the calls took at most, to within 2%. There must be some. */
uint64_t durations_quantile(const struct durations *durations, double share);
/* Return: how many there are, from the shortest call's to the longest's. */
unsigned int durations_octaves(const struct durations *durations,
			       struct duration_octave octaves[DURATION_OCTAVES]);

#endif
