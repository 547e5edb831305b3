/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A function's samples, by instruction and by source line. print.h makes tables. */
#ifndef ZIBS_ANNOTATION_H
#define ZIBS_ANNOTATION_H

#include "query/profile/profile.h"
#include "symbols/lines/lines.h"
#include "symbols/lines/source_file.h"

#define KNOWN_LEVELS (ZIBS_LEVEL_MISS_BUFFER + 1)

/* Where a pointer to these is NULL, there were no samples. */
struct figures {
	struct tally tallies[TALLY_MAX]; /* by the event's plan */
	struct {
		double loads; /* both are weighted by period */
		double cycles;
	} levels[KNOWN_LEVELS];
};

/* Where some code came from. */
struct origin {
	struct source_line line;	/* the innermost */
	const struct source_file *file; /* of that line, if it has one */
	const char *inlined;	  /* the function that the line is in, if it is not this one */
	struct source_line outer; /* the line in this function */
};

struct annotated_instruction {
	uint64_t offset;
	uint64_t address; /* as linked; without the binary, the offset */
	const char *text; /* with its target's name; NULL without the binary */
	const char
		*data; /* the member that it loads or stores, if it was sampled and that is known */
	bool jumped_to;
	struct origin origin;
	struct figures *figures;
};

struct annotated_line {
	struct origin origin;	/* of its most prominent instruction */
	bool inlined_elsewhere; /* too, and sampled there */
	struct figures *figures;
};

struct annotation {
	const struct event_profile *event;
	const char *symbol;
	const char *dso;
	const struct zibs_binary *binary;
	struct object *object; /* or NULL */
	struct figures total;
	struct source_line start;  /* of its first instruction that has a line */
	struct zibs_error no_code; /* these two have a cause if that is missing */
	struct zibs_error no_lines;
	GArray *instructions; /* by address; without the binary, only the sampled ones */
	GArray *lines;	      /* all that have code, by file and number; its own file first */
	GPtrArray *files;     /* of struct source_file, in that order; missing ones too */
	GStringChunk *texts;
};

struct annotation_query {
	const struct profile *profile; /* its keys start with symbol and dso */
	const struct event_profile *event;
	const struct row *const *rows; /* of @event; those without a symbol are passed over */
	size_t row_count;
	bool intel;	     /* syntax */
	bool running_kernel; /* its memory may be read, which tells where KASLR put it */
};

/*
 * A row gives an annotation for each build that has its function, in the order of the rows.
 * Return: an array that frees them, which is filled when @scan runs. The profile must outlive it.
 */
GPtrArray *annotations_collect(const struct annotation_query *query, struct scan *scan);
/* The same in a pass of its own. Return: NULL after a failure. */
GPtrArray *annotations_build(const struct annotation_query *query, struct zibs_error *err);

/* @from may be NULL. */
void figures_add(struct figures *into, const struct figures *from);
/* The largest part, from 0 to 1, that they have of the time, ops, latency or mispredictions. */
double figures_prominence(const struct annotation *annotation, const struct figures *figures);
/* The level that cost its loads the most cycles, or served the most; -1 if it had none. */
int figures_main_level(const struct figures *figures);

/* Disassembles the function at @location, and gives each instruction its source line. */
void annotation_read_code(struct annotation *annotation, struct symbolizer *symbolizer,
			  const struct zibs_location *location,
			  const struct annotation_query *query);
/* Names the data that each sampled instruction touched. Call it once they have their samples. */
void annotation_name_data(struct annotation *annotation);

#endif
