// SPDX-License-Identifier: LGPL-2.1-or-later
#include <stddef.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/region/counters.h"
#include "lib/util.h"

#define for_each_group(group, counters)                                  \
	for (struct region_counter_group * (group) = (counters)->groups; \
	     (group) < (counters)->groups + (counters)->group_count; (group)++)

/* As perf gives it. */
struct group_reading {
	uint64_t count;
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint64_t values[REGION_GROUP_EVENTS];
};

static void close_group(struct region_counter_group *group, bool in_child)
{
	while (group->opened) {
		struct region_counter *counter = &group->counters[--group->opened];

		if (counter->page && !in_child)
			munmap((void *)counter->page, getpagesize());
		syscall(SYS_close, counter->fd);
	}
}

static int open_group(struct region_counter_group *group, const struct region_group *wanted)
{
	for (; group->opened < group->count; group->opened++) {
		long fd = syscall(SYS_perf_event_open, wanted->attrs[group->opened], 0, -1,
				  group->opened ? group->counters[0].fd : -1, PERF_FLAG_FD_CLOEXEC);

		if (fd < 0)
			return errno;
		group->counters[group->opened].fd = (int)fd;
	}
	return ioctl(group->counters[0].fd, PERF_EVENT_IOC_ENABLE, 0) ? errno : 0;
}

static bool map_group(struct region_counter_group *group)
{
	for (uint32_t i = 0; i < group->opened; i++) {
		struct region_counter *counter = &group->counters[i];
		void *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, counter->fd, 0);

		if (page == MAP_FAILED)
			return false;
		counter->page = page;
		if (!counter->page->cap_user_rdpmc ||
		    counter->page->pmc_width != REGION_COUNTER_BITS)
			return false;
	}
	return true;
}

void zibs_region_counters_open(struct region_counters *counters,
			       const struct region_channel *channel, int32_t *errors)
{
	counters->errors = errors;
	counters->group_count = channel->group_count;
	counters->tick_scale = channel->tick_scale;
	counters->mapped = REGION_HAS_RDPMC && channel->tick_scale;
	counters->word_count = REGION_TIME_WORDS;
	for (uint32_t i = 0; i < channel->group_count; i++) {
		struct region_counter_group *group = &counters->groups[i];

		group->count = channel->groups[i].count;
		group->core = channel->groups[i].core;
		group->word = counters->word_count;
		counters->word_count += REGION_LAG_WORDS + group->count;
		errors[i] = open_group(group, &channel->groups[i]);
		if (errors[i])
			close_group(group, false);
		if (group->core)
			counters->mapped = counters->mapped && !errors[i] && map_group(group);
	}
}

void zibs_region_counters_close(struct region_counters *counters, bool in_child)
{
	for_each_group(group, counters)
		close_group(group, in_child);
}

/* Not read(), which is a cancellation point. A group that fails once is given up. */
static struct group_reading read_group(struct region_counters *counters,
				       struct region_counter_group *group)
{
	int32_t *error = &counters->errors[group - counters->groups];
	long size = (long)offsetof(struct group_reading, values[group->count]);
	struct group_reading reading = { 0 };

	if (!*error && (syscall(SYS_read, group->counters[0].fd, &reading, size) != size ||
			reading.count != group->count))
		*error = EBADF;
	return reading;
}

static void read_groups(struct region_counters *counters, bool core, uint64_t *words)
{
	for_each_group(group, counters) {
		struct group_reading reading;

		if (group->core != core)
			continue;
		reading = read_group(counters, group);
		words[group->word] = core ? words[0] - reading.enabled_ns : 0;
		words[group->word + 1] = core ? words[0] - reading.running_ns : 0;
		memcpy(&words[group->word + REGION_LAG_WORDS], reading.values,
		       group->count * sizeof(*words));
	}
}

static uint32_t sum_locks(struct region_counters *counters)
{
	uint32_t sum = 0;

	for_each_group(group, counters)
		for (uint32_t i = 0; group->core && i < group->count; i++)
			sum += group->counters[i].page->lock;
	return sum;
}

static void look_at_group(struct region_counters *counters, struct region_counter_group *group)
{
	struct group_reading reading = read_group(counters, group);
	uint64_t now_ns = region_time(counters);

	group->lags[0] = now_ns - reading.enabled_ns;
	group->lags[1] = now_ns - reading.running_ns;
	group->running_ns = reading.running_ns;
	group->on = true;
	for (uint32_t i = 0; i < group->count; i++) {
		group->counters[i].number = group->counters[i].page->index - 1;
		group->on &= group->counters[i].page->index != 0;
	}
	for (uint32_t i = 0; i < group->count; i++)
		group->counters[i].offset =
			group->on ? (uint64_t)group->counters[i].page->offset : reading.values[i];
}

/* Only the lock of a group that has counters is sure to show a context switch. */
static bool look(struct region_counters *counters)
{
	bool any_on = false;

	counters->locks = sum_locks(counters);
	counters->tick_offset_ns = zibs_now_ns() - region_scaled_ticks(counters);
	for_each_group(group, counters) {
		if (group->core)
			look_at_group(counters, group);
		any_on |= group->on;
	}
	counters->looked = any_on && sum_locks(counters) == counters->locks;
	return counters->looked;
}

static bool read_directly(struct region_counters *counters, uint64_t *words)
{
	words[0] = region_time(counters);
	for_each_group(group, counters) {
		uint64_t *word = &words[group->word];

		if (!group->core)
			continue;
		*word++ = group->lags[0];
		*word++ = group->on ? group->lags[1] : words[0] - group->running_ns;
		for (uint32_t i = 0; i < group->count; i++)
			*word++ = group->on ? region_count(&group->counters[i]) :
					      group->counters[i].offset;
	}
	return sum_locks(counters) == counters->locks;
}

static void read_core(struct region_counters *counters, uint64_t *words)
{
	if (counters->looked && read_directly(counters, words))
		return;
	if (counters->mapped && look(counters) && read_directly(counters, words))
		return;
	words[0] = zibs_now_ns();
	read_groups(counters, true, words);
}

void zibs_region_counters_read(struct region_counters *counters, bool beginning, uint64_t *words)
{
	if (beginning)
		read_groups(counters, false, words);
	read_core(counters, words);
	if (!beginning)
		read_groups(counters, false, words);
}
