// SPDX-License-Identifier: LGPL-2.1-or-later
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/sampler/perf_nudge.h"
#include "lib/sampler/perf_rings.h"
#include "lib/util.h"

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
	for (; perf->fd_count > fd_count; perf->fd_count--) {
		if (perf->fds[perf->fd_count - 1] >= 0)
			close(perf->fds[perf->fd_count - 1]);
	}
}

void zibs_perf_rings_close(struct zibs_perf_rings *perf)
{
	unmap_rings(perf);
	close_down_to(perf, 0);
	free(perf->fds);
	for (size_t i = 0; i < perf->ring_count; i++)
		free(perf->rings[i].twins);
	free(perf->rings);
	free(perf->scratch);
	*perf = (struct zibs_perf_rings){ 0 };
}

/* Opens an event for the CPU of a ring. If that is mapped already, the event joins it. */
static int open_for_ring(struct zibs_perf_rings *perf, size_t ring, pid_t pid, unsigned long flags)
{
	int fd = zibs_perf_open(&perf->attr, pid, (int)perf->rings[ring].cpu, flags);
	int ret;

	if (fd < 0 || !perf->rings[ring].page)
		return fd;
	if (!ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, perf->fds[ring]) &&
	    (!perf->enabled || !ioctl(fd, PERF_EVENT_IOC_ENABLE, 0)))
		return fd;
	ret = -errno;
	close(fd);
	return ret;
}

