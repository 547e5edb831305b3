/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A recording as a perf.data. */
#ifndef ZIBS_PERF_EXPORT_H
#define ZIBS_PERF_EXPORT_H

#include "lib/file/reader.h"

struct zibs_perf_export_opts {
	uint64_t first_ns; /* of the samples to keep, both included */
	uint64_t last_ns;
	void (*progress)(uint64_t done, uint64_t total); /* may be NULL */
	/* May be NULL. Gives the frames to write in place of those recorded; no copy is ever
	 * written. */
	const struct zibs_stack *(*unwind)(const struct zibs_sample *sample, void *arg);
	bool (*keep)(const struct zibs_sample *sample, void *arg); /* may be NULL */
	void *arg;
	bool with_timer; /* the one beside IBS Op, which perf can only show as an event of its own
			  */
};

/* Unless @fd is an empty regular file, it gets the form that `perf record -o -` writes. */
int zibs_perf_export(const struct zibs_reader *reader, const struct zibs_perf_export_opts *opts,
		     int fd, struct zibs_error *err);

#endif
