/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One pass over a selection's samples, which feeds any number of collectors. The scan owns the
 * threads: it gives each one its own histograms, and merges those when all samples have been read.
 * So a collector says only which bins a sample goes to, and what the bins mean in the end.
 */
#ifndef ZIBS_SCAN_H
#define ZIBS_SCAN_H

#include "query/class_cache.h"
#include "query/histogram.h"
#include "query/selection.h"

#define COLLECTOR_HISTOGRAMS 3

/* Up to TILE_SAMPLES consecutive samples, which are the resolver's tile. */
struct tile {
	struct resolver *resolver;
	uint64_t selected;	     /* a bit for each sample, as for_each_sample() takes them */
	size_t input;		     /* the index of their recording */
	struct class_cache *classes; /* this collector's and thread's */
};

struct collector {
	uint32_t
		regs; /* that @add needs beyond the status registers; see zibs_cursor_want_regs() */
	struct histogram_shape shapes[COLLECTOR_HISTOGRAMS]; /* zeros for those that it lacks */
	/* On several threads at once, and in no particular order. Both functions may be NULL. */
	void (*add)(const struct tile *tile, struct histogram *histograms, void *arg);
	/* Once, also if the scan fails, and after that of earlier collectors. */
	void (*finish)(const struct histogram *histograms, void *arg);
	void *arg;
	bool timed; /* its tiles select the timer's samples too: see selection_timer() */
};

struct scan {
	const struct selection *selection;
	void (*progress)(uint64_t done, uint64_t total); /* may be NULL; on the calling thread */
	size_t thread_count; /* 0 for the default. One thread reads in the order of the files. */
	/* Unless 0: it reads only about this many samples, from all over and the same each time. */
	uint64_t most_samples;
	GArray *collectors;
};

/* The scan must then be run. */
void scan_add(struct scan *scan, const struct collector *collector);
/* Feeds and finishes the collectors, and forgets them. Without any it reads nothing. */
int scan_run(struct scan *scan, struct zibs_error *err);

/* As many as this process may run at once and as can be of use. */
size_t scan_default_threads(void);
/* Of all events and recordings, selected or not. */
uint64_t scan_samples(const struct selection *selection);

#endif
