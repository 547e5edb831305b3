/* SPDX-License-Identifier: GPL-2.0-or-later */
/* This process's place in a job that mpirun or srun started, and file names that tell it apart. */
#ifndef ZIBS_LAUNCHER_H
#define ZIBS_LAUNCHER_H

#include "lib/file/reader.h"

/* Each is ZIBS_UNKNOWN where the launcher does not say, and all are without one. */
struct job_place {
	uint64_t rank;
	uint64_t ranks;
	uint64_t ranks_here; /* on this host */
};

struct job_place launcher_place(void);
/*
 * Fills in %h, %p, %r and %%; any other % is itself. @option is the one that gave @pattern.
 * Return: the name, interned; or NULL after a message.
 */
const char *launcher_expand(const char *pattern, const char *option);
/* Warns of a name that the job's other ranks would seem to write to as well. */
void launcher_warn_if_shared(const char *name, const char *option);
/*
 * Return: for g_free(), the CPUs that this rank is bound to, if the job's ranks are too many to
 * have a ring on every CPU; else NULL.
 */
char *launcher_bound_cpus(void);

/* Does nothing without a rank. The writer keeps any failure. */
void job_place_write(struct zibs_writer *writer, struct job_place place);
struct job_place job_place_read(const struct zibs_reader *reader);

#endif
