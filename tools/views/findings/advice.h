/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What to change about a finding. Each of these looks at one access, and returns the change and its
 * reason in an interned text, or NULL if it does not apply. Wrong advice is worse than none.
 */
#ifndef ZIBS_FINDINGS_ADVICE_H
#define ZIBS_FINDINGS_ADVICE_H

#include "views/findings/accesses.h"

typedef const char *adviser(const struct accesses_of_finding *accesses,
			    const struct sampled_access *access);

/* advice_layout.c: about the members of a struct. */
adviser advise_split, advise_reorder;
/* advice_loops.c: about the order of accesses. */
adviser advise_interchange, advise_flatten, advise_prefetch;

/* The variable, array or struct that an access touches, as the user calls it; or "the data". */
const char *advice_data_name(const struct data_names *data);

#endif
