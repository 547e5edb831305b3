/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's tracepoints that the module hooks. It does not export them by name. */
#ifndef ZIBS_PROBE_H
#define ZIBS_PROBE_H

enum zibs_tracepoint {
	ZIBS_TRACE_FORK,
	ZIBS_TRACE_SWITCH,
	ZIBS_TRACE_CGROUP_ATTACH,
	ZIBS_TRACE_NMI_HANDLER,
	ZIBS_TRACEPOINTS
};

void zibs_probes_init(void);
/* These take the hotplug lock. Return: -EOPNOTSUPP if the kernel has no such tracepoint. */
int zibs_probe_register(enum zibs_tracepoint tracepoint, void *probe, void *data);
/* The probe may run until tracepoint_synchronize_unregister() has returned. */
void zibs_probe_unregister(enum zibs_tracepoint tracepoint, void *probe, void *data);

#endif
