/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A sliding window of the latest samples, which can be written out as a recording. */
#ifndef ZIBS_WINDOW_H
#define ZIBS_WINDOW_H

#include "lib/sampler/sampler.h"

#define WINDOW_MOST_RECORDS 500000 /* samples and side-band; past it, the window gets shorter */

/* From the start of sampling. */
struct window_totals {
	uint64_t time_ns;
	uint64_t sideband_lost;
	struct zibs_unit_totals events[ZIBS_SAMPLER_MAX_EVENTS];
};

struct window;

/* @recording must outlive it. */
struct window *window_new(const struct zibs_recording *recording, uint64_t start_ns,
			  uint64_t length_ns);
void window_free(struct window *window);
/* Takes samples, without their stacks, and side-band. */
const struct zibs_sink *window_sink(struct window *window);
/* After each drain: what the sink has taken enters the window, and what is too old leaves it. */
void window_slide(struct window *window, const struct window_totals *totals);
/* Drops the samples that have entered. */
void window_restart(struct window *window, uint64_t start_ns);
int window_write(const struct window *window, int fd, struct zibs_error *err);

#endif
