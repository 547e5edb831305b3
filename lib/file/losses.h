/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The times at which side-band may have been lost, and so what was told before no longer holds. */
#ifndef ZIBS_LOSSES_H
#define ZIBS_LOSSES_H

#include "lib/file/maps.h"

/* All zero is none; free() the array. */
struct zibs_losses {
	struct zibs_range *spans; /* apart from each other, and in order */
	size_t count;
	size_t capacity;
};

/* A loss that starts earlier than the last one is joined with all since. Return: 0 or -ENOMEM. */
int zibs_losses_add(struct zibs_losses *losses, uint64_t start_ns, uint64_t end_ns);
/* Whether what was told at @told_ns still holds at @time_ns. Narrows @times to where that is so. */
bool zibs_losses_spare(const struct zibs_losses *losses, uint64_t told_ns, uint64_t time_ns,
		       struct zibs_range *times);

#endif
