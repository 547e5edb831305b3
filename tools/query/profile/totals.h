/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives a profile's rows their totals: the samples in them or in anything that they called. */
#ifndef ZIBS_QUERY_PROFILE_TOTALS_H
#define ZIBS_QUERY_PROFILE_TOTALS_H

#include "query/profile/profile.h"

/*
 * Return: whether rows by @keys have totals, which those by function or binary do. @groups is set
 * to what the forest must be grouped by.
 */
bool totals_groups(const struct field_list *keys, struct field_list *groups);
/* With @callers, those without samples of their own get rows too. With @rank, totals rank them. */
void totals_fill(const struct profile *profile, struct event_profile *event, bool callers,
		 bool rank);

#endif
