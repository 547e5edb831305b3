/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Samples for the decoder's tests. */
#ifndef ZIBS_TEST_IBS_H
#define ZIBS_TEST_IBS_H

#include <glib.h>

#include "lib/decode/decode.h"

#define for_each_field(field) for (enum zibs_field field = 0; zibs_field_info(field); (field)++)

/* One part for each way of decoding. */
extern const char *const ibs_parts[];

/* @registers is as `zibs decode` takes them. The caller destroys the sample. */
struct zibs_sample *ibs_sample(const char *part, const char *registers);
/* Every register of a unit, with random bits, but so that each rule is met often. */
void ibs_randomise(struct zibs_sample *sample, GRand *random);
/* A sample with all the registers of one unit, each 0. */
struct zibs_sample *ibs_blank_sample(const char *part, enum zibs_event_kind kind);
/* A choice by name, an address in hex, "-" if unknown; for g_free(). */
char *ibs_field_text(const struct zibs_sample *sample, enum zibs_field field);
/* @expected is like "level=dram hitm=-". @what goes into the message of a failure. */
void ibs_assert_fields(const struct zibs_sample *sample, const char *expected, const char *what);

#endif
