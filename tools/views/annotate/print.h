/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An annotated function as tables and sentences. In text, shares are of the function's. */
#ifndef ZIBS_ANNOTATE_PRINT_H
#define ZIBS_ANNOTATE_PRINT_H

#include "output/table.h"
#include "views/annotate/annotation.h"

struct annotation_style {
	bool whole;   /* also long stretches that have next to no samples */
	bool source;  /* source lines in place of instructions */
	size_t width; /* of the terminal, or 0 */
};

/* Such as "chase in app (app.c:12): 30.0% of ops, 98.2% of miss latency"; for g_free(). */
char *annotation_title(const struct annotation *annotation);
/* What is missing, moved or stale, as sentences; for g_strfreev(). */
char **annotation_notes(const struct annotation *annotation);

/* Why figures are missing, and what else is worth a look, for them all; for g_strfreev(). */
char **annotations_notes(const struct profile *profile, const GPtrArray *annotations,
			 bool point_elsewhere);

/*
 * The function's source, file by file, or its instructions beside their source. Whoever passes
 * these texts on must name the files that they came from: annotation->files with a path ->found.
 */
struct table *annotation_table(const struct annotation *annotation,
			       const struct annotation_style *style);

/* @notes are about them all. */
void annotations_print_text(const GPtrArray *annotations, char **notes,
			    const struct annotation_style *style);
void annotations_print_csv(const GPtrArray *annotations, char **notes, bool source);
void annotations_print_json(const GPtrArray *annotations, char **notes);

/* The parts that the formats share. */

/* A metric of the report by its name; a share is of the function's if @local, else of all. */
struct cell annotation_figure(const struct annotation *annotation, const struct figures *figures,
			      const char *name, bool local);
/* The level that figures_main_level() picks, or NULL; and the percentage of the loads it served. */
const char *annotation_level(const struct annotation *annotation, const struct figures *figures,
			     struct cell *percent);

#endif
