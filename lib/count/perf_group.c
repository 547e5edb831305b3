// SPDX-License-Identifier: LGPL-2.1-or-later
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/count/perf_group.h"
#include "lib/util.h"

#define READ_TRIES 100

struct perf_event_attr zibs_perf_code_attr(const struct zibs_perf_code *code)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = code->type,
		.config = code->config[0],
		.config1 = code->config[1],
		.config2 = code->config[2],
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
		.exclude_user = !!(code->exclude & ZIBS_EXCLUDE_USER),
		.exclude_kernel = !!(code->exclude & ZIBS_EXCLUDE_KERNEL),
		.exclude_hv = !!(code->exclude & (ZIBS_EXCLUDE_USER | ZIBS_EXCLUDE_KERNEL)),
		.exclude_host = !!(code->exclude & ZIBS_EXCLUDE_HOST),
		.exclude_guest = !!(code->exclude & ZIBS_EXCLUDE_GUEST),
	};
}

int zibs_perf_group_open(struct zibs_perf_group *group)
{
	const struct zibs_perf_aim *aim = &group->aim;
	unsigned long flags = PERF_FLAG_FD_CLOEXEC | (aim->cgroup ? PERF_FLAG_PID_CGROUP : 0);

	for (; group->opened < group->count; group->opened++) {
		struct perf_event_attr attr = zibs_perf_code_attr(&group->codes[group->opened]);
		bool leads = !group->opened;
		long fd;

		attr.disabled = leads;
		attr.pinned = leads && aim->pinned;
		attr.enable_on_exec = leads && aim->on_exec;
		attr.inherit = aim->inherit;
		fd = syscall(SYS_perf_event_open, &attr, aim->pid, aim->cpu,
			     leads ? -1 : group->fds[0], flags);
		if (fd < 0)
			return -errno;
		group->fds[group->opened] = (int)fd;
	}
	return 0;
}

int zibs_perf_group_enable(const struct zibs_perf_group *group)
{
	return ioctl(group->fds[0], PERF_EVENT_IOC_ENABLE, 0) ? -errno : 0;
}

void zibs_perf_group_close(struct zibs_perf_group *group)
{
	while (group->opened)
		close(group->fds[--group->opened]);
}

/* perf says ECHILD for the moment in which a task that begins or ends has a part of the group. */
bool zibs_perf_group_read(const struct zibs_perf_group *group, struct zibs_perf_counts *counts)
{
	struct zibs_perf_counts now;
	unsigned int tries = READ_TRIES;
	ssize_t length;

	while ((length = read(group->fds[0], &now, sizeof(now))) < 0 && errno == ECHILD && --tries)
		sched_yield();
	if (length <= 0 || now.count != group->count)
		return false;
	*counts = now;
	return true;
}
