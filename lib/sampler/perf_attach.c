// SPDX-License-Identifier: LGPL-2.1-or-later
#include <sys/ioctl.h>

#include "lib/sampler/perf_attach.h"
#include "lib/util.h"

/*
 * A round lists the threads that were born during the one before. To be missed, a thread must come
 * from a line of ancestors that were each born in a round of their own.
 */
#define MOST_ROUNDS 8

static int add_threads(struct zibs_tasks *threads, const struct zibs_target *target, bool siblings)
{
	struct zibs_tasks processes = { 0 };
	int ret = siblings ? zibs_target_processes(target, &processes) :
			     zibs_target_trees(target, &processes);

	for (size_t i = 0; !ret && i < processes.count; i++)
		ret = zibs_tasks_add_threads(threads, processes.ids[i]);
	zibs_tasks_release(&processes);
	return ret;
}

int zibs_perf_attach_tasks(struct zibs_perf_rings *perf, const struct zibs_target *target,
			   bool siblings)
{
	struct zibs_tasks threads = { 0 };
	size_t attached = 0;
	int ret = 0;

	zibs_perf_rings_close_ended(perf);
	for (int round = 0; !ret && round < MOST_ROUNDS; round++) {
		ret = add_threads(&threads, target, siblings);
		if (attached == threads.count)
			break;
		while (!ret && attached < threads.count)
			ret = zibs_perf_rings_attach_thread(perf, threads.ids[attached++], true);
	}
	for (size_t i = 0; !ret && i < target->tids.count; i++) {
		if (!zibs_tasks_has(&threads, target->tids.ids[i]))
			ret = zibs_perf_rings_attach_thread(perf, target->tids.ids[i], false);
	}
	zibs_tasks_release(&threads);
	return ret;
}

int zibs_perf_attach_target(struct zibs_perf_rings *perf, const struct perf_event_attr *attr,
			    const struct zibs_target *target, bool siblings, size_t ring_bytes,
			    int epoll_fd)
{
	struct zibs_cpuset cpus;
	int ret;

	zibs_target_sideband_cpus(target, &cpus);
	ret = zibs_perf_rings_init(perf, attr, &cpus);
	if (!ret)
		ret = zibs_target_has_tasks(target) ?
			      zibs_perf_attach_tasks(perf, target, siblings) :
			      zibs_perf_rings_attach_cpus(perf, target->cgroup_fd);
	ret = ret ?: zibs_perf_rings_map(perf, ring_bytes, epoll_fd);
	if (ret)
		zibs_perf_rings_close(perf);
	return ret;
}

int zibs_perf_attach_sideband(struct zibs_perf_rings *perf, const struct perf_event_attr *attr,
			      const struct zibs_target *target, size_t ring_bytes, int epoll_fd)
{
	int ret = zibs_perf_attach_target(perf, attr, target, true, ring_bytes, epoll_fd);

	if (!ret)
		zibs_perf_rings_enable(perf, true);
	return ret;
}

static void close_twin(struct zibs_perf_rings *perf, size_t index, uint64_t id)
{
	struct zibs_perf_ring *ring = &perf->rings[index];

	for (size_t i = perf->ring_count + index; i < perf->fd_count; i += perf->ring_count) {
		uint64_t found;

		if (!ioctl(perf->fds[i], PERF_EVENT_IOC_ID, &found) && found == id)
			zibs_perf_rings_close_event(perf, i);
	}
	if (!zibs_array_reserve(&ring->twins, &ring->twin_capacity, ring->twin_count + 1,
				sizeof(id)))
		ring->twins[ring->twin_count++] = id;
}

/*
 * A sample has the id of the event that was opened, also where that was inherited, and ids grow. A
 * thread that goes back to an older event thus has both, and so has every heir of the newer one.
 */
bool zibs_perf_attach_is_twin(struct zibs_perf_rings *perf, size_t index, uint32_t tid, uint64_t id)
{
	struct zibs_perf_ring *ring = &perf->rings[index];
	bool went_back = tid == ring->last_tid && id < ring->last_id && tid && tid != UINT32_MAX;

	for (size_t i = 0; i < ring->twin_count; i++) {
		if (ring->twins[i] == id)
			return true;
	}
	if (went_back)
		close_twin(perf, index, ring->last_id);
	ring->last_tid = tid;
	ring->last_id = id;
	/* The twin's sample has been taken already, and stands for this one. */
	return went_back;
}
