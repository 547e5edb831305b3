// SPDX-License-Identifier: LGPL-2.1-or-later
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/sampler/code_alarm.h"
#include "lib/sampler/perf_attach.h"
#include "lib/util.h"

#define QUIET_NS NSEC_PER_SEC
#define FIRST_LOOK_MS 2
#define LOOK_INTERVAL_MS 20
#define MOST_EVENTS 512
#define FILES_RATIO 32 /* each event takes a descriptor, which samples and binaries need more */
#define MOST_COPIES 8192

/* Nobody reads the records, which matter only for their wake-up. */
static void set_armed(struct zibs_code_alarm *alarm, bool armed)
{
	for (size_t i = 0; i < alarm->perf.ring_count; i++) {
		struct zibs_perf_ring *ring = &alarm->perf.rings[i];

		ring->page->data_tail = zibs_perf_ring_head(ring);
		ioctl(alarm->perf.fds[i], PERF_EVENT_IOC_PAUSE_OUTPUT, !armed);
	}
	alarm->armed = armed;
}

void zibs_code_alarm_open(struct zibs_code_alarm *alarm, const struct zibs_perf_rings *sideband,
			  const struct zibs_target *target)
{
	struct perf_event_attr attr = zibs_perf_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	struct rlimit files = { 0 };

	getrlimit(RLIMIT_NOFILE, &files);
	if (sideband->fd_count > MIN(MOST_EVENTS, files.rlim_cur / FILES_RATIO))
		return;
	attr.mmap = attr.exclude_kernel = 1;
	attr.watermark = attr.wakeup_watermark = 1;
	alarm->armed = !zibs_perf_attach_sideband(&alarm->perf, &attr, target,
						  (size_t)getpagesize(), sideband->epoll_fd);
}

void zibs_code_alarm_close(struct zibs_code_alarm *alarm)
{
	zibs_perf_rings_close(&alarm->perf);
	alarm->armed = false;
}

static bool has_rung(const struct zibs_code_alarm *alarm)
{
	for (size_t i = 0; i < alarm->perf.ring_count; i++) {
		const struct zibs_perf_ring *ring = &alarm->perf.rings[i];

		if (zibs_perf_ring_head(ring) != ring->page->data_tail)
			return true;
	}
	return false;
}

void zibs_code_alarm_update(struct zibs_code_alarm *alarm, uint64_t now_ns)
{
	if (alarm->armed && has_rung(alarm)) {
		alarm->rang_ns = now_ns;
		set_armed(alarm, false);
	} else if (!alarm->armed && alarm->perf.ring_count && now_ns - alarm->rang_ns >= QUIET_NS) {
		set_armed(alarm, true);
	}
}

/* A fork rings it, and the exec that matters follows at once. So the first looks come sooner. */
int zibs_code_alarm_interval_ms(const struct zibs_code_alarm *alarm)
{
	uint64_t since_ms = (zibs_now_ns() - alarm->rang_ns) / NSEC_PER_MSEC;

	return alarm->armed ? INT_MAX : (int)MIN(MAX(since_ms, FIRST_LOOK_MS), LOOK_INTERVAL_MS);
}

void zibs_code_alarm_note_fork(struct zibs_code_alarm *alarm)
{
	alarm->copies += alarm->perf.attr.inherit ? alarm->perf.ring_count : 0;
	if (alarm->perf.ring_count && alarm->copies > MOST_COPIES)
		zibs_code_alarm_close(alarm);
}
