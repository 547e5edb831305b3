/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Text that is both OpenMetrics and Prometheus's older format, which the textfile collector reads.
 * The two name their counters differently, so there are gauges alone.
 */
#ifndef ZIBS_OPENMETRICS_H
#define ZIBS_OPENMETRICS_H

#include <glib.h>

struct openmetrics {
	GString *text;
	const char *family; /* after zibs_ */
	const char *help;   /* NULL once it is written */
};

struct openmetrics openmetrics_begin(void);
/* A family that gets no series is left out. */
void openmetrics_family(struct openmetrics *out, const char *name, const char *help);
/* Adds to @labels, which starts empty. */
void openmetrics_label(GString *labels, const char *name, const char *value);
void openmetrics_label_number(GString *labels, const char *name, int value);
/* What was not measured is left out: NaN would spoil every mean over time that it fell in. */
void openmetrics_series(struct openmetrics *out, const GString *labels, double value);
/* A family of one series, with no labels. */
void openmetrics_single(struct openmetrics *out, const char *name, const char *help, double value);
/* Return: the text, for g_free(). */
char *openmetrics_end(struct openmetrics *out);

#endif
