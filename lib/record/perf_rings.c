// SPDX-License-Identifier: LGPL-2.1-or-later
#include <limits.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/perf_nudge.h"
#include "record/perf_rings.h"
#include "util.h"

#define RECORD_BYTES_MAX (UINT16_MAX + 1)

struct perf_event_attr zibs_perf_attr(uint32_t type, uint64_t config)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = type,
		.config = config,
		.disabled = 1,
		.sample_type = ZIBS_PERF_SAMPLE_ID,
		.sample_id_all = 1,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
			       PERF_FORMAT_LOST,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

static int open_as_is(const struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags)
{
	long fd = syscall(SYS_perf_event_open, attr, pid, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

int zibs_perf_open(struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags)
{
	struct perf_event_attr older = *attr;
	int fd = open_as_is(attr, pid, cpu, flags);

	if (fd != -EINVAL || !(attr->read_format & PERF_FORMAT_LOST))
		return fd;
	older.read_format &= ~(uint64_t)PERF_FORMAT_LOST;
	fd = open_as_is(&older, pid, cpu, flags);
	if (fd == -EINVAL && older.mmap2) {
		zibs_perf_ask_build_ids(&older, false);
		fd = open_as_is(&older, pid, cpu, flags);
	}
	if (fd >= 0)
		*attr = older;
	return fd;
}

int zibs_perf_rings_init(struct zibs_perf_rings *perf, const struct perf_event_attr *attr,
			 const struct zibs_cpuset *cpus)
{
	*perf = (struct zibs_perf_rings){
		.attr = *attr,
		.rings = calloc(zibs_cpuset_count(cpus) + 1, sizeof(*perf->rings)),
		.scratch = malloc(RECORD_BYTES_MAX),
	};
	if (!perf->rings || !perf->scratch)
		return -ENOMEM;
	for_each_cpu(cpu, cpus)
		perf->rings[perf->ring_count++].cpu = cpu;
	return 0;
}

static size_t mapping_bytes(const struct zibs_perf_rings *perf)
{
	return (size_t)getpagesize() + perf->ring_bytes;
}

static void unmap_rings(struct zibs_perf_rings *perf)
{
	for (size_t i = 0; i < perf->ring_count; i++) {
		if (perf->rings[i].page)
			munmap(perf->rings[i].page, mapping_bytes(perf));
		perf->rings[i].page = NULL;
	}
}

static void close_down_to(struct zibs_perf_rings *perf, size_t fd_count)
{
	while (perf->fd_count > fd_count)
		close(perf->fds[--perf->fd_count]);
}

void zibs_perf_rings_close(struct zibs_perf_rings *perf)
{
	unmap_rings(perf);
	close_down_to(perf, 0);
	free(perf->fds);
	free(perf->rings);
	free(perf->scratch);
	*perf = (struct zibs_perf_rings){ 0 };
}

static int attach(struct zibs_perf_rings *perf, pid_t pid, unsigned long flags)
{
	size_t before = perf->fd_count;

	if (zibs_array_reserve(&perf->fds, &perf->fd_capacity, before + perf->ring_count,
			       sizeof(*perf->fds)))
		return -ENOMEM;
	for (size_t i = 0; i < perf->ring_count; i++) {
		int fd = zibs_perf_open(&perf->attr, pid, (int)perf->rings[i].cpu, flags);

		if (fd < 0) {
			close_down_to(perf, before);
			return fd;
		}
		perf->fds[perf->fd_count++] = fd;
	}
	return 0;
}

int zibs_perf_rings_attach_thread(struct zibs_perf_rings *perf, pid_t tid, bool inherit)
{
	int ret;

	perf->attr.inherit = inherit;
	ret = attach(perf, tid, 0);
	return ret == -ESRCH ? 0 : ret;
}

int zibs_perf_rings_attach_cpus(struct zibs_perf_rings *perf, int cgroup_fd)
{
	return attach(perf, cgroup_fd, cgroup_fd < 0 ? 0 : PERF_FLAG_PID_CGROUP);
}

static int map_rings(struct zibs_perf_rings *perf)
{
	for (size_t i = 0; i < perf->ring_count; i++) {
		void *page = mmap(NULL, mapping_bytes(perf), PROT_READ | PROT_WRITE, MAP_SHARED,
				  perf->fds[i], 0);

		if (page == MAP_FAILED) {
			unmap_rings(perf);
			return -ENOBUFS;
		}
		perf->rings[i].page = page;
	}
	return 0;
}

int zibs_perf_rings_map(struct zibs_perf_rings *perf, size_t ring_bytes, int epoll_fd)
{
	struct epoll_event watch = { .events = EPOLLIN | EPOLLET };

	if (!perf->fd_count)
		return -ESRCH;
	for (perf->ring_bytes = ring_bytes; map_rings(perf); perf->ring_bytes /= 2) {
		if (perf->ring_bytes <= (size_t)getpagesize())
			return -ENOBUFS;
	}
	for (size_t i = 0; i < perf->ring_count; i++) {
		if (epoll_ctl(epoll_fd, EPOLL_CTL_ADD, perf->fds[i], &watch))
			return -errno;
		for (size_t other = i + perf->ring_count; other < perf->fd_count;
		     other += perf->ring_count) {
			if (ioctl(perf->fds[other], PERF_EVENT_IOC_SET_OUTPUT, perf->fds[i]))
				return -errno;
		}
	}
	return 0;
}

void zibs_perf_rings_enable(struct zibs_perf_rings *perf, bool on)
{
	for (size_t i = 0; i < perf->fd_count; i++)
		ioctl(perf->fds[i], on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

struct zibs_perf_tally zibs_perf_read(int fd)
{
	struct zibs_perf_tally counts = { 0 };

	if (read(fd, &counts, sizeof(counts)) <= 0)
		return (struct zibs_perf_tally){ 0 };
	return counts;
}

struct zibs_perf_tally zibs_perf_rings_read(const struct zibs_perf_rings *perf, size_t ring)
{
	struct zibs_perf_tally sum = { 0 };

	for (size_t i = ring; i < perf->fd_count; i += perf->ring_count) {
		struct zibs_perf_tally counts = zibs_perf_read(perf->fds[i]);

		sum.count += counts.count;
		sum.enabled_ns += counts.enabled_ns;
		sum.running_ns += counts.running_ns;
		sum.lost += counts.lost;
	}
	return sum;
}

static uint64_t head_of(const struct zibs_perf_ring *ring)
{
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

void zibs_perf_rings_mark(struct zibs_perf_rings *perf)
{
	for (size_t i = 0; i < perf->ring_count; i++)
		perf->rings[i].mark = head_of(&perf->rings[i]);
}

/* Records are multiples of 8 bytes, so a header never wraps. */
static const struct perf_event_header *record_at(const struct zibs_perf_rings *perf,
						 const struct zibs_perf_ring *ring, uint64_t tail)
{
	const char *data = (const char *)ring->page + ring->page->data_offset;
	size_t offset = tail & (perf->ring_bytes - 1);
	const struct perf_event_header *record = (const void *)(data + offset);
	size_t before_end = perf->ring_bytes - offset;

	if (record->size <= before_end)
		return record;
	memcpy(perf->scratch, record, before_end);
	memcpy((char *)perf->scratch + before_end, data, record->size - before_end);
	return perf->scratch;
}

/*
 * For a kernel without PERF_FORMAT_LOST, after a drain that began at @start. If the ring may have
 * been full and nothing has come since, this gets its PERF_RECORD_LOST; see perf_nudge.h.
 */
static int drain_losses(struct zibs_perf_rings *perf, size_t index, uint64_t start,
			zibs_perf_record_fn fn, void *arg)
{
	size_t record_bytes = PATH_MAX + perf->attr.sample_stack_user + perf->ring_bytes / 4;
	struct zibs_perf_ring *ring = &perf->rings[index];
	uint64_t head = head_of(ring), tail = ring->page->data_tail;
	int ret = 0;

	if (head != start && head - start + record_bytes > perf->ring_bytes)
		ring->full_at = head;
	if (!head || head != ring->full_at || head != tail)
		return 0;
	ring->full_at = 0;
	if (zibs_perf_nudge(perf->fds[index], ring->cpu))
		perf->losses_uncounted = true;
	for (head = head_of(ring); !ret && tail < head;) {
		const struct perf_event_header *record = record_at(perf, ring, tail);

		if (record->type == PERF_RECORD_LOST)
			ret = fn(record, index, arg);
		else if (record->type != PERF_RECORD_MMAP)
			break;
		tail += record->size;
	}
	__atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_RELEASE);
	return ret;
}

int zibs_perf_rings_drain(struct zibs_perf_rings *perf, zibs_perf_record_fn fn, void *arg)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < perf->ring_count; i++) {
		struct zibs_perf_ring *ring = &perf->rings[i];
		uint64_t start = ring->page->data_tail, tail = start;

		while (!ret && tail < ring->mark) {
			const struct perf_event_header *record = record_at(perf, ring, tail);

			if (record->size < sizeof(*record))
				return -EPROTO;
			ret = fn(record, i, arg);
			tail += record->size;
			__atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_RELEASE);
		}
		if (!ret && !(perf->attr.read_format & PERF_FORMAT_LOST))
			ret = drain_losses(perf, i, start, fn, arg);
	}
	return ret;
}
