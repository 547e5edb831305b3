/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A sample's nearest frame of own code, which the fields own_symbol and own_line give. */
#ifndef ZIBS_OWN_FIELDS_H
#define ZIBS_OWN_FIELDS_H

#include "query/resolver.h"
#include "symbols/lines/own_code.h"

/* Of the resolver's sample. It looks among the callers if the cursor wants ZIBS_WANT_STACKS. */
struct own_frame resolver_own_frame(struct resolver *resolver);
/* As symbolizer_own_frame(), but each location is looked up once. */
struct own_frame resolver_own_frame_at(struct resolver *resolver,
				       const struct zibs_location *locations, size_t count);

#endif
