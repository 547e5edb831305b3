/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The main loop of `zibs top`: it samples into a window, and redraws the screen. */
#ifndef ZIBS_TOP_H
#define ZIBS_TOP_H

#include "query/profile/profile.h"
#include "record/recorder.h"

struct top_options {
	struct record_options record; /* what to sample, and the targets */
	struct query query;
	struct where *where;
	uint64_t window_ns;
	uint64_t refresh_ns;
};

/* Return: the exit status. */
int top_run(const struct top_options *options);

#endif
