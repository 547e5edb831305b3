/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Draws a snapshot for `zibs top`, and handles the keys that change the picture. */
#ifndef ZIBS_TOP_VIEW_H
#define ZIBS_TOP_VIEW_H

#include "query/profile/profile.h"

struct top_view {
	struct query query;
	struct field_list first_keys; /* those of --sort */
	size_t sort;		      /* 0 for those, else one more than a preset's index */
	size_t event;
	bool paused;
	bool help;
};

/* @lost counts from the start of sampling. */
void top_view_draw(const struct top_view *view, const struct profile *profile, uint64_t lost);
/* Return: whether the query has changed. */
bool top_view_press(struct top_view *view, const struct profile *profile, int key);

#endif
