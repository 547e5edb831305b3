// SPDX-License-Identifier: LGPL-2.1-or-later
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "lib/sampler/cgroups.h"
#include "lib/sampler/follow.h"
#include "lib/sampler/perf_rings.h"
#include "lib/util.h"

#define LISTING_INTERVAL_NS (100 * NSEC_PER_MSEC)

struct zibs_follower {
	const struct zibs_target *target;
	struct zibs_perf_rings perf;
	struct zibs_perf_fork *forks; /* read, but not yet applied */
	size_t fork_count;
	size_t fork_capacity;
	uint64_t lost;
	struct zibs_cgroup_ids cgroups, earlier_cgroups;
	uint64_t listed_ns;
	char cgroup_path[PATH_MAX]; /* as perf writes it, with a slash at its end; "" if unknown */
	uint8_t wanted[ZIBS_PID_LIMIT / 8];
};

struct cgroup_record {
	struct perf_event_header header;
	uint64_t id;
	char path[];
};

/* Samples tell their cgroup only if perf knows that hierarchy, and else this event is refused. */
static int try_cgroup(struct perf_event_attr attr, int cgroup_fd, uint32_t cpu)
{
	int fd = zibs_perf_open(&attr, cgroup_fd, (int)cpu, PERF_FLAG_PID_CGROUP);

	return fd < 0 ? fd : close(fd);
}

/* Forks or, for a cgroup, the making of cgroups. */
static int watch_births(struct zibs_follower *follower, size_t ring_bytes, int epoll_fd)
{
	struct perf_event_attr attr = zibs_perf_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	int cgroup_fd = follower->target->cgroup_fd;
	struct zibs_cpuset online;
	int ret = 0;

	/* The kernel tells of cgroups only to an event that asks for something else too. */
	attr.task = 1;
	attr.exclude_kernel = 1;
	zibs_cpuset_read(&online, "online");
	if (cgroup_fd >= 0) {
		ret = try_cgroup(attr, cgroup_fd, zibs_cpuset_next(&online, 0));
		zibs_cgroup_kernel_path(cgroup_fd, follower->cgroup_path);
		zibs_perf_ask_cgroups(&attr, true);
	}
	ret = ret ?: zibs_perf_rings_init(&follower->perf, &attr, &online);
	ret = ret ?: zibs_perf_rings_attach_cpus(&follower->perf, -1);
	ret = ret ?: zibs_perf_rings_map(&follower->perf, ring_bytes, epoll_fd);
	zibs_perf_rings_enable(&follower->perf, true);
	return ret;
}

static int want_trees(struct zibs_follower *follower)
{
	struct zibs_tasks processes = { 0 };
	int ret = zibs_target_trees(follower->target, &processes);

	for (size_t i = 0; i < processes.count; i++)
		zibs_bit_assign(follower->wanted, processes.ids[i], true);
	zibs_tasks_release(&processes);
	return ret;
}

int zibs_follower_open(const struct zibs_target *target, size_t ring_bytes, int epoll_fd,
		       struct zibs_follower **ret)
{
	struct zibs_follower *follower = calloc(1, sizeof(*follower));
	int code;

	if (!follower)
		return -ENOMEM;
	follower->target = target;
	code = watch_births(follower, ring_bytes, epoll_fd) ?: want_trees(follower);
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

static int keep_cgroup(const struct perf_event_header *record, size_t ring, void *arg)
{
	const struct cgroup_record *cgroup = (const void *)record;
	struct zibs_follower *follower = arg;
	size_t length = strlen(follower->cgroup_path);

	if (record->type == PERF_RECORD_LOST)
		return keep_fork(record, ring, arg);
	if (record->type != PERF_RECORD_CGROUP || !length ||
	    strncmp(cgroup->path, follower->cgroup_path, length) != 0)
		return 0;
	return zibs_cgroup_ids_add(&follower->cgroups, cgroup->id);
}

/* After a mark. perf tells of a loss only with the next record that fits. */
static bool may_have_missed(const struct zibs_follower *follower)
{
	const struct zibs_perf_rings *perf = &follower->perf;

	for (size_t i = 0; i < perf->ring_count; i++) {
		if (perf->rings[i].mark - perf->rings[i].page->data_tail > perf->ring_bytes / 2)
			return true;
	}
	return !zibs_follower_hears_all(follower);
}

/*
 * perf's records bring the cgroups that have come and gone since the last listing. The earlier
 * list stays, for samples from one that has just been removed.
 */
static int update_cgroups(struct zibs_follower *follower)
{
	struct zibs_cgroup_ids spare = follower->earlier_cgroups, *cgroups = &follower->cgroups;
	uint64_t now_ns = zibs_now_ns(), lost = follower->lost;
	size_t count = cgroups->count;
	bool list;
	int ret;

	zibs_perf_rings_mark(&follower->perf);
	list = now_ns - follower->listed_ns >= LISTING_INTERVAL_NS || may_have_missed(follower);
	if (list) {
		follower->earlier_cgroups = *cgroups;
		*cgroups = spare;
		cgroups->count = 0;
		follower->listed_ns = now_ns;
	}
	ret = zibs_perf_rings_drain(&follower->perf, keep_cgroup, follower);
	if (list || follower->lost != lost)
		return ret ?: zibs_cgroup_read_ids(follower->target->cgroup_fd, cgroups);
	if (cgroups->count != count)
		zibs_cgroup_ids_sort(cgroups);
	return ret;
}

int zibs_follower_update(struct zibs_follower *follower)
{
	uint64_t lost = follower->lost;
	int ret = follower->target->cgroup_fd < 0 ? update_processes(follower) :
						    update_cgroups(follower);

	return ret || follower->lost == lost ? ret : want_trees(follower);
}

int zibs_follower_revive(struct zibs_follower *follower, const struct zibs_cpu_change *change)
{
	if (zibs_perf_rings_revived(&follower->perf, change))
		return 0;
	follower->listed_ns = 0;
	return zibs_perf_rings_revive(&follower->perf, change) ?: want_trees(follower);
}

bool zibs_follower_hears_all(const struct zibs_follower *follower)
{
	return follower->target->cgroup_fd < 0 || *follower->cgroup_path;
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
