// SPDX-License-Identifier: GPL-2.0-or-later
/* What this user may do, and the kernel's settings that bear on a profile. */
#include <stdlib.h>
#include <string.h>

#include "doctor/checks.h"

#define GOVERNORS "/sys/devices/system/cpu/cpufreq/policy*/scaling_governor"
#define AS_ROOT "sudo zibs record -- COMMAND"

void check_privileges(const struct host *host, struct diagnosis *diagnosis)
{
	if (!host->perfmon) {
		conclude(diagnosis, host_has_ibs(host) ? CHECK_WARNING : CHECK_NOTE,
			 "neither root nor CAP_PERFMON, so perf_event_paranoid decides%s",
			 host_has_ibs(host) ? ", and the module is out of reach" : "");
		advise(diagnosis, "record as root", AS_ROOT);
	} else if (host_has_ibs(host) && *host->session_error.cause) {
		conclude_from_error(diagnosis, CHECK_WARNING, &host->session_error);
		if (!host->sys_admin)
			advise(diagnosis, "record as root, or get access to " ZIBS_DEVICE_PATH,
			       AS_ROOT);
	} else {
		conclude(diagnosis, CHECK_OK, "%s", host->sys_admin ? "root" : "CAP_PERFMON");
	}
}

static const char *denied_at(long level)
{
	if (level > 2)
		return "all sampling through perf, the timer included";
	return level == 2 ? "kernel code and whole CPUs" : "whole CPUs";
}

void check_paranoia(const struct host *host, struct diagnosis *diagnosis)
{
	g_autofree char *text = host_read(host, "/proc/sys/kernel/perf_event_paranoid");
	long level = text ? strtol(text, NULL, 10) : 0;

	if (!text) {
		conclude(diagnosis, CHECK_PROBLEM, "this kernel has no perf events");
		advise(diagnosis, "boot a kernel built with CONFIG_PERF_EVENTS", NULL);
	} else if (level <= 0 || host->sys_admin || (host->perfmon && level <= 2)) {
		/* Above 2, a level that Debian and Ubuntu add, CAP_PERFMON is not enough. */
		conclude(diagnosis, CHECK_OK, "%ld, which does not limit this user", level);
	} else {
		conclude(diagnosis, CHECK_WARNING, "%ld, which denies this user %s", level,
			 denied_at(level));
		advise(diagnosis, "record as root, or lower it for every user",
		       "sudo sysctl kernel.perf_event_paranoid=%d", host->perfmon ? 2 : 0);
	}
}

void check_kernel_symbols(const struct host *host, struct diagnosis *diagnosis)
{
	g_autofree char *level = host_read(host, "/proc/sys/kernel/kptr_restrict");

	if (host->kernel_addresses_visible) {
		conclude(diagnosis, CHECK_OK, "/proc/kallsyms shows their addresses");
		return;
	}
	conclude(diagnosis, CHECK_WARNING,
		 "/proc/kallsyms hides its addresses, so kernel functions will have no names");
	if (!g_strcmp0(level, "2"))
		advise(diagnosis, "show them to root", "sudo sysctl kernel.kptr_restrict=1");
	else
		advise(diagnosis, "record as root, or with CAP_SYSLOG", AS_ROOT);
}

void check_watchdog(const struct host *host, struct diagnosis *diagnosis)
{
	g_autofree char *setting = host_read(host, "/proc/sys/kernel/nmi_watchdog");

	if (g_strcmp0(setting, "1") != 0) {
		conclude(diagnosis, CHECK_OK, "off");
		return;
	}
	conclude(diagnosis, CHECK_NOTE, "on: it takes one core counter, and does not disturb IBS");
	advise(diagnosis, "turn it off only if you need that counter",
	       "sudo sysctl kernel.nmi_watchdog=0");
}

void check_governor(const struct host *host, struct diagnosis *diagnosis)
{
	g_auto(GStrv) paths = host_glob(host, GOVERNORS);

	conclude(diagnosis, CHECK_SKIPPED, "Linux does not set this machine's clock");
	for (char **path = paths; *path; path++) {
		/* The policy of an offline CPU cannot be read. */
		g_autofree char *governor = host_read(host, "%s", *path);

		if (!governor)
			continue;
		if (strcmp(governor, "performance") != 0) {
			conclude(
				diagnosis, CHECK_NOTE,
				"%s: the clock follows the load, and latencies in cycles follow the clock",
				governor);
			advise(diagnosis, "for runs that compare well, hold it high",
			       "echo performance | sudo tee " GOVERNORS);
			return;
		}
		conclude(diagnosis, CHECK_OK, "performance");
	}
}
