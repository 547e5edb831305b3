/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One perf event, opened on a set of CPUs for any number of tasks, with a ring for each CPU. */
#ifndef ZIBS_PERF_RINGS_H
#define ZIBS_PERF_RINGS_H

#include "lib/perf_abi.h"
#include "lib/sampler/hotplug.h"

struct zibs_perf_tally {
	uint64_t count;
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint64_t lost;
};

struct zibs_perf_ring {
	uint32_t cpu;
	struct perf_event_mmap_page *page;
	uint64_t stay; /* of the CPU, for which the event was last revived */
	uint64_t mark;
	uint64_t full_at;	       /* a position after which records may be lost, or 0 */
	struct zibs_perf_tally closed; /* of its events that are no longer open */
	/* For perf_merge.c. */
	uint64_t full_until_ns;
	uint64_t last_ns;
	bool owes_count; /* of a loss, which comes with the next record */
	/* For perf_attach.c. */
	uint32_t last_tid; /* of the last sample */
	uint64_t last_id;
	uint64_t *twins; /* the ids of events that were closed as some thread's second */
	size_t twin_count;
	size_t twin_capacity;
};

/* All zero is closed. */
struct zibs_perf_rings {
	struct perf_event_attr attr;
	struct zibs_perf_ring *rings;
	size_t ring_count;
	size_t ring_bytes;
	int *fds; /* ring_count of them for each task, or for the CPUs themselves; -1 once closed */
	size_t fd_count;
	size_t fd_capacity;
	int cgroup_fd; /* of the CPUs' own events, or -1 */
	int epoll_fd;
	bool enabled;
	uint64_t merge_until_ns; /* unless 0: zibs_perf_rings_merge() leaves later records */
	void *scratch;		 /* for a record that wraps */
	bool losses_uncounted;	 /* a ring may have been full, and the kernel could not be asked */
};

/* What follows every record but a sample, with ZIBS_PERF_SAMPLE_ID in sample_type. */
struct zibs_perf_id {
	uint32_t pid;
	uint32_t tid;
	uint64_t time_ns;
};

#define ZIBS_PERF_SAMPLE_ID (PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

/* A sample must have neither PERF_SAMPLE_IDENTIFIER nor PERF_SAMPLE_IP, which would come first. */
static inline const struct zibs_perf_id *zibs_perf_id(const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_SAMPLE)
		return (const void *)(record + 1);
	return (const struct zibs_perf_id *)((const char *)record + record->size) - 1;
}

struct zibs_perf_fork {
	struct perf_event_header header;
	uint32_t pid, parent_pid, tid, parent_tid;
	uint64_t time_ns;
};

struct zibs_perf_lost {
	struct perf_event_header header;
	uint64_t id, count;
};

/* Disabled, on CLOCK_MONOTONIC, with the sample id on every record. */
struct perf_event_attr zibs_perf_attr(uint32_t type, uint64_t config);
/* Return: a descriptor or -errno. It takes out of @attr what this kernel lacks. */
int zibs_perf_open(struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags);

int zibs_perf_rings_init(struct zibs_perf_rings *perf, const struct perf_event_attr *attr,
			 const struct zibs_cpuset *cpus);
void zibs_perf_rings_close(struct zibs_perf_rings *perf);
/*
 * With @inherit, the threads and processes that it makes too. One that has gone is skipped. Once
 * the rings are mapped, it joins them, and is enabled if the others are.
 */
int zibs_perf_rings_attach_thread(struct zibs_perf_rings *perf, pid_t tid, bool inherit);
/* Every task or, unless @cgroup_fd is -1, those of a cgroup. */
int zibs_perf_rings_attach_cpus(struct zibs_perf_rings *perf, int cgroup_fd);
/* After the first attaches. Halves @ring_bytes until the kernel agrees; -ESRCH with no task left.
 */
int zibs_perf_rings_map(struct zibs_perf_rings *perf, size_t ring_bytes, int epoll_fd);
void zibs_perf_rings_enable(struct zibs_perf_rings *perf, bool on);
/* Of CPUs' own events: opens that of a CPU that has come online. -ENODEV if it is not up yet. */
int zibs_perf_rings_revive(struct zibs_perf_rings *perf, const struct zibs_cpu_change *change);
/* A change is told again until the last of those who hear it has succeeded. */
bool zibs_perf_rings_revived(const struct zibs_perf_rings *perf,
			     const struct zibs_cpu_change *change);
/* These keep the events' counts. The second takes the tasks that have ended with all their heirs.
 */
void zibs_perf_rings_close_event(struct zibs_perf_rings *perf, size_t fd_index);
void zibs_perf_rings_close_ended(struct zibs_perf_rings *perf);

struct zibs_perf_tally zibs_perf_read(int fd);
/* Summed over the tasks. */
struct zibs_perf_tally zibs_perf_rings_read(const struct zibs_perf_rings *perf, size_t ring);

typedef int (*zibs_perf_record_fn)(const struct perf_event_header *record, size_t ring, void *arg);

static inline uint64_t zibs_perf_ring_head(const struct zibs_perf_ring *ring)
{
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_SEQ_CST);
}

/* The record at @position. One that wraps is a copy, which the next such replaces. */
const struct perf_event_header *zibs_perf_ring_record(const struct zibs_perf_rings *perf,
						      const struct zibs_perf_ring *ring,
						      uint64_t position);
void zibs_perf_rings_mark(struct zibs_perf_rings *perf);
/* Hands over the records up to the mark, ring by ring. A non-zero return is passed on. */
int zibs_perf_rings_drain(struct zibs_perf_rings *perf, zibs_perf_record_fn fn, void *arg);

#endif
