// SPDX-License-Identifier: LGPL-2.1-or-later
/* perf comes first, as it needs the least privilege; the msr device works on any kernel. */
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/count/formula.h"
#include "lib/count/sensor_backend.h"
#include "lib/sampler/sysfile.h"
#include "lib/util.h"

#define PMU_FILE "%s" ZIBS_PMU_DEVICES "%s/"
#define FIRST_NODE_SLOT 0x18

#define MSR_TSC 0x10
#define MSR_MPERF 0xe7
#define MSR_APERF 0xe8
#define MSR_RAPL_UNITS 0xc0010299
#define MSR_CORE_ENERGY 0xc001029a
#define MSR_PACKAGE_ENERGY 0xc001029b

static int keep_fd(int *kept, int fd)
{
	*kept = fd;
	return fd < 0 ? -errno : 0;
}

static int open_cpu_file(struct zibs_sensor *sensor, const char *root, const char *before,
			 const char *after)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s%s%u%s", root, before, sensor->cpu, after);
	return keep_fd(&sensor->fds[0], open(path, O_RDONLY | O_CLOEXEC));
}

/* Events after the first join its group, so that one read gives all at one instant. */
static int open_perf_event(struct zibs_sensor *sensor, int index, const char *root, const char *pmu,
			   const char *event)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .read_format = PERF_FORMAT_GROUP };
	char text[64];

	if (zibs_sysfile_read(text, sizeof(text), PMU_FILE "events/%s", root, pmu, event) <= 0 ||
	    strncmp(text, "event=", strlen("event=")) != 0)
		return -ENOENT;
	attr.config = strtoull(text + strlen("event="), NULL, 0);
	attr.type = (uint32_t)zibs_sysfile_number(-1, PMU_FILE "type", root, pmu);
	return keep_fd(&sensor->fds[index],
		       (int)syscall(SYS_perf_event_open, &attr, -1, sensor->cpu, sensor->fds[0],
				    PERF_FLAG_FD_CLOEXEC));
}

static int open_perf_energy(struct zibs_sensors *sensors, struct zibs_sensor *sensor,
			    const char *root)
{
	bool package = sensors->kind == ZIBS_SENSOR_PACKAGE_ENERGY;
	const char *pmu = package ? "power" : "power_core";
	const char *event = package ? "energy-pkg" : "energy-core";
	char text[64];

	zibs_sysfile_read(text, sizeof(text), PMU_FILE "events/%s.scale", root, pmu, event);
	sensors->scale = zibs_parse_decimal(text, NULL);
	return sensors->scale > 0 ? open_perf_event(sensor, 0, root, pmu, event) : -ENOENT;
}

static int open_perf_clock(struct zibs_sensors *sensors, struct zibs_sensor *sensor,
			   const char *root)
{
	(void)sensors;
	return open_perf_event(sensor, ZIBS_APERF, root, "msr", "aperf")	 ?:
		       open_perf_event(sensor, ZIBS_MPERF, root, "msr", "mperf") ?:
		       open_perf_event(sensor, ZIBS_TSC, root, "msr", "tsc");
}

/* A group falls apart when its CPU goes offline. */
static bool read_perf(const struct zibs_sensors *sensors, const struct zibs_sensor *sensor,
		      uint64_t *raw)
{
	size_t count = sensors->kind == ZIBS_SENSOR_CLOCK ? ZIBS_SENSOR_VALUES : 1;
	uint64_t group[1 + ZIBS_SENSOR_VALUES];

	if (read(sensor->fds[0], group, sizeof(group)) <= 0 || group[0] != count)
		return false;
	memcpy(raw, group + 1, count * sizeof(*raw));
	return true;
}

static bool read_msr(const struct zibs_sensor *sensor, uint32_t msr, uint64_t *value)
{
	return pread(sensor->fds[0], value, sizeof(*value), msr) == sizeof(*value);
}

