/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One way to one kind of sensor. */
#ifndef ZIBS_SENSOR_ROUTE_H
#define ZIBS_SENSOR_ROUTE_H

#include "lib/count/sensors.h"

struct zibs_sensor_route {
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
extern const struct zibs_sensor_route zibs_sensor_routes[];

/* Return: a new last item with no files open, or NULL. */
struct zibs_sensor *zibs_sensors_add(struct zibs_sensors *sensors);
/* Adds and opens every temperature of k10temp. Return: 0 or -errno. */
int zibs_thermometers_open(struct zibs_sensors *sensors, const struct zibs_topology *topology,
			   const char *root);

#endif
