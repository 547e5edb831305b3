// SPDX-License-Identifier: LGPL-2.1-or-later
#include <linux/capability.h>
#include <linux/zibs.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/sampler/limits.h"
#include "lib/sampler/sysfile.h"

#define SYSCTL "/proc/sys/kernel/perf_event_"

static bool may_lock_anything(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
	char users[64];

	if (zibs_sysfile_number(2, SYSCTL "paranoid") < 0)
		return true;
	/* The capability counts only in the first user namespace, which alone has every user. */
	if (zibs_sysfile_read(users, sizeof(users), "/proc/self/uid_map") > 0 &&
	    !strstr(users, " 4294967295"))
		return false;
	return !syscall(SYS_capget, &header, sets) &&
	       sets[CAP_TO_INDEX(CAP_IPC_LOCK)].effective & CAP_TO_MASK(CAP_IPC_LOCK);
}

static uint32_t count_cpus(const char *which)
{
	struct zibs_cpuset cpus;

	zibs_cpuset_read(&cpus, which);
	return zibs_cpuset_count(&cpus);
}

void zibs_limits_read(struct zibs_limits *limits, const struct zibs_target *target,
		      uint32_t recorders)
{
	uint64_t lock_kib = zibs_sysfile_number(516, SYSCTL "mlock_kb");
	uint64_t module_mib = zibs_sysfile_number(1024, "/sys/module/zibs/parameters/max_ring_mib");
	uint32_t present = count_cpus("present"); /* each may come online, and then needs rings */
	struct rlimit locked = { 0 };

	getrlimit(RLIMIT_MEMLOCK, &locked);
	*limits = (struct zibs_limits){
		.cpus = zibs_cpuset_count(&target->cpus),
		.sideband_cpus = target->bound ? zibs_cpuset_count(&target->cpus) : present,
		.machine_cpus = present,
		.recorders = recorders ?: 1,
		.perf_rate_hz = zibs_sysfile_number(ZIBS_RATE_MAX, SYSCTL "max_sample_rate"),
		.module_bytes = module_mib << 20,
		.process_lock_bytes = locked.rlim_cur == RLIM_INFINITY || may_lock_anything() ?
					      ZIBS_NO_LIMIT :
					      locked.rlim_cur,
	};
	limits->user_lock_bytes = (lock_kib << 10) * count_cpus("online");
}
