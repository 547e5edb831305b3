/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options of a recorder that is always on: when it starts a new file, and what it keeps. */
#ifndef ZIBS_ROTATION_OPTIONS_H
#define ZIBS_ROTATION_OPTIONS_H

#include "base/option_table.h"

/* A number that is 0 was not given. */
struct rotation_options {
	bool switches;
	uint64_t interval_ns;
	uint64_t file_bytes;
	uint64_t window_ns; /* of --overwrite */
	uint64_t max_files;
	bool pprof;
};

extern const struct option_row rotation_option_table[];

static inline bool rotation_is_wanted(const struct rotation_options *options)
{
	return options->switches || options->window_ns;
}

#endif
