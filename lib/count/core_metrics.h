/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The metrics of `zibs stat`, and their groups. Every name here is permanent. */
#ifndef ZIBS_CORE_METRICS_H
#define ZIBS_CORE_METRICS_H

#include <zibs.h>

/* Bits of zibs_core_metric.needs. */
#define ZIBS_NEEDS_TASKS (1U << 0)  /* whole CPUs would count their idle time too */
#define ZIBS_NEEDS_KERNEL (1U << 1) /* user mode alone would make it wrong */
#define ZIBS_NEEDS_SMT (1U << 2)

#define ZIBS_METRIC_FORMULAS 2

enum zibs_worse {
	ZIBS_WORSE_NEITHER,
	ZIBS_WORSE_HIGHER,
	ZIBS_WORSE_LOWER,
};

struct zibs_core_metric {
	const char *name;
	const char *unit;
	const char *help;
	/*
	 * A CPU takes its PMU's own (see pmu.h), or else the first whose events it has. With none,
	 * the metric is `zibs bandwidth`'s, or only some PMUs have it.
	 */
	const char *formulas[ZIBS_METRIC_FORMULAS];
	enum zibs_worse worse;
	bool limited;
	double limit; /* a value that is worse than this is flagged */
	unsigned int needs;
};

struct zibs_metric_group {
	const char *name;
	const char *title;
	const char *members; /* metrics, and groups with an @ before them; blanks between */
	const char *substitute;
};

/* NULL past the last. */
const struct zibs_core_metric *zibs_core_metric_at(size_t index);
const struct zibs_metric_group *zibs_metric_group_at(size_t index);
/* Whether every vendor's CPUs count the same thing for a metric or an event. */
bool zibs_is_portable(const char *name);

#endif
