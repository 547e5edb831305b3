/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The interface of a backend that reads one kind of sensor, through perf, sysfs or MSRs. */
#ifndef ZIBS_SENSOR_BACKEND_H
#define ZIBS_SENSOR_BACKEND_H

#include "lib/count/sensors.h"

struct zibs_sensor_backend {
	const char *name;
	enum zibs_sensor_kind kind;
	enum zibs_sensor_source source;
	const char *if_absent; /* the reason */
	/* Return: 0 or -errno. @root is never NULL. */
	int (*open)(struct zibs_sensors *sensors, struct zibs_sensor *sensor, const char *root);
	bool (*read)(const struct zibs_sensors *sensors, const struct zibs_sensor *sensor,
		     uint64_t *raw);
};

/* In order of preference, ending with one that has no name. */
extern const struct zibs_sensor_backend zibs_sensor_backends[];

/* Return: a new last item with no files open, or NULL. */
struct zibs_sensor *zibs_sensors_add(struct zibs_sensors *sensors);
/* Adds and opens every temperature of k10temp. Return: 0 or -errno. */
int zibs_thermometers_open(struct zibs_sensors *sensors, const struct zibs_topology *topology,
			   const char *root);

#endif