static int attach(struct zibs_perf_rings *perf, pid_t pid, unsigned long flags)
{
	size_t before = perf->fd_count;

	if (zibs_array_reserve(&perf->fds, &perf->fd_capacity, before + perf->ring_count,
			       sizeof(*perf->fds)))
		return -ENOMEM;
	for (size_t i = 0; i < perf->ring_count; i++) {
		int fd = open_for_ring(perf, i, pid, flags);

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

static unsigned long cgroup_flags(const struct zibs_perf_rings *perf)
{
	return perf->cgroup_fd < 0 ? 0 : PERF_FLAG_PID_CGROUP;
}

int zibs_perf_rings_attach_cpus(struct zibs_perf_rings *perf, int cgroup_fd)
{
	perf->cgroup_fd = cgroup_fd;
	return attach(perf, cgroup_fd, cgroup_flags(perf));
}

static int map_ring(struct zibs_perf_rings *perf, size_t ring)
{
	void *page = mmap(NULL, mapping_bytes(perf), PROT_READ | PROT_WRITE, MAP_SHARED,
			  perf->fds[ring], 0);

	perf->rings[ring].page = page == MAP_FAILED ? NULL : page;
	return page == MAP_FAILED ? -ENOBUFS : 0;
}

static int map_rings(struct zibs_perf_rings *perf)
{
	for (size_t i = 0; i < perf->ring_count; i++) {
		if (map_ring(perf, i)) {
			unmap_rings(perf);
			return -ENOBUFS;
		}
	}
	return 0;
}

static int watch(const struct zibs_perf_rings *perf, int fd)
{
	struct epoll_event edges = { .events = EPOLLIN | EPOLLET };

	return epoll_ctl(perf->epoll_fd, EPOLL_CTL_ADD, fd, &edges) ? -errno : 0;
}

int zibs_perf_rings_map(struct zibs_perf_rings *perf, size_t ring_bytes, int epoll_fd)
{
	perf->epoll_fd = epoll_fd;
	if (!perf->fd_count)
		return -ESRCH;
	for (perf->ring_bytes = ring_bytes; map_rings(perf); perf->ring_bytes /= 2) {
		if (perf->ring_bytes <= (size_t)getpagesize())
			return -ENOBUFS;
	}
	for (size_t i = 0; i < perf->ring_count; i++) {
		if (watch(perf, perf->fds[i]))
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
	perf->enabled = on;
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

static void add_counts(struct zibs_perf_tally *sum, int fd)
{
	struct zibs_perf_tally counts = zibs_perf_read(fd);

	sum->count += counts.count;
	sum->enabled_ns += counts.enabled_ns;
	sum->running_ns += counts.running_ns;
	sum->lost += counts.lost;
}

struct zibs_perf_tally zibs_perf_rings_read(const struct zibs_perf_rings *perf, size_t ring)
{
	struct zibs_perf_tally sum = perf->rings[ring].closed;

	for (size_t i = ring; i < perf->fd_count; i += perf->ring_count)
		add_counts(&sum, perf->fds[i]);
	return sum;
}

void zibs_perf_rings_close_event(struct zibs_perf_rings *perf, size_t fd_index)
{
	if (perf->fds[fd_index] < 0)
		return;
	add_counts(&perf->rings[fd_index % perf->ring_count].closed, perf->fds[fd_index]);
	close(perf->fds[fd_index]);
	perf->fds[fd_index] = -1;
}

static bool has_ended(int fd)
{
	struct pollfd event = { .fd = fd };

	return poll(&event, 1, 0) == 1 && event.revents & POLLHUP;
}

/* The first task's events stay, since the rings are theirs. */
void zibs_perf_rings_close_ended(struct zibs_perf_rings *perf)
{
	size_t count = perf->ring_count;

	for (size_t first = count; first < perf->fd_count;) {
		if (!has_ended(perf->fds[first])) {
			first += count;
			continue;
		}
		for (size_t i = first; i < first + count; i++)
			zibs_perf_rings_close_event(perf, i);
		perf->fd_count -= count;
		memmove(perf->fds + first, perf->fds + perf->fd_count, count * sizeof(*perf->fds));
	}
}

/* For a CPU that was offline from the start. */
static int add_ring(struct zibs_perf_rings *perf, uint32_t cpu)
{
	size_t ring = perf->ring_count, capacity = ring;
	int fd;

	if (zibs_array_reserve(&perf->rings, &capacity, ring + 1, sizeof(*perf->rings)) ||
	    zibs_array_reserve(&perf->fds, &perf->fd_capacity, ring + 1, sizeof(*perf->fds)))
		return -ENOMEM;
	perf->rings[ring] = (struct zibs_perf_ring){ .cpu = cpu };
	fd = perf->fds[ring] = open_for_ring(perf, ring, perf->cgroup_fd, cgroup_flags(perf));
	if (fd < 0)
		return fd;
	if (map_ring(perf, ring)) {
		close(fd);
		return -ENOBUFS;
	}
	perf->fd_count = ++perf->ring_count;
	return perf->enabled && ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) ? -errno : watch(perf, fd);
}

/* The mapping keeps the ring alive, with its first event, and so its place in the epoll set. */
static int replace_event(struct zibs_perf_rings *perf, size_t ring)
{
	int fd = open_for_ring(perf, ring, perf->cgroup_fd, cgroup_flags(perf));

	if (fd < 0)
		return fd;
	ioctl(perf->fds[ring], PERF_EVENT_IOC_DISABLE, 0);
	zibs_perf_rings_close_event(perf, ring);
	perf->fds[ring] = fd;
	return 0;
}

/* Return: ring_count if the CPU has none. */
static size_t ring_of(const struct zibs_perf_rings *perf, uint32_t cpu)
{
	size_t ring = 0;

	while (ring < perf->ring_count && perf->rings[ring].cpu != cpu)
		ring++;
	return ring;
}

int zibs_perf_rings_revive(struct zibs_perf_rings *perf, const struct zibs_cpu_change *change)
{
	size_t ring = ring_of(perf, change->cpu);
	int ret =
		ring == perf->ring_count ? add_ring(perf, change->cpu) : replace_event(perf, ring);

	if (!ret)
		perf->rings[ring].stay = change->stay;
	return ret;
}

bool zibs_perf_rings_revived(const struct zibs_perf_rings *perf,
			     const struct zibs_cpu_change *change)
{
	size_t ring = ring_of(perf, change->cpu);

	return change->stay && ring < perf->ring_count && perf->rings[ring].stay == change->stay;
}

void zibs_perf_rings_mark(struct zibs_perf_rings *perf)
{
	for (size_t i = 0; i < perf->ring_count; i++)
		perf->rings[i].mark = zibs_perf_ring_head(&perf->rings[i]);
}

/* Records are multiples of 8 bytes, so a header never wraps. */
const struct perf_event_header *zibs_perf_ring_record(const struct zibs_perf_rings *perf,
						      const struct zibs_perf_ring *ring,
						      uint64_t position)
{
	const char *data = (const char *)ring->page + ring->page->data_offset;
	size_t offset = position & (perf->ring_bytes - 1);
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
	uint64_t head = zibs_perf_ring_head(ring), tail = ring->page->data_tail;
	int ret = 0;

	if (head != start && head - start + record_bytes > perf->ring_bytes)
		ring->full_at = head;
	if (!head || head != ring->full_at || head != tail)
		return 0;
	ring->full_at = 0;
	if (zibs_perf_nudge(perf->fds[index], ring->cpu))
		perf->losses_uncounted = true;
	for (head = zibs_perf_ring_head(ring); !ret && tail < head;) {
		const struct perf_event_header *record = zibs_perf_ring_record(perf, ring, tail);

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
			const struct perf_event_header *record =
				zibs_perf_ring_record(perf, ring, tail);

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
