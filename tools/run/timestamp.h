/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One moment by two clocks, for converting the TSC's ticks to the time of samples. */
#ifndef ZIBS_TIMESTAMP_H
#define ZIBS_TIMESTAMP_H

#include <sys/param.h>

#include "lib/util.h"

#define TIMESTAMP_TRIES 8

struct timestamp {
	uint64_t ns;
	uint64_t ticks;
};

/* Of several tries, the one that was least interrupted. */
static inline struct timestamp timestamp_now(void)
{
	uint64_t least = UINT64_MAX;
	struct timestamp best = { 0 };

	for (int i = 0; i < TIMESTAMP_TRIES; i++) {
		uint64_t before = __builtin_ia32_rdtsc(), ns = zibs_now_ns(),
			 length = __builtin_ia32_rdtsc() - before;

		if (length < least)
			best = (struct timestamp){ ns, before + length / 2 };
		least = MIN(least, length);
	}
	return best;
}

#endif
