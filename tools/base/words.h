/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the things in a recording are called, the same in every command. */
#ifndef ZIBS_WORDS_H
#define ZIBS_WORDS_H

#include "lib/causes.h"

/* By enum zibs_source, as --source takes them. */
extern const char *const source_names[ZIBS_SOURCE_TIMER + 1];
/* Of a recording, whose source may be one that this zibs does not know. */
const char *source_name(enum zibs_source source);
/* What a period counts: "ops", "cycles", "fetches", "ns" or "events". */
const char *period_unit(const struct zibs_event *event);

/* These return text for g_free(). */
char *duration_words(uint64_t duration_ns);
/* Such as "loads that missed for over 128 cycles"; NULL if the hardware filtered nothing. */
char *filter_words(const struct zibs_event *event);
/* How to get the samples that @option of `zibs record` takes, on the machine of @recording. */
const char *ibs_remedy(const struct zibs_recording *recording, const char *option);

#endif
