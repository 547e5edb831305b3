// SPDX-License-Identifier: LGPL-2.1-or-later
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/count/sensor_backend.h"
#include "lib/errors.h"
#include "lib/util.h"

/* Linux itself misses a wrap of an energy counter that is left alone for some minutes. */
#define LONGEST_PERIOD_NS (10 * NSEC_PER_SEC)
#define MOST_WATTS 2000
/* Behind perf's 64 bits is a Zen's counter of 32, which at that power wraps in 33 s. */
#define PERF_WRAP_NS (32 * NSEC_PER_SEC)
/* A reading that took longer was interrupted, and its time is in doubt. */
#define PROMPT_NS (NSEC_PER_MSEC / 2)
#define READ_TRIES 3

struct zibs_sensor *zibs_sensors_add(struct zibs_sensors *sensors)
{
	if (zibs_array_reserve(&sensors->items, &sensors->capacity, sensors->count + 1,
			       sizeof(*sensors->items)))
		return NULL;
	sensors->items[sensors->count] =
		(struct zibs_sensor){ .place = { -1, -1, -1, -1 }, .fds = { -1, -1, -1 } };
	return &sensors->items[sensors->count++];
}

/* All CPUs of a core, or of a socket, read the same energy counter. */
static bool is_covered(const struct zibs_sensors *sensors, struct zibs_cpu_place place)
{
	for (size_t i = 0; sensors->kind != ZIBS_SENSOR_CLOCK && i < sensors->count; i++) {
		const struct zibs_cpu_place *other = &sensors->items[i].place;

		if (other->core == place.core ||
		    (sensors->kind == ZIBS_SENSOR_PACKAGE_ENERGY && other->socket == place.socket))
			return true;
	}
	return false;
}

static int open_on_cpus(struct zibs_sensors *sensors, const struct zibs_sensors_config *config,
			const char *root)
{
	bool chosen = config->cpus && sensors->kind != ZIBS_SENSOR_PACKAGE_ENERGY;
	int ret = 0;

	for (uint32_t cpu = 0; !ret && cpu < config->topology->count; cpu++) {
		struct zibs_cpu_place place = config->topology->places[cpu];
		struct zibs_sensor *sensor;

		if (place.core < 0 || is_covered(sensors, place) ||
		    (chosen && zibs_cpuset_next(config->cpus, cpu) != cpu))
			continue;
		sensor = zibs_sensors_add(sensors);
		if (!sensor)
			return -ENOMEM;
		sensor->cpu = cpu;
		sensor->place = place;
		ret = sensors->backend->open(sensors, sensor, root);
	}
	return ret;
}

/* As after a suspend. In one period no counter covers half its range, and 64 bits never wrap. */
static bool was_reset(const struct zibs_sensors *sensors, const struct zibs_sensor *sensor,
		      const uint64_t *raw, uint64_t now_ns)
{
	bool prompt = now_ns - sensor->time_ns <= sensors->period_ns;

	for (int i = 0; !sensors->gauge && i < ZIBS_SENSOR_VALUES; i++) {
		if (raw[i] < sensor->raw[i] &&
		    (!sensors->range || (prompt && sensor->raw[i] - raw[i] < sensors->range / 2)))
			return true;
	}
	return false;
}

/* As when zibs was stopped. */
static bool may_have_wrapped(const struct zibs_sensors *sensors, const struct zibs_sensor *sensor,
			     uint64_t now_ns)
{
	return sensors->kind <= ZIBS_SENSOR_CORE_ENERGY && sensor->time_ns &&
	       now_ns - sensor->time_ns >= sensors->wrap_ns;
}

static void take_reading(const struct zibs_sensors *sensors, struct zibs_sensor *sensor)
{
	uint64_t raw[ZIBS_SENSOR_VALUES] = { 0 };
	uint64_t before_ns, after_ns;
	int tries = 0;

	do {
		before_ns = zibs_now_ns();
		sensor->valid = sensors->backend->read(sensors, sensor, raw);
		after_ns = zibs_now_ns();
	} while (!sensors->gauge && after_ns - before_ns > PROMPT_NS && ++tries < READ_TRIES);
	if (!sensor->valid)
		return;
	if (was_reset(sensors, sensor, raw, after_ns) ||
	    may_have_wrapped(sensors, sensor, after_ns)) {
		memcpy(sensor->raw, raw, sizeof(raw));
		sensor->first_ns += before_ns - sensor->time_ns;
		sensor->breaks++;
	}
	for (int i = 0; i < ZIBS_SENSOR_VALUES; i++) {
		uint64_t step =
			raw[i] - sensor->raw[i] + (raw[i] < sensor->raw[i] ? sensors->range : 0);

		if (sensors->gauge)
			sensor->values[i] = (int64_t)raw[i];
		else if (sensor->time_ns)
			sensor->values[i] += (int64_t)step;
		sensor->raw[i] = raw[i];
	}
	sensor->time_ns = before_ns + (after_ns - before_ns) / 2;
	sensor->first_ns = sensor->first_ns ?: sensor->time_ns;
}

