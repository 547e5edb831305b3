// SPDX-License-Identifier: GPL-2.0-or-later
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "lib/errors.h"
#include "lib/sampler/perf_rings.h"
#include "lib/sampler/sysfile.h"
#include "probes/attach.h"

#define CONFIG_RETURN_PROBE 1

int probe_fail(int code, const char *what, struct zibs_error *err)
{
	const char *remedy =
		zibs_is_denial(code) ?
			"probes take root, or CAP_SYS_ADMIN, and a kernel that is not locked down" :
		code == -EMFILE ? "raise `ulimit -n`" :
				  "probes take Linux 5.8 or later, with BPF";

	return zibs_fail(err, code, remedy, "the kernel refuses %s: %s", what, g_strerror(-code));
}

/* The event stays disabled: its program runs all the same, and a switch of tasks costs nothing. */
static int open_event(const struct probe *probe, const struct site *site, long pmu, pid_t tid)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", probe->fd);
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = pmu,
		.config = site->roles & SITE_AFTER_RETURN ? CONFIG_RETURN_PROBE : 0,
		.config1 = (uintptr_t)(site->symbol ?: path),
		.config2 = site->offset,
		.disabled = 1,
	};

	if (site->symbol)
		return zibs_perf_open(&attr, 0, -1, 0);
	return zibs_perf_open(&attr, tid, tid == ATTACH_EVERYWHERE ? sched_getcpu() : -1, 0);
}

int probe_attach(const struct probe *probe, const int *programs, pid_t tid, GArray *events,
		 struct zibs_error *err)
{
	const char *kind = probe_is_in_kernel(probe) ? "kprobe" : "uprobe";
	long pmu = zibs_sysfile_number(-1, ZIBS_PMU_DEVICES "%s/type", kind);

	if (pmu < 0)
		return zibs_fail(err, -ENODEV,
				 "it needs CONFIG_UPROBE_EVENTS or CONFIG_KPROBE_EVENTS",
				 "this kernel has no %ss, for %s", kind, probe->name);
	for (guint i = 0; i < probe->sites->len; i++) {
		int fd = open_event(probe, probe_site(probe, i), pmu, tid);

		if (zibs_is_denial(fd) || fd == -EMFILE)
			return probe_fail(fd, "a probe", err);
		if (fd < 0)
			return zibs_fail(err, fd, "probe its caller, or a line",
					 "the kernel cannot probe %s in %s: %s", probe->name,
					 probe->binary, g_strerror(-fd));
		g_array_append_val(events, fd);
		if (ioctl(fd, PERF_EVENT_IOC_SET_BPF, programs[i]))
			return probe_fail(-errno, "a probe's program", err);
	}
	return 0;
}

bool probe_suits_process(const struct probe *probe, pid_t tid)
{
	g_autofree char *link = g_strdup_printf("/proc/%d/exe", tid);
	struct stat running, probed;

	if (probe_is_in_kernel(probe) || stat(link, &running) || fstat(probe->fd, &probed))
		return false;
	return probe->in_library ||
	       (running.st_dev == probed.st_dev && running.st_ino == probed.st_ino);
}
