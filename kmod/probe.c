// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>
#include <linux/tracepoint.h>

#include "probe.h"

static const char *const names[ZIBS_TRACEPOINTS] __initconst = {
	[ZIBS_TRACE_FORK] = "sched_process_fork",
	[ZIBS_TRACE_SWITCH] = "sched_switch",
	[ZIBS_TRACE_CGROUP_ATTACH] = "cgroup_attach_task",
	[ZIBS_TRACE_NMI_HANDLER] = "nmi_handler",
};

static struct tracepoint *tracepoints[ZIBS_TRACEPOINTS] __ro_after_init;

static void __init note_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	int which = match_string(names, ARRAY_SIZE(names), tracepoint->name);

	if (which >= 0)
		tracepoints[which] = tracepoint;
}

void __init zibs_probes_init(void)
{
	for_each_kernel_tracepoint(note_tracepoint, NULL);
}

int zibs_probe_register(enum zibs_tracepoint tracepoint, void *probe, void *data)
{
	if (!tracepoints[tracepoint])
		return -EOPNOTSUPP;
	return tracepoint_probe_register(tracepoints[tracepoint], probe, data);
}

void zibs_probe_unregister(enum zibs_tracepoint tracepoint, void *probe, void *data)
{
	tracepoint_probe_unregister(tracepoints[tracepoint], probe, data);
}
