/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the views of `zibs bandwidth` go, and in which form. */
#ifndef ZIBS_BANDWIDTH_OUTPUT_H
#define ZIBS_BANDWIDTH_OUTPUT_H

#include "cli/destination.h"
#include "counters/bandwidth/bandwidth.h"
#include "output/cell.h"

struct bandwidth_output {
	enum format format;
	bool uprof;
	bool per_channel;
	struct destination to;
	const struct zibs_recording *recording; /* NULL for a live run */

	bool has_intervals;
};

/* Whether a program reads standard output, so that a command's own output must stay out of it. */
bool bandwidth_output_needs_stdout(const struct bandwidth_output *output);
/* A bandwidth_view_fn for a struct bandwidth_output. */
int bandwidth_output_show(const struct bandwidth_view *view, void *arg);

#endif