static int open_msr(struct zibs_sensors *sensors, struct zibs_sensor *sensor, const char *root)
{
	int ret = open_cpu_file(sensor, root, "/dev/cpu/", "/msr");
	uint64_t units;

	if (ret || sensors->kind == ZIBS_SENSOR_CLOCK)
		return ret;
	/* Some hypervisors answer zero instead of refusing. */
	if (!read_msr(sensor, MSR_RAPL_UNITS, &units) || !units)
		return -EIO;
	sensors->scale = 1.0 / (1U << (units >> 8 & 0x1f));
	sensors->range = 1ULL << 32;
	return 0;
}

/* The counters have 64 bits from Zen 4, but their low half serves on every generation. */
static bool read_msr_energy(const struct zibs_sensors *sensors, const struct zibs_sensor *sensor,
			    uint64_t *raw)
{
	bool package = sensors->kind == ZIBS_SENSOR_PACKAGE_ENERGY;
	bool valid = read_msr(sensor, package ? MSR_PACKAGE_ENERGY : MSR_CORE_ENERGY, raw);

	*raw = (uint32_t)*raw;
	return valid;
}

static bool read_msr_clock(const struct zibs_sensors *sensors, const struct zibs_sensor *sensor,
			   uint64_t *raw)
{
	(void)sensors;
	return read_msr(sensor, MSR_APERF, &raw[ZIBS_APERF]) &&
	       read_msr(sensor, MSR_MPERF, &raw[ZIBS_MPERF]) && raw[ZIBS_MPERF] &&
	       read_msr(sensor, MSR_TSC, &raw[ZIBS_TSC]) && raw[ZIBS_TSC];
}

static bool read_number(const struct zibs_sensors *sensors, const struct zibs_sensor *sensor,
			uint64_t *raw)
{
	char text[32] = "", *end;

	(void)sensors;
	if (pread(sensor->fds[0], text, sizeof(text) - 1, 0) <= 0)
		return false;
	*raw = (uint64_t)strtoll(text, &end, 10);
	return end != text;
}

/* Zones are not numbered by socket. Its `core` zones are of no use: each is that of one core. */
static int open_powercap(struct zibs_sensors *sensors, struct zibs_sensor *sensor, const char *root)
{
	char zone[PATH_MAX - 32], path[PATH_MAX], name[64];

	for (int i = 0;; i++) {
		snprintf(zone, sizeof(zone), "%s/sys/class/powercap/intel-rapl:%d", root, i);
		if (zibs_sysfile_read(name, sizeof(name), "%s/name", zone) <= 0)
			return -ENOENT;
		if (!strncmp(name, "package-", strlen("package-")) &&
		    strtol(name + strlen("package-"), NULL, 10) == sensor->place.socket)
			break;
	}
	sensors->scale = 1e-6;
	sensors->range = (uint64_t)zibs_sysfile_number(0, "%s/max_energy_range_uj", zone);
	snprintf(path, sizeof(path), "%s/energy_uj", zone);
	return sensors->range ? keep_fd(&sensor->fds[0], open(path, O_RDONLY | O_CLOEXEC)) :
				-ENOENT;
}

static int open_cpufreq(struct zibs_sensors *sensors, struct zibs_sensor *sensor, const char *root)
{
	sensors->gauge = true;
	sensors->scale = 1e-3;
	return open_cpu_file(sensor, root, "/sys/devices/system/cpu/cpu",
			     "/cpufreq/scaling_cur_freq");
}

