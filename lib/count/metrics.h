/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Evaluates the uncore metrics: formulas over events, other metrics and `seconds`. */
#ifndef ZIBS_METRICS_H
#define ZIBS_METRICS_H

#include "lib/count/events.h"

struct zibs_metric {
	const char *name;
	const char *formula;
};

/* NULL past the last. */
const struct zibs_metric *zibs_metric_at(size_t index);

struct zibs_metric_inputs {
	unsigned int zen;
	double seconds;
	/* Return: whether @event is to be had. Its count may be NAN. */
	bool (*count)(const struct zibs_count_event *event, double *count, void *arg);
	void *arg;
};

/* By the first formula of that name whose events are all to be had. Return: whether there is one.
 */
bool zibs_metric_evaluate(const char *name, const struct zibs_metric_inputs *inputs, double *value);
/* The same for any name that a formula may hold. */
bool zibs_metric_look_up(const char *name, const struct zibs_metric_inputs *inputs, double *value);

#endif
