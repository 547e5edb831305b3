/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A recorded stack as places in binaries, whether it is a list of addresses or a copy. */
#ifndef ZIBS_UNWIND_H
#define ZIBS_UNWIND_H

#include "symbols/symbols.h"
#include "symbols/unwind/stack_walk.h"

struct link {
	uint64_t address; /* where the code was interrupted, or a return address less one */
	bool mapped;
	struct zibs_location location;
};

/* As the interrupt found it. */
struct chain {
	size_t count;
	size_t kernel_count; /* these come first */
	enum stack_cut cut;
	bool unwound;		      /* the user's come from a copy, not from frame pointers */
	struct link links[CHAIN_MAX]; /* innermost first */
};

/* One thread's. */
struct unwinder;

struct unwinder *unwinder_create(const struct zibs_reader *reader, struct symbolizer *symbolizer);
void unwinder_destroy(struct unwinder *unwinder);
/* Up to @limit links of a sample that has a stack. They live until the next call. */
const struct chain *unwinder_walk(struct unwinder *unwinder, struct zibs_cursor *cursor,
				  const struct zibs_sample *sample, size_t limit);
/* Whether the code there is known to have set no frame pointer, so that such a walk skips its
 * caller. */
bool unwinder_is_frameless(struct unwinder *unwinder, const struct zibs_location *location);

#endif
