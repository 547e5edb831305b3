/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `zibs annotate` says about functions. People get shares of the function's own samples. */
#ifndef ZIBS_ANNOTATE_DOCUMENT_H
#define ZIBS_ANNOTATE_DOCUMENT_H

#include "output/document.h"
#include "views/annotate/annotation.h"

struct annotation_style {
	bool whole;   /* also long stretches that have next to no samples */
	bool source;  /* source lines in place of instructions */
	size_t width; /* of the terminal, or 0 */
};

/* Why figures are missing, and what else is worth a look, for them all. */
void annotations_add_notes(struct doc *doc, const struct profile *profile,
			   const GPtrArray *annotations, bool point_elsewhere);
/* All but those notes. @annotations must outlive @doc. */
void annotations_document(struct doc *doc, const GPtrArray *annotations,
			  const struct annotation_style *style);

/* The parts of one function's section. */

/* Such as "chase in app (app.c:12): 30.0% of ops, 98.2% of miss latency". */
void annotation_add_title(struct doc *doc, const struct annotation *annotation);
/* What is missing, moved or stale. */
void annotation_add_notes(struct doc *doc, const struct annotation *annotation);
/* For people: the lines with the most ops, latency or mispredictions, from the top down. */
void annotation_add_hot_lines(struct doc *doc, const struct annotation *annotation, size_t width);
/*
 * For people: its source, file by file, or its instructions beside their source. Whoever passes
 * these texts on must name the files that they came from: annotation->files with a path ->found.
 */
void annotation_add_listing(struct doc *doc, const struct annotation *annotation,
			    const struct annotation_style *style);

/* The figures that each row has. @figures is NULL where there were no samples. */

/* A metric of the report by its name; a share is of the function's if @local, else of all. */
struct cell annotation_figure(const struct annotation *annotation, const struct figures *figures,
			      const char *name, bool local);
/* Return: a bit for each column that this function has figures for, and @room cells can hold. */
uint32_t annotation_choose_columns(const struct annotation *annotation, size_t room);
/* People get the @shown columns, and programs all the report's. */
void annotation_put_figures(struct doc *row, const struct annotation *annotation,
			    const struct figures *figures, uint32_t shown);

#endif