/* @device is the PCI function of a node, which has several temperatures. */
static int open_node(struct zibs_sensors *sensors, const char *device, int32_t socket, int die)
{
	char path[PATH_MAX], label[16];
	glob_t found;
	int ret = 0;

	snprintf(path, sizeof(path), "%s/hwmon/hwmon*", device);
	if (glob(path, 0, NULL, &found))
		return 0;
	for (int channel = 1; !ret && channel <= 32; channel++) {
		struct zibs_sensor *sensor;

		if (zibs_sysfile_read(label, sizeof(label), "%s/temp%d_label", *found.gl_pathv,
				      channel) <= 0)
			continue;
		sensor = zibs_sensors_add(sensors);
		if (!sensor) {
			ret = -ENOMEM;
			break;
		}
		label[strcspn(label, "\n")] = '\0';
		if (die < 0)
			snprintf(sensor->label, sizeof(sensor->label), "%s", label);
		else
			snprintf(sensor->label, sizeof(sensor->label), "die%d %s", die, label);
		sensor->place.socket = socket;
		snprintf(path, sizeof(path), "%s/temp%d_input", *found.gl_pathv, channel);
		ret = keep_fd(&sensor->fds[0], open(path, O_RDONLY | O_CLOEXEC));
	}
	globfree(&found);
	return ret;
}

/* Nodes take the PCI slots from 18h on, socket by socket. A Zen 1 socket has up to four. */
int zibs_thermometers_open(struct zibs_sensors *sensors, const struct zibs_topology *topology,
			   const char *root)
{
	int sockets = 1, per_socket, ret = 0;
	char pattern[PATH_MAX];
	glob_t found;

	snprintf(pattern, sizeof(pattern), "%s/sys/bus/pci/drivers/k10temp/*:*:*.3", root);
	if (glob(pattern, 0, NULL, &found))
		return -ENOENT;
	for (uint32_t cpu = 0; cpu < topology->count; cpu++)
		if (topology->places[cpu].socket >= sockets)
			sockets = topology->places[cpu].socket + 1;
	per_socket = ((int)found.gl_pathc + sockets - 1) / sockets;
	sensors->gauge = true;
	sensors->scale = 1e-3;
	for (size_t i = 0; !ret && i < found.gl_pathc; i++) {
		int node = (int)strtol(strrchr(found.gl_pathv[i], ':') + 1, NULL, 16) -
			   FIRST_NODE_SLOT;

		ret = open_node(sensors, found.gl_pathv[i], node / per_socket,
				per_socket > 1 ? node % per_socket : -1);
	}
	globfree(&found);
	return ret;
}

#define NO_MSR_DEVICE "there is no msr device"

const struct zibs_sensor_backend zibs_sensor_backends[] = {
	{ "perf", ZIBS_SENSOR_PACKAGE_ENERGY, ZIBS_SENSORS_PERF, "perf has no power PMU",
	  open_perf_energy, read_perf },
	{ "powercap", ZIBS_SENSOR_PACKAGE_ENERGY, ZIBS_SENSORS_SYSFS,
	  "powercap has no package zone", open_powercap, read_number },
	{ "msr", ZIBS_SENSOR_PACKAGE_ENERGY, ZIBS_SENSORS_MSR, NO_MSR_DEVICE, open_msr,
	  read_msr_energy },
	{ "perf", ZIBS_SENSOR_CORE_ENERGY, ZIBS_SENSORS_PERF, "perf has no power_core PMU",
	  open_perf_energy, read_perf },
	{ "msr", ZIBS_SENSOR_CORE_ENERGY, ZIBS_SENSORS_MSR, NO_MSR_DEVICE, open_msr,
	  read_msr_energy },
	{ "perf", ZIBS_SENSOR_CLOCK, ZIBS_SENSORS_PERF, "perf has no APERF event", open_perf_clock,
	  read_perf },
	{ "msr", ZIBS_SENSOR_CLOCK, ZIBS_SENSORS_MSR, NO_MSR_DEVICE, open_msr, read_msr_clock },
	{ "cpufreq", ZIBS_SENSOR_CLOCK, ZIBS_SENSORS_SYSFS, "there is no cpufreq driver",
	  open_cpufreq, read_number },
	{ "k10temp", ZIBS_SENSOR_TEMPERATURE, ZIBS_SENSORS_SYSFS,
	  "k10temp is not loaded, or does not know this CPU", NULL, read_number },
	{ 0 },
};
