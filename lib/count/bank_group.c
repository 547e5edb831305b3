// SPDX-License-Identifier: LGPL-2.1-or-later
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/count/bank_group.h"
#include "lib/util.h"

int zibs_bank_group_open(struct zibs_bank_group *group)
{
	group->msr_fd = -1;
	return zibs_perf_group_open(&group->perf);
}

static void stop_watching(struct zibs_bank_group *group)
{
	if (group->msr_fd >= 0)
		close(group->msr_fd);
	group->msr_fd = -1;
}

void zibs_bank_group_close(struct zibs_bank_group *group)
{
	zibs_perf_group_close(&group->perf);
	stop_watching(group);
}

/* Return: how many of the events are on a counter now, or -1 if that cannot be told. */
static int count_programmed(const struct zibs_bank_group *group)
{
	unsigned int found = 0;

	for (unsigned int i = 0; i < group->counters; i++) {
		uint64_t control;

		if (pread(group->msr_fd, &control, sizeof(control), group->first_msr + 2 * i) < 0)
			return -1;
		for (size_t event = 0; event < group->perf.count; event++)
			found |= (control == (group->perf.codes[event].config[0] | group->enable))
				 << event;
	}
	return __builtin_popcount(found);
}

/*
 * perf never reads a control register back, so after a tool has written to one through the msr
 * device it goes on reporting whatever that counter holds. Where such a tool can run, we can look.
 * Registers that do not read back as expected from the start are left unwatched.
 */
int zibs_bank_group_enable(struct zibs_bank_group *group)
{
	int ret = zibs_perf_group_enable(&group->perf);
	char path[32];

	if (ret)
		return ret;
	snprintf(path, sizeof(path), "/dev/cpu/%d/msr", group->perf.aim.cpu);
	group->msr_fd = open(path, O_RDONLY | O_CLOEXEC);
	if (count_programmed(group) != (int)group->perf.count)
		stop_watching(group);
	return 0;
}

/* A group that takes turns may rightly be off the counters, and perf rewrites them at each turn. */
static bool was_overwritten(struct zibs_bank_group *group, bool took_turns)
{
	int programmed = group->msr_fd < 0 || took_turns ? -1 : count_programmed(group);
	bool before = group->overwritten;

	group->overwritten = programmed >= 0 && programmed < (int)group->perf.count;
	return before || group->overwritten;
}

void zibs_bank_group_read(struct zibs_bank_group *group, struct zibs_slot_total *totals)
{
	struct zibs_perf_counts now;
	bool spoiled;

	if (!zibs_perf_group_read(&group->perf, &now))
		return;
	spoiled = was_overwritten(group, now.enabled_ns - totals->enabled_ns !=
						 now.running_ns - totals->running_ns);
	for (size_t i = 0; i < group->perf.count; i++) {
		/* perf's sum runs backwards when someone clears the counter under it. */
		bool cleared = (int64_t)(now.values[i] - totals[i].count) < 0;

		totals[i] = (struct zibs_slot_total){ now.values[i], now.enabled_ns, now.running_ns,
						      totals[i].spoiled + (spoiled || cleared) };
	}
}
