/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options that say what to measure and for how long: a command, -p, -t, -G, -C, -a, -d, -D. */
#ifndef ZIBS_TARGETS_H
#define ZIBS_TARGETS_H

#include <glib.h>
#include <zibs.h>

#include "base/option_table.h"

struct targets {
	GArray *pids; /* of pid_t */
	GArray *tids;
	const char *cgroup;
	char *cpus;
	bool all;
	char **command; /* NULL-terminated, or NULL */
	uint64_t duration_ns;
	uint64_t delay_ns;
};

/* They fill in a struct targets, which starts as zeros. The command's syntax must be in order. */
extern const struct option_row targets_options[];
/* The few that say how long, for counters and sensors that cannot tell tasks apart. */
extern const struct option_row length_options[];
/* The parser of -C. */
void targets_add_cpus(void *targets, const char *list);

void targets_release(struct targets *targets);
/* Otherwise a command only says how long to measure. */
bool targets_is_command(const struct targets *targets);
/* As a shell would take it; for g_free(). */
char *targets_command_line(const struct targets *targets);
/*
 * Of a target in words, the part that may be shown to others; for g_free(). That of a command line
 * is its program, since arguments can hold passwords.
 */
char *target_without_arguments(const char *words);

#endif
