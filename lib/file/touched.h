/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Roughly where a recording's samples loaded or stored, in any process and at any time. */
#ifndef ZIBS_TOUCHED_H
#define ZIBS_TOUCHED_H

#include "lib/file/loader.h"

/* free() the array. */
struct zibs_touched {
	uint64_t *granules; /* in order */
	size_t count;
	size_t capacity;
};

/* Reads every block. Return: 0 or -ENOMEM. */
int zibs_touched_find(struct zibs_touched *touched, const struct zibs_reader *reader);
/* False only if no sample has a data address from @start up to @end. */
bool zibs_touched_overlaps(const struct zibs_touched *touched, uint64_t start, uint64_t end);

#endif
