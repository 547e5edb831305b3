/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One recording in other tools' formats. Of a stack they hold functions and the addresses of
 * mapped code, and never its copy or registers, which are the program's data.
 */
#ifndef ZIBS_EXPORT_H
#define ZIBS_EXPORT_H

#include <stdio.h>

#include "query/profile/weighting.h"

struct export_job {
	const struct selection *selection;
	/* The rest is for formats that hold one event, which is then the only wanted one. */
	const struct profile *profile; /* without keys */
	const struct call_tree *tree;  /* from flame_collect() */
	struct weighting weighting;
	char **notes; /* what the reader must know, as sentences */
	/* A format with EXPORT_COUNTS has only this, and a selection that only lists the inputs. */
	const struct counts *counts;
};

#define EXPORT_BINARY (1U << 0)
#define EXPORT_ONE_EVENT (1U << 1)
#define EXPORT_WEIGHED (1U << 2)   /* it takes --weight */
#define EXPORT_RECORDING (1U << 3) /* zibs reads it back */
#define EXPORT_FLAME (1U << 4)	   /* it reads the tree, of which the others need only the notes */
#define EXPORT_COUNTS (1U << 5)	   /* it is for a compiler: of one binary, from many recordings */

struct export_format {
	const char *name;
	const char *alias; /* may be NULL */
	const char *default_output;
	const char *help;
	unsigned int flags;
	/* It need not test @to for errors. */
	int (*write)(const struct export_job *job, FILE *to, struct zibs_error *err);
};

/* The linker gathers these, so a new format is one new file. It takes the members above. */
#define DEFINE_EXPORT_FORMAT(...)                                          \
	static const struct export_format export_format = { __VA_ARGS__ }; \
	static const struct export_format *const export_format_entry       \
		__attribute__((used, section("zibs_export_formats"))) = &export_format

/* Return: NULL past the last. */
const struct export_format *export_format_at(size_t index);

/* For g_strfreev(). */
char **export_notes(const struct export_job *job);
/* Lines on what was recorded, and then the job's notes. */
GPtrArray *export_captions(const struct export_job *job);
/* @text for a line that other tools split and match; for g_string_free(). Never empty. */
GString *export_line_text(const char *text);

#endif
