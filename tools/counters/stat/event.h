/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Parses an event, however it is spelt: zibs's names, perf's, raw codes or PMU terms. */
#ifndef ZIBS_STAT_EVENT_H
#define ZIBS_STAT_EVENT_H

#include <glib.h>

#include "counters/stat/caps.h"
#include "lib/sampler/cpuset.h"

#define ZIBS_CPU_LIST_BYTES 4096

enum stat_source {
	STAT_SOURCE_CORE,   /* perf, on the target: it competes for the core's counters */
	STAT_SOURCE_KERNEL, /* perf, on the target: it needs no counter */
	STAT_SOURCE_CPUS,   /* perf, on CPUs whatever the target is */
	STAT_SOURCE_METER,  /* the L3 and memory counters of `zibs bandwidth` */
	STAT_SOURCE_CLOCK,  /* code.config[0] is an enum stat_clock */
	STAT_SOURCE_ENERGY, /* code.config[0] is an enum zibs_sensor_kind */
};

enum stat_clock {
	STAT_CLOCK_ELAPSED,
	STAT_CLOCK_USER,
	STAT_CLOCK_SYSTEM,
	STAT_CLOCK_SWITCHES,
	STAT_CLOCK_REGION_CALLS, /* from here on, they are of a region alone */
	STAT_CLOCK_REGION_THREADS,
	STAT_CLOCK_TIMED_CALLS, /* and from here on, of a probe's */
	STAT_CLOCK_CALL_MEAN,
	STAT_CLOCK_CALL_P50,
	STAT_CLOCK_CALL_P99,
	STAT_CLOCK_CALL_MAX,
	STAT_CLOCKS,
};

/* Its strings are never freed. */
struct stat_event {
	enum stat_source source;
	struct zibs_perf_code code;
	bool needs_kernel; /* it would count nothing, or be refused, for user mode alone */
	double scale;
	const char *unit;
	const char *label; /* from name= */
	const char *pmu;   /* its name in sysfs, if it has CPUs of its own */
	const char
		*boxes; /* if that is one of several alike, which add up: their name without _N */
	const char *listed; /* the name under which sysfs must list it, or NULL */
	bool modified;	    /* its spelling has a modifier */
	const char *figure; /* of the meter */
	const char *absent; /* why it cannot be counted here, or NULL */
};

/*
 * Return: 0; -ENOENT for an unknown name; -EOPNOTSUPP for one that is not for this CPU or target;
 * or -EINVAL.
 */
int stat_event_parse(const struct stat_caps *caps, const char *text, struct stat_event *event,
		     struct zibs_error *err);
gboolean stat_event_equal(const void *left, const void *right);
unsigned int stat_event_counters(const struct stat_caps *caps, const struct stat_event *event);
/* Return: perf's type of each PMU that counts it, as uint32_t. */
GArray *stat_event_types(const struct stat_event *event);
/* Whether sysfs lists that event for the core. */
bool stat_event_is_listed(const struct stat_caps *caps, const char *name);
/* Return: whether its PMU names the CPUs to count it on. */
bool stat_event_cpus(const struct stat_event *event, struct zibs_cpuset *cpus);
/* Adds every name of zibs's, for any CPU, once; @with_perfs adds perf's too. None is to be freed.
 */
void stat_event_names(GPtrArray *names, bool with_perfs);
/* In lower case and with _ for -, as names are compared; for g_free(). */
char *stat_plain_name(const char *name);

/* For stat_event_parse(): PMU/TERMS/ and SYSTEM:TRACEPOINT. */
int stat_event_parse_terms(const struct stat_caps *caps, const char *pmu, const char *terms,
			   struct stat_event *event, struct zibs_error *err);
int stat_event_parse_tracepoint(const char *system, const char *name, struct stat_event *event);

#endif
