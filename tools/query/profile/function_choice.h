/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the function of a profile that a name typed by the user means. The profile's keys must
 * start with symbol and dso.
 */
#ifndef ZIBS_FUNCTION_CHOICE_H
#define ZIBS_FUNCTION_CHOICE_H

#include "query/profile/profile.h"

struct function_choice {
	GPtrArray *rows; /* of struct row, from the top down; never empty */
	bool inlined;	 /* no function has that name, but these have one that does inlined */
};

/* With no @typed name, all that have a symbol. The caller frees the rows, after a failure too. */
int functions_choose(struct function_choice *choice, const struct profile *profile,
		     const struct event_profile *event, const char *typed, struct zibs_error *err);

#endif
