/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The names of the causes of lost samples, and of gaps in sampling. */
#ifndef ZIBS_CAUSES_H
#define ZIBS_CAUSES_H

#include "lib/recording.h"

struct zibs_cause {
	const char *key; /* in JSON and in the public API */
	const char *words;
};

/* By enum zibs_loss_cause and enum zibs_gap_cause; a slot for a later cause has NULLs. */
extern const struct zibs_cause zibs_loss_causes[ZIBS_CAUSE_SLOTS];
extern const struct zibs_cause zibs_gap_causes[ZIBS_CAUSE_SLOTS];

#endif
