/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns readings of the sensors into series of power, frequency and temperature. */
#ifndef ZIBS_TIMECHART_H
#define ZIBS_TIMECHART_H

#include <glib.h>
#include <math.h>

#include "lib/count/sensors.h"
#include "lib/util.h"

#define TIMECHART_LEAST_INTERVAL_NS (10 * NSEC_PER_MSEC)

enum measure {
	MEASURE_PACKAGE_POWER,
	MEASURE_CORE_POWER,
	MEASURE_FREQUENCY,
	MEASURE_BUSY,
	MEASURE_TEMPERATURE,
	MEASURES,
};

struct measure_words {
	const char *key, *title;
	const char *unit, *unit_key;
};

extern const struct measure_words measure_words[MEASURES];

/* One measure of one socket, core or thermometer. What is not known is NAN. */
struct series {
	char *name;  /* "socket0_watts" */
	char *title; /* "socket 0" */
	int32_t socket, core;
	const char *label; /* of a temperature */
	GArray *sensors;   /* of size_t: a core has a clock for each thread */

	double value; /* in the last interval */
	double least, most;
	double sum, weight; /* for power, joules and seconds */
	bool broken;	    /* a stretch is missing from those */
	GArray *history;    /* of float, a value for each interval */
};

struct timechart_group {
	GArray *series;
	const char *source;
	struct zibs_error why_not; /* if there are no series */
};

struct timechart {
	uint64_t interval_ns;
	bool keeps_history;
	const char *command; /* may be NULL */

	struct timechart_group groups[MEASURES];
	uint64_t start_ns;
	uint64_t elapsed_ns, length_ns; /* at the end of the last interval, and of that */
	uint64_t intervals, late_intervals;
	GArray *ends; /* of uint64_t, @elapsed_ns for each interval of the history */

	struct zibs_sensors sensors[ZIBS_SENSOR_KINDS];
	struct zibs_sensor *before[ZIBS_SENSOR_KINDS];
};

#define for_each_series(item, group)                                                           \
	for (struct series * (item) = (struct series *)(group)->series->data;                  \
	     (item) && (item) < (struct series *)(group)->series->data + (group)->series->len; \
	     (item)++)

/* Set the first three members before. Return: whether there is anything to measure. */
bool timechart_open(struct timechart *chart, const struct zibs_sensors_config *config);
void timechart_close(struct timechart *chart);
void timechart_start(struct timechart *chart);
/* However long an interval is, call this every timechart_poll_ns(), or a wrap may be missed. */
void timechart_poll(struct timechart *chart);
uint64_t timechart_poll_ns(const struct timechart *chart);
/* Ends an interval. Return: false if it was too short for values; it then counts only in means. */
bool timechart_step(struct timechart *chart);
/* Drops the measures that never gave a value. */
void timechart_finish(struct timechart *chart);

static inline double series_mean(const struct series *series)
{
	return series->sum / series->weight;
}

/* Of a series of power; NaN unless it covers the whole run. */
static inline double series_joules(const struct series *series)
{
	return series->weight > 0 && !series->broken ? series->sum : NAN;
}

/* The cause and the remedy of a group without series, for g_free(). */
char *timechart_why_not(const struct timechart_group *group);

#endif
