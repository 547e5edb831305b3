/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a selection's blocks of samples on several threads, in no particular order. */
#ifndef ZIBS_SCAN_H
#define ZIBS_SCAN_H

#include "query/selection.h"

struct scan_block {
	const struct input *input;
	struct resolver *resolver;
	const struct zibs_sample *samples; /* all of the block's, selected or not */
	size_t count;
};

struct scan {
	const struct selection *selection;
	uint32_t regs; /* that @visit needs */
	size_t thread_count;
	/* @thread is below @thread_count. */
	void (*visit)(const struct scan_block *block, size_t thread, void *arg);
	/* Calls @visit for each selected sample, as the resolver's, and not once for the block. */
	bool by_sample;
	void *arg;
	void (*progress)(uint64_t done, uint64_t total); /* may be NULL; on the calling thread */
	/* Unless 0: reads only blocks with about this many, the same ones each time and from all
	 * over. */
	uint64_t most_samples;
};

/* As many as this process may run at once and as can be of use. */
size_t scan_default_threads(void);
/* Of all events and recordings, selected or not. */
uint64_t scan_samples(const struct selection *selection);
int scan_run(const struct scan *scan, struct zibs_error *err);

#endif
