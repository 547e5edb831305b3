// SPDX-License-Identifier: LGPL-2.1-or-later
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/sampler/perf_nudge.h"
#include "lib/sampler/perf_rings.h"
#include "lib/util.h"

static int map_a_page(int fd)
{
	void *page;

	if (ioctl(fd, PERF_EVENT_IOC_ENABLE, 0))
		return -errno;
	page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return page == MAP_FAILED || munmap(page, 1) ? -errno : 0;
}

/* A ring takes records only from events of its own CPU. */
static int map_a_page_on(uint32_t cpu, int fd)
{
	struct zibs_cpuset before, there = { 0 };
	int ret;

	zibs_bit_assign(there.bits, cpu, true);
	if (sched_getaffinity(0, sizeof(before), (void *)&before) ||
	    sched_setaffinity(0, sizeof(there), (void *)&there))
		return -errno;
	ret = map_a_page(fd);
	sched_setaffinity(0, sizeof(before), (void *)&before);
	return ret;
}

int zibs_perf_nudge(int ring_fd, uint32_t cpu)
{
	struct perf_event_attr attr = zibs_perf_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	int fd, ret;

	attr.mmap_data = attr.exclude_kernel = 1;
	fd = zibs_perf_open(&attr, 0, (int)cpu, 0);
	if (fd < 0)
		return fd;
	ret = ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring_fd) ? -errno : map_a_page_on(cpu, fd);
	close(fd);
	return ret;
}
