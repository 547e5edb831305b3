/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Groups of options that commands share. A command lists the ones it takes as its argp's children,
 * and at ARGP_KEY_INIT points state->child_inputs[n] at what the n-th fills in.
 */
#ifndef ZIBS_OPTIONS_H
#define ZIBS_OPTIONS_H

#include <argp.h>

#include "output/cell.h"
#include "query/input.h"
#include "query/selection.h"

/* --csv and --json fill in an enum format, which starts as FORMAT_TEXT. */
extern const struct argp format_argp;

/* -i and plain arguments fill in a struct input_options, which starts as zeros. */
extern const struct argp input_argp;
/* For what is made to be sent: hides the arguments unless --arguments asks. The same input. */
extern const struct argp arguments_argp;
/* As input_argp, with --time and --symfs too, for commands that look at the samples. */
extern const struct argp samples_argp;

struct selection_options {
	struct input_options input;
	const char *event;
	struct where *where;	/* for where_finish() */
	const char *where_text; /* as typed; several are joined */
};

/* As samples_argp, with --event and --where too. It fills in a struct selection_options. */
extern const struct argp selection_argp;

/* For an option's parser: leaves after a message if @text is no list of fields. */
void parse_fields_or_exit(struct field_list *list, const char *option, const char *text);
struct where *parse_where_or_exit(const char *text);
/* Warns of each name in it that just missed the samples' own, and frees it. It may be NULL. */
void where_finish(struct where *where);
uint64_t parse_limit_or_exit(const char *text);
void parse_time_range_or_exit(struct time_range *range, const char *text);
/* Return: the metric of the report to rank by, or NULL for the share. */
const char *parse_weight_or_exit(const char *text);

#endif
