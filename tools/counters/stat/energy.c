// SPDX-License-Identifier: GPL-2.0-or-later
#include "counters/stat/energy.h"

void stat_energy_open(struct stat_energy *energy, const struct stat_plan *plan,
		      enum zibs_sensor_kind kind)
{
	struct zibs_topology topology;
	struct zibs_sensors_config config = { .topology = &topology };
	struct zibs_error err;

	*energy = (struct stat_energy){ 0 };
	for (guint i = 0; i < plan->groups->len; i++) {
		const struct stat_event *event = stat_plan_group(plan, i)->events[0];

		if (event->source == STAT_SOURCE_ENERGY && event->code.config[0] == kind)
			energy->group = stat_plan_group(plan, i);
	}
	if (!energy->group)
		return;
	zibs_topology_read(&topology);
	if (zibs_sensors_open(&energy->sensors, kind, &config, &err))
		energy->lack = stat_error_words(&err);
	zibs_topology_release(&topology);
	for (int since = 0; since < STAT_SINCES; since++)
		energy->marks[since] = g_new0(struct zibs_sensor, energy->sensors.count);
}

void stat_energy_release(struct stat_energy *energy)
{
	zibs_sensors_close(&energy->sensors);
	for (int since = 0; since < STAT_SINCES; since++)
		g_free(energy->marks[since]);
}

void stat_energy_mark(struct stat_energy *energy, enum stat_since since)
{
	for (size_t i = 0; i < energy->sensors.count; i++)
		energy->marks[since][i] = energy->sensors.items[i];
}

/* A socket's counter is read on one of its cores, and is not that core's. */
static bool belongs(const struct zibs_sensors *sensors, size_t index,
		    const struct stat_place *place)
{
	const struct zibs_cpu_place *at = &sensors->items[index].place;

	if (place->scope == STAT_SCOPE_CORE)
		return sensors->kind == ZIBS_SENSOR_CORE_ENERGY && at->core == place->core;
	return place->scope == STAT_SCOPE_TOTAL ||
	       (place->scope == STAT_SCOPE_SOCKET && at->socket == place->socket);
}

void stat_energy_add(const struct stat_energy *energy, enum stat_since since,
		     struct stat_part *part)
{
	struct stat_count *count;

	if (!energy->group)
		return;
	count = &part->counts[energy->group->first_slot];
	count->reason = energy->lack;
	for (size_t i = 0; i < energy->sensors.count; i++) {
		const struct zibs_sensor *now = &energy->sensors.items[i];
		const struct zibs_sensor *mark = &energy->marks[since][i];

		if (!belongs(&energy->sensors, i, &part->place))
			continue;
		stat_count_add(count,
			       (double)(now->values[0] - mark->values[0]) * energy->sensors.scale,
			       1, 1);
		if (now->breaks != mark->breaks)
			count->reason =
				"an energy counter was reset, as by a suspend, or may have wrapped while zibs was stopped";
		if (!now->valid)
			count->reason =
				"an energy counter could not be read; its CPU may have gone offline";
	}
	if (count->present && !count->reason && !count->value &&
	    part->place.scope == STAT_SCOPE_TOTAL)
		count->reason =
			"the energy counters did not move: the time was too short, or a hypervisor fakes them";
}
