/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads energy, clocks and temperatures, through whichever backend this kernel offers. */
#ifndef ZIBS_SENSORS_H
#define ZIBS_SENSORS_H

#include "lib/sampler/cpuset.h"

enum zibs_sensor_kind {
	ZIBS_SENSOR_PACKAGE_ENERGY, /* one for each socket */
	ZIBS_SENSOR_CORE_ENERGY,    /* one for each core */
	ZIBS_SENSOR_CLOCK,	    /* one for each CPU */
	ZIBS_SENSOR_TEMPERATURE,
	ZIBS_SENSOR_KINDS,
};

enum zibs_sensor_source {
	ZIBS_SENSORS_AUTO,
	ZIBS_SENSORS_PERF,
	ZIBS_SENSORS_SYSFS,
	ZIBS_SENSORS_MSR,
};

/* A clock's values, unless it is a gauge. */
enum zibs_clock_value {
	ZIBS_APERF,
	ZIBS_MPERF,
	ZIBS_TSC,
	ZIBS_SENSOR_VALUES,
};

struct zibs_sensor {
	uint32_t cpu;
	struct zibs_cpu_place place; /* a temperature has only the socket, and perhaps not that */
	char label[32];		     /* of a temperature */

	/* Of the last reading; the rest is left as it was if that failed. */
	bool valid;
	uint64_t time_ns;
	uint64_t first_ns; /* of the first good one, plus the stretches that were skipped */
	/* Counted since the opening, wraps included; or a gauge's present value. */
	int64_t values[ZIBS_SENSOR_VALUES];
	/* How often the count had to skip a stretch, in which the counter was reset or may have
	 * wrapped. */
	uint32_t breaks;

	uint64_t raw[ZIBS_SENSOR_VALUES];
	int fds[ZIBS_SENSOR_VALUES];
};

struct zibs_sensors_config {
	const struct zibs_topology *topology;
	const struct zibs_cpuset *cpus; /* of the cores and clocks to read; NULL for all */
	enum zibs_sensor_source source; /* a temperature has only one */
	const char *root;		/* of /sys and /dev; NULL for / */
};

struct zibs_sensors {
	enum zibs_sensor_kind kind;
	const struct zibs_sensor_backend *backend;
	const char *source; /* its name */
	bool gauge;
	double scale;	    /* from a value to joules, MHz or degrees Celsius */
	uint64_t range;	    /* at which a counter wraps; 0 for 2^64 */
	uint64_t period_ns; /* read them at least this often, or a wrap may be missed */
	uint64_t wrap_ns;   /* a pause in which an energy counter may go all the way round */
	struct zibs_sensor *items;
	size_t count, capacity;
};

/* Takes the first reading. Return: 0, or -errno with why each way failed, and no sensors. */
int zibs_sensors_open(struct zibs_sensors *sensors, enum zibs_sensor_kind kind,
		      const struct zibs_sensors_config *config, struct zibs_error *err);
void zibs_sensors_read(struct zibs_sensors *sensors);
void zibs_sensors_close(struct zibs_sensors *sensors);

#endif
