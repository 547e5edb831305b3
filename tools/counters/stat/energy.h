/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Measures a plan's package_energy or core_energy, with the sensors of `zibs timechart`. */
#ifndef ZIBS_STAT_ENERGY_H
#define ZIBS_STAT_ENERGY_H

#include "counters/stat/instance.h"
#include "lib/count/sensors.h"

/* What cannot be had becomes a reason in the counts, so nothing here fails. */
struct stat_energy {
	const struct stat_group *group; /* NULL if the plan does not need it */
	const char *lack;
	struct zibs_sensors sensors;
	struct zibs_sensor *marks[STAT_SINCES]; /* the sensors, as they were then */
};

void stat_energy_open(struct stat_energy *energy, const struct stat_plan *plan,
		      enum zibs_sensor_kind kind);
void stat_energy_release(struct stat_energy *energy);
/* These two go up to the last zibs_sensors_read(). */
void stat_energy_mark(struct stat_energy *energy, enum stat_since since);
void stat_energy_add(const struct stat_energy *energy, enum stat_since since,
		     struct stat_part *part);

#endif