void zibs_sensors_read(struct zibs_sensors *sensors)
{
	for (size_t i = 0; i < sensors->count; i++)
		take_reading(sensors, &sensors->items[i]);
}

void zibs_sensors_close(struct zibs_sensors *sensors)
{
	for (size_t i = 0; i < sensors->count; i++) {
		for (int file = 0; file < ZIBS_SENSOR_VALUES; file++)
			if (sensors->items[i].fds[file] >= 0)
				close(sensors->items[i].fds[file]);
	}
	free(sensors->items);
	memset(sensors, 0, sizeof(*sensors));
	sensors->period_ns = LONGEST_PERIOD_NS;
}

static int try_backend(struct zibs_sensors *sensors, const struct zibs_sensor_backend *backend,
		       const struct zibs_sensors_config *config)
{
	const char *root = config->root ?: "";
	double half_wrap_ns;
	int ret;

	sensors->kind = backend->kind;
	sensors->backend = backend;
	sensors->source = backend->name;
	ret = backend->open ? open_on_cpus(sensors, config, root) :
			      zibs_thermometers_open(sensors, config->topology, root);
	if (ret || !sensors->count)
		return ret ?: -ENOENT;
	half_wrap_ns = (double)sensors->range * sensors->scale / 2 / MOST_WATTS * NSEC_PER_SEC;
	sensors->wrap_ns = sensors->range ? (uint64_t)MIN(2 * half_wrap_ns, 1e18) : PERF_WRAP_NS;
	if (sensors->range && half_wrap_ns < LONGEST_PERIOD_NS)
		sensors->period_ns = (uint64_t)half_wrap_ns;
	zibs_sensors_read(sensors);
	for (size_t i = 0; i < sensors->count; i++)
		if (sensors->items[i].valid)
			return 0;
	return -EIO;
}

static void add_reason(char *reasons, size_t size, const struct zibs_sensor_backend *backend,
		       int code)
{
	size_t used = strlen(reasons);
	const char *separator = used ? "; " : "";

	if (code == -ENOENT)
		snprintf(reasons + used, size - used, "%s%s", separator, backend->if_absent);
	else
		snprintf(reasons + used, size - used, "%s%s: %s", separator, backend->name,
			 code == -EIO	      ? "the CPU does not provide it" :
			 zibs_is_denial(code) ? "permission denied" :
						strerror(-code));
}

int zibs_sensors_open(struct zibs_sensors *sensors, enum zibs_sensor_kind kind,
		      const struct zibs_sensors_config *config, struct zibs_error *err)
{
	const char *drivers = kind == ZIBS_SENSOR_TEMPERATURE ? "try `sudo modprobe k10temp`" :
			      kind == ZIBS_SENSOR_PACKAGE_ENERGY ?
								"try `sudo modprobe -a rapl msr`" :
								"try `sudo modprobe msr`";
	bool any_source = !config->source || kind == ZIBS_SENSOR_TEMPERATURE;
	char reasons[sizeof(err->cause)] = "";
	bool denied = false;
	int ret = -ENOENT;

	*sensors = (struct zibs_sensors){ .kind = kind, .period_ns = LONGEST_PERIOD_NS };
	for (const struct zibs_sensor_backend *backend = zibs_sensor_backends; backend->name;
	     backend++) {
		if (backend->kind != kind || (!any_source && backend->source != config->source))
			continue;
		ret = try_backend(sensors, backend, config);
		if (!ret)
			return 0;
		zibs_sensors_close(sensors);
		add_reason(reasons, sizeof(reasons), backend, ret);
		denied |= zibs_is_denial(ret);
	}
	if (!*reasons)
		return zibs_fail(err, ret, "choose another", "that source does not offer it");
	if (denied)
		return zibs_fail(err, -EACCES, "run it as root", "%s", reasons);
	return zibs_fail(err, ret, ret == -ENOENT ? drivers : NULL, "%s", reasons);
}
