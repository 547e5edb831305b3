/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lists the distinct code addresses that the selected samples fall on. */
#ifndef ZIBS_HITS_H
#define ZIBS_HITS_H

#include "query/selection.h"

struct hit {
	size_t input;
	struct zibs_location location;
	const char *symbol; /* interned, or NULL */
	bool sampled;	    /* else it is only a frame of some stack */
};

/*
 * With @everything it adds stacks' frames, and resolves the samples' data, after which the
 * symbolizers have opened all that any view would. Return: an array of struct hit, by input, binary
 * and offset; or NULL.
 */
GArray *hits_gather(const struct selection *selection, bool everything,
		    void (*progress)(uint64_t done, uint64_t total), struct zibs_error *err);

#endif
