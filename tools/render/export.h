/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One recording in other tools' formats. Of a stack they hold functions and the addresses of
 * mapped code, and never its copy or registers, which are the program's data.
 */
#ifndef ZIBS_EXPORT_H
#define ZIBS_EXPORT_H

#include <stdio.h>

#include "analysis/weighing.h"

struct export_job {
	const struct selection *selection;
	/* The rest is for formats that hold one event, which is then the only wanted one. */
	const struct profile *profile; /* without keys */
	const struct call_tree *tree;  /* from flame_build() */
	struct weighing weighing;
	char **notes; /* what the reader must know, as sentences */
};

int export_perf_data(const struct export_job *job, FILE *to, struct zibs_error *err);
int export_uprof(const struct export_job *job, FILE *to, struct zibs_error *err);
int export_folded(const struct export_job *job, FILE *to, struct zibs_error *err);
int export_flame_graph(const struct export_job *job, FILE *to, struct zibs_error *err);
int export_perf_script(const struct export_job *job, FILE *to, struct zibs_error *err);
int export_pprof(const struct export_job *job, FILE *to, struct zibs_error *err);

/* For g_strfreev(). */
char **export_notes(const struct export_job *job);
/* @text for a line that other tools split and match; for g_string_free(). Never empty. */
GString *export_line_text(const char *text);

#endif
