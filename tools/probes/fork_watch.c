// SPDX-License-Identifier: GPL-2.0-or-later
/* Hears of a running target's tasks from perf, through an event that they do inherit. */
#include "lib/sampler/perf_attach.h"
#include "lib/sampler/perf_merge.h"
#include "probes/watch.h"

#define RING_BYTES (128U << 10)

struct listener {
	task_change_fn fn;
	void *arg;
	bool heard_all;
};

int fork_watch_open(struct zibs_perf_rings *rings, const struct zibs_target *target, int epoll_fd)
{
	struct perf_event_attr attr = zibs_perf_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	attr.task = attr.comm = attr.comm_exec = 1;
	attr.watermark = 1;
	attr.wakeup_watermark = 1;
	return zibs_perf_attach_sideband(rings, &attr, target, RING_BYTES, epoll_fd);
}

static int take_record(const struct perf_event_header *record, size_t ring __attribute__((unused)),
		       void *arg)
{
	const struct zibs_perf_fork *task = (const void *)record;
	struct listener *listener = arg;

	if (record->type == PERF_RECORD_FORK)
		listener->fn(task->tid == task->pid ? TASK_BEGAN : TASK_BEGAN_THREAD,
			     (pid_t)task->tid, listener->arg);
	else if (record->type == PERF_RECORD_EXIT)
		listener->fn(TASK_ENDED, (pid_t)task->tid, listener->arg);
	else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
		listener->fn(TASK_RAN_PROGRAM, (pid_t)task->pid, listener->arg);
	return 0;
}

static int take_loss(uint64_t start_ns __attribute__((unused)),
		     uint64_t end_ns __attribute__((unused)), void *listener)
{
	((struct listener *)listener)->heard_all = false;
	return 0;
}

bool fork_watch_serve(struct zibs_perf_rings *rings, task_change_fn fn, void *arg)
{
	struct listener listener = { fn, arg, true };

	return !zibs_perf_rings_merge(rings, take_record, take_loss, &listener) &&
	       listener.heard_all;
}
