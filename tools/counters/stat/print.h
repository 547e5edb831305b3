/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The results of `zibs stat`, for people and for programs. */
#ifndef ZIBS_STAT_PRINT_H
#define ZIBS_STAT_PRINT_H

#include "cli/destination.h"
#include "counters/stat/result.h"
#include "output/table.h"

struct stat_output {
	enum format format;
	struct destination to;
	bool verbose; /* text shows the events behind the metrics too */

	size_t intervals; /* shown so far */
};

/* Whether a program reads standard output, so that a command's own output must stay out of it. */
bool stat_output_needs_stdout(const struct stat_output *output);
/* For a struct stat_output. Return: 0, or an exit status after saying why. */
int stat_output_show(const struct stat_result *result, void *output);

void stat_print_text(const struct stat_result *result, bool verbose);
/* A line for each of the rows from @first on, and a column for each item; @heading names them. */
void stat_print_rows(const struct stat_result *result, size_t first, bool verbose, bool heading);
void stat_print_csv(const struct stat_result *result, bool heading);
void stat_print_json(const struct stat_result *result);
/* For g_free(). */
char *stat_openmetrics(const struct stat_result *result, double wall_seconds);

/* @members, of struct stat_member, is what -M chose. */
void stat_print_metric_list(const struct stat_catalog *catalog, const GArray *members,
			    enum format format);
void stat_print_event_list(const struct stat_catalog *catalog, enum format format);

/* The rest is for these printers. Numbers and names for people are for g_free(). */
char *stat_place_words(const struct stat_place *place);
char *stat_number_words(double value, const char *unit, bool whole);
/* With a ~ if it is an estimate. It must have been measured. */
char *stat_figure_words(const struct stat_figure *figure, const struct stat_term *term);
/* Such as "± 1.2%"; empty without repeats. */
char *stat_spread_words(const struct stat_figure *figure);
/* Whether its values are counts. */
bool stat_term_is_whole(const struct stat_term *term);
/* Adds the columns from `scope` to `region`. */
void stat_put_place(struct table *table, const struct stat_place *place);
/* Adds the columns `worse` and `threshold`; @metric may be NULL. */
void stat_put_limit(struct table *table, const struct zibs_core_metric *metric);

static inline bool stat_figure_is_estimate(const struct stat_figure *figure)
{
	return figure->runs && figure->counted < STAT_COUNTED_THROUGHOUT;
}

#endif
