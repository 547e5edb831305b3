/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The CPU time that a recording's target used, and how its command ended. */
#ifndef ZIBS_USAGE_H
#define ZIBS_USAGE_H

#include "lib/file/reader.h"
#include "run/run.h"

/* Either may be ZIBS_UNKNOWN. */
struct usage {
	uint64_t cpu_ns;
	uint64_t exit_status; /* as a shell gives it; of one whole command, or of any that failed */
};

struct usage_clocks {
	uint64_t children_ns; /* of the processes that zibs has waited for */
	uint64_t targets_ns;  /* of those that it was aimed at; may be ZIBS_UNKNOWN */
	bool in_mid_run;      /* the command had been running already */
};

struct usage_clocks usage_clocks_read(const struct run *run);
/* Adds what @run has used since @start to a recording. The writer keeps any failure. */
void usage_attach(struct zibs_writer *writer, const struct run *run,
		  const struct usage_clocks *start);
void usage_write(struct zibs_writer *writer, struct usage usage);
struct usage usage_read(const struct zibs_reader *reader);

#endif
