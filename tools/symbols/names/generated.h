/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The symbolizer's side of generated code, whose places depend on the time: see jit_history.h. */
#ifndef ZIBS_GENERATED_H
#define ZIBS_GENERATED_H

#include "symbols/jit/jit_history.h"

/* One thread's means of finding code. Only its locations may be given to the symbolizer. */
struct locator {
	struct symbolizer *symbolizer;
	const bool *dated; /* by binary */
	struct dated_place *cache;
};

void locator_init(struct locator *locator, struct symbolizer *symbolizer);
void locator_release(struct locator *locator);
void locator_date(struct locator *locator, const struct zibs_sample *sample,
		  struct zibs_location *location);

/* As zibs_cursor_locate(), for the address of code. */
static inline bool locate_code(struct locator *locator, struct zibs_cursor *cursor,
			       const struct zibs_sample *sample, uint64_t address,
			       struct zibs_location *location)
{
	if (!zibs_cursor_locate(cursor, sample, address, location))
		return false;
	if (locator->dated[location->binary])
		locator_date(locator, sample, location);
	return true;
}

/* Put together on first use: from the recording, from what was watched, and from files. */
struct jit_history *symbolizer_history(struct symbolizer *symbolizer);
/* NULL unless @location is in generated code that has a name. */
const struct jit_code *symbolizer_generated(struct symbolizer *symbolizer,
					    const struct zibs_location *location);

#endif
