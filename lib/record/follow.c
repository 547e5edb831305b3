// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>

#include "record/cgroups.h"
#include "record/follow.h"
#include "record/perf_rings.h"
#include "util.h"

struct zibs_follower {
	const struct zibs_target *target;
	struct zibs_perf_rings perf;
	struct zibs_perf_fork *forks; /* read, but not yet applied */
	size_t fork_count;
	size_t fork_capacity;
	uint64_t lost;
	struct zibs_cgroup_ids cgroups, earlier_cgroups;
	uint8_t wanted[ZIBS_PID_LIMIT / 8];
};

/* A cgroup needs no forks, but the event fails unless perf knows that hierarchy. */
static int watch_forks(struct zibs_follower *follower, size_t ring_bytes, int epoll_fd)
{
	struct perf_event_attr attr = zibs_perf_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	struct zibs_cpuset online;
	int ret;

	attr.task = follower->target->cgroup_fd < 0;
	attr.exclude_kernel = 1;
	zibs_cpuset_read(&online, "online");
	ret = zibs_perf_rings_init(&follower->perf, &attr, &online);
	ret = ret ?: zibs_perf_rings_attach_cpus(&follower->perf, follower->target->cgroup_fd);
	ret = ret ?: zibs_perf_rings_map(&follower->perf, ring_bytes, epoll_fd);
	zibs_perf_rings_enable(&follower->perf, true);
	return ret;
}

int zibs_follower_open(const struct zibs_target *target, size_t ring_bytes, int epoll_fd,
		       struct zibs_follower **ret)
{
	struct zibs_follower *follower = calloc(1, sizeof(*follower));
	struct zibs_tasks processes = { 0 };
	int code;

	if (!follower)
		return -ENOMEM;
	follower->target = target;
	code = watch_forks(follower, ring_bytes, epoll_fd) ?: zibs_target_trees(target, &processes);
	for (size_t i = 0; i < processes.count; i++)
		zibs_bit_assign(follower->wanted, processes.ids[i], true);
	zibs_tasks_release(&processes);
	if (code)
		zibs_follower_close(follower);
	else
		*ret = follower;
	return code;
}

void zibs_follower_close(struct zibs_follower *follower)
{
	if (!follower)
		return;
	zibs_perf_rings_close(&follower->perf);
	free(follower->cgroups.ids);
	free(follower->earlier_cgroups.ids);
	free(follower->forks);
	free(follower);
}

static int keep_fork(const struct perf_event_header *record, size_t ring, void *arg)
{
	const struct zibs_perf_fork *fork = (const void *)record;
	struct zibs_follower *follower = arg;

	(void)ring;
	if (record->type == PERF_RECORD_LOST)
		follower->lost += ((const struct zibs_perf_lost *)record)->count;
	if (record->type != PERF_RECORD_FORK || fork->pid == fork->parent_pid ||
	    fork->pid >= ZIBS_PID_LIMIT)
		return 0;
	if (zibs_array_reserve(&follower->forks, &follower->fork_capacity, follower->fork_count + 1,
			       sizeof(*fork)))
		return -ENOMEM;
	follower->forks[follower->fork_count++] = *fork;
	return 0;
}

static int by_time(const void *a, const void *b)
{
	const struct zibs_perf_fork *left = a, *right = b;

	return ZIBS_COMPARE(left->time_ns, right->time_ns);
}

static bool wants_process(const struct zibs_follower *follower, uint32_t pid)
{
	return pid < ZIBS_PID_LIMIT && zibs_bit_test(follower->wanted, pid);
}

/*
 * A fork from after @now_ns waits for the next call: its parent's own may have come to a ring that
 * was already read. Assigning the bit, set or clear, takes care of reused pids.
 */
static int update_processes(struct zibs_follower *follower)
{
	uint64_t now_ns = zibs_now_ns();
	struct zibs_perf_fork *forks;
	size_t done = 0;
	int ret;

	zibs_perf_rings_mark(&follower->perf);
	ret = zibs_perf_rings_drain(&follower->perf, keep_fork, follower);
	if (ret || !follower->fork_count)
		return ret;
	forks = follower->forks;
	qsort(forks, follower->fork_count, sizeof(*forks), by_time);
	for (; done < follower->fork_count && forks[done].time_ns <= now_ns; done++)
		zibs_bit_assign(follower->wanted, forks[done].pid,
				wants_process(follower, forks[done].parent_pid));
	follower->fork_count -= done;
	memmove(forks, forks + done, follower->fork_count * sizeof(*forks));
	return 0;
}

/* The earlier list stays, for samples from a cgroup that has just been removed. */
static int update_cgroups(struct zibs_follower *follower)
{
	struct zibs_cgroup_ids spare = follower->earlier_cgroups;

	follower->earlier_cgroups = follower->cgroups;
	follower->cgroups = spare;
	return zibs_cgroup_read_ids(follower->target->cgroup_fd, &follower->cgroups);
}

int zibs_follower_update(struct zibs_follower *follower)
{
	return follower->target->cgroup_fd < 0 ? update_processes(follower) :
						 update_cgroups(follower);
}

bool zibs_follower_wants(const struct zibs_follower *follower, uint32_t pid, uint32_t tid,
			 uint64_t cgroup)
{
	if (follower->target->cgroup_fd >= 0)
		return zibs_cgroup_ids_has(&follower->cgroups, cgroup) ||
		       zibs_cgroup_ids_has(&follower->earlier_cgroups, cgroup);
	return wants_process(follower, pid) || zibs_tasks_has(&follower->target->tids, (pid_t)tid);
}

uint64_t zibs_follower_lost(const struct zibs_follower *follower)
{
	return follower->lost;
}
