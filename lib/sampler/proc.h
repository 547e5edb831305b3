/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Side-band read from /proc: what perf has not told. */
#ifndef ZIBS_PROC_H
#define ZIBS_PROC_H

#include "lib/sampler/mapping.h"
#include "lib/sampler/tasks.h"

/* All zero, with @data as wanted, is a fresh one. */
struct zibs_proc {
	bool data;   /* also the mappings that hold no code */
	bool denied; /* some process's mappings could not be read */
	struct zibs_binary_cache binaries;
};

/* A process as /proc showed it. */
struct zibs_proc_reading {
	uint32_t pid;
	struct zibs_tasks threads;
	char *maps; /* NULL for a kernel thread, or for a process that has gone */
};

/* Return: 0 or -ENOMEM. Release it after a failure too. */
int zibs_proc_read(struct zibs_proc *proc, uint32_t pid, struct zibs_proc_reading *reading);
void zibs_proc_reading_release(struct zibs_proc_reading *reading);
/* Pours its threads' names and then its mappings, by address, as holding from @time_ns. Once. */
int zibs_proc_pour_reading(struct zibs_proc *proc, struct zibs_proc_reading *reading,
			   uint64_t time_ns, const struct zibs_sink *sink);
/* Reads and pours. */
int zibs_proc_pour(struct zibs_proc *proc, uint32_t pid, uint64_t time_ns,
		   const struct zibs_sink *sink);

#endif
