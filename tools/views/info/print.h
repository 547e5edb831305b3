/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a recording holds and lost. */
#ifndef ZIBS_INFO_PRINT_H
#define ZIBS_INFO_PRINT_H

#include "base/words.h"
#include "output/table.h"
#include "query/input.h"

/* @verbose bears on text alone: JSON always has everything, and CSV is a row for each event. */
void info_print(const struct input *input, enum format format, bool verbose);
void info_print_text(const struct input *input, bool verbose);

/* Adds an object with a member for each cause, as every JSON has its losses and gaps. */
void json_put_causes(struct json_object *object, const char *key, const struct zibs_cause *causes,
		     const uint64_t *totals);

/* These return text for g_free(), or NULL where the recording does not tell. */
char *info_start_date(const struct input *input);
char *info_build_id(const struct zibs_binary *binary);

#endif
