/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tables of options that commands share, for OPT_INCLUDE(), and the values that they share. */
#ifndef ZIBS_OPTIONS_H
#define ZIBS_OPTIONS_H

#include "base/option_table.h"
#include "output/document.h"
#include "query/input.h"
#include "query/selection.h"

/* --csv, --json and so on fill in a const struct writer *. Without them it is the text writer. */
extern struct option_row writer_options[];

/* --verbose fills in a bool, for doc_set_brief(). */
extern const struct option_row verbose_options[];

/* -i and plain arguments fill in a struct input_options, which starts as zeros. */
extern const struct option_row input_options[];
/* For what is made to be sent: hides the arguments unless --arguments asks. The same input. */
extern const struct option_row arguments_options[];
/* As input_options, with --time and --symfs too, for commands that look at the samples. */
extern const struct option_row samples_options[];

struct selection_options {
	struct input_options input;
	const char *event;
	struct where *where;	/* for where_finish() */
	const char *where_text; /* as typed; several are joined */
};

/* As samples_options, with --event and --where too. It fills in a struct selection_options. */
extern const struct option_row selection_options[];

struct row_limit {
	bool given;
	uint64_t rows; /* 0 for all */
};

/* For an option's row, as the macros of base/option_table.h are. */
#define OPT_LIMIT(type, member) OPT_CALL(parse_limit), OPT_FIELD(type, member, struct row_limit)
#define OPT_WEIGHT(type, member) OPT_CALL(parse_weight), OPT_FIELD(type, member, const char *)
#define OPT_WHERE(type, member) OPT_CALL(parse_where), OPT_FIELD(type, member, struct where *)

void parse_limit(void *row_limit, const char *text);
/* Stores the name of the report's metric to rank by, or NULL for time, which is the default. */
void parse_weight(void *metric_name, const char *text);
/* Names the wall clock as the event, if the metric or one of @fields needs it. Both may be NULL. */
void choose_event_for(struct selection_options *options, const char *metric_name,
		      const struct field_list *fields);
/* Joins the condition to any that is there. */
void parse_where(void *where, const char *text);
/* Fills in the time of a struct input_options. */
void parse_time_range(void *field, const char *text);
/* Ends the program with a message if @text is no list of fields. */
void parse_fields_or_exit(struct field_list *list, const char *option, const char *text);

/* Warns of each name in it that just missed the samples' own, and frees it. It may be NULL. */
void where_finish(struct where *where);

#endif
