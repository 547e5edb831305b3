// SPDX-License-Identifier: LGPL-2.1-or-later
#include <sched.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/errors.h"
#include "lib/sampler/budget.h"
#include "lib/sampler/cgroups.h"
#include "lib/sampler/perf_attach.h"
#include "lib/sampler/perf_event.h"
#include "lib/sampler/perf_ibs.h"
#include "lib/sampler/perf_stack.h"
#include "lib/sampler/sysfile.h"
#include "lib/util.h"

static bool can_exclude(const struct zibs_event *event)
{
	return !zibs_event_is_ibs(event) || zibs_perf_ibs_can_exclude(event);
}

static int describe(struct zibs_plan *plan, struct zibs_event *event, struct perf_event_attr *attr,
		    struct zibs_error *err)
{
	if (event->kind == ZIBS_EVENT_TIMER)
		*attr = zibs_perf_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	else
		*attr = zibs_perf_attr(plan->perf_types[event->index],
				       plan->perf_configs[event->index]);
	if (event->kind == ZIBS_EVENT_OTHER && attr->type != PERF_TYPE_SOFTWARE &&
	    attr->type != PERF_TYPE_TRACEPOINT) {
		event->flags |= ZIBS_EVENT_IMPRECISE;
		zibs_note(
			&plan->notes,
			"core counters are imprecise: their samples land some instructions after the cause");
	}
	attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_ID;
	if (event->flags & ZIBS_EVENT_PAYLOADS)
		attr->sample_type |= PERF_SAMPLE_RAW;
	attr->sample_period = event->period ?: event->rate_hz;
	attr->freq = !event->period;
	/* With a fixed period, this would make a software event report every occurrence. */
	if (attr->freq || (attr->type == PERF_TYPE_TRACEPOINT && event->period == 1))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	/* A KVM guest's addresses are not ours. IBS cannot leave them out. */
	attr->exclude_guest = !zibs_event_is_ibs(event);
	if (can_exclude(event)) {
		attr->exclude_kernel = !!(event->flags & ZIBS_SAMPLER_USER_ONLY);
		attr->exclude_user = !!(event->flags & ZIBS_SAMPLER_KERNEL_ONLY);
	}
	zibs_perf_stack_configure(attr, event, zibs_plan_copy_bytes(plan, event->flags));
	return zibs_event_is_ibs(event) ? zibs_perf_ibs_configure(plan, event, attr, err) : 0;
}

static int attach_cpus(struct zibs_perf_event *opened, const struct zibs_target *target,
		       const struct perf_event_attr *attr, int cgroup_fd)
{
	struct zibs_cpuset online;
	int ret = zibs_target_online_cpus(target, &online);

	ret = ret ?: zibs_perf_rings_init(&opened->perf, attr, &online);
	return ret ?: zibs_perf_rings_attach_cpus(&opened->perf, cgroup_fd);
}

/* Before Linux 6.2, IBS takes no event for a task or a cgroup. */
static int attach_cpus_and_follow(struct zibs_perf_event *opened,
				  const struct zibs_source_context *context,
				  struct perf_event_attr attr)
{
	const struct zibs_target *target = context->plan->target;

	zibs_perf_event_close(opened);
	opened->per_task = false;
	zibs_budget_perf_rings(context->plan, true, true);
	if (attr.freq)
		attr.sample_freq = opened->event->rate_hz;
	attr.sample_stack_user = zibs_plan_copy_bytes(context->plan, opened->event->flags);
	if (target->cgroup_fd >= 0)
		attr.sample_type |= PERF_SAMPLE_CGROUP;
	zibs_note(
		&context->plan->notes,
		"this kernel's perf samples IBS by CPU only: other tasks are interrupted too, and their samples dropped");
	return attach_cpus(opened, target, &attr, -1) ?:
		       zibs_follower_open(target, context->plan->rings.follower_bytes,
					  context->epoll_fd, &opened->follower);
}

static int attach(struct zibs_perf_event *opened, const struct zibs_source_context *context,
		  const struct perf_event_attr *attr)
{
	const struct zibs_target *target = context->plan->target;
	int ret;

	zibs_perf_event_close(opened);
	opened->per_task = zibs_target_has_tasks(target);
	/* A task's event may name a CPU that is offline, and runs there once it is back. */
	if (opened->per_task)
		ret = zibs_perf_rings_init(&opened->perf, attr, &target->cpus) ?:
			      zibs_perf_attach_tasks(&opened->perf, target, false);
	else
		ret = attach_cpus(opened, target, attr, target->cgroup_fd);
	if (ret == -EINVAL && zibs_event_is_ibs(opened->event) &&
	    (opened->per_task || target->cgroup_fd >= 0))
		return attach_cpus_and_follow(opened, context, *attr);
	return ret;
}

static long paranoia(void)
{
	return zibs_sysfile_number(2, "/proc/sys/kernel/perf_event_paranoid");
}

/* Only for advice: the kernel denies an event before it says whether a task may have it. */
static long paranoia_needed(const struct zibs_perf_event *opened)
{
	struct utsname names;

	uname(&names);
	if (!opened->per_task ||
	    (zibs_event_is_ibs(opened->event) && strverscmp(names.release, "6.2") < 0))
		return 0;
	return opened->perf.attr.exclude_kernel ? 2 : 1;
}

static int fail_denied(const struct zibs_perf_event *opened, int code, struct zibs_error *err)
{
	long needed = paranoia_needed(opened);
	char remedy[128];

	if (paranoia() <= needed || !geteuid())
		return zibs_fail(
			err, code,
			geteuid() ?
				"run as root or as the target's owner" :
				"in a container, grant CAP_SYS_ADMIN and allow that system call",
			"perf_event_open may not sample %s for this target: %s",
			opened->event->name, strerror(-code));
	snprintf(remedy, sizeof(remedy),
		 "run as root, or run `sudo sysctl kernel.perf_event_paranoid=%ld`", needed);
	return zibs_fail(err, code, remedy,
			 "perf_event_paranoid is %ld, which denies %s to this user%s", paranoia(),
			 opened->event->name, opened->per_task ? "" : " on whole CPUs");
}

static int fail_open(const struct zibs_perf_event *opened, int code, struct zibs_error *err)
{
	long max_rate =
		zibs_sysfile_number(ZIBS_RATE_MAX, "/proc/sys/kernel/perf_event_max_sample_rate");
	const struct zibs_event *event = opened->event;

	if (zibs_is_denial(code))
		return fail_denied(opened, code, err);
	if (code == -ENOMEM)
		return zibs_fail_memory(err);
	if (code == -ESRCH)
		return zibs_fail(err, code, "name a task that is running", "the target has exited");
	if (code == -EMFILE)
		return zibs_fail(err, code, "raise `ulimit -n`, or name fewer CPUs",
				 "perf_event_open needs a file for each thread on each CPU: %s",
				 strerror(-code));
	if (code == -ENOBUFS)
		return zibs_fail(err, code, "raise `ulimit -l` or kernel.perf_event_mlock_kb",
				 "cannot lock the memory for even the smallest perf rings");
	if (code == -EINVAL && !event->period && event->rate_hz > max_rate)
		return zibs_fail(err, -ERANGE, "ask for less, or raise that sysctl",
				 "a rate of %u is above kernel.perf_event_max_sample_rate, now %ld",
				 event->rate_hz, max_rate);
	if (code == -EINVAL && opened->perf.attr.sample_type & PERF_SAMPLE_CGROUP)
		return zibs_fail(
			err, -EOPNOTSUPP, "record through the module, or name its processes",
			"before Linux 5.7, perf cannot sample a cgroup with %s", event->name);
	if (event->kind == ZIBS_EVENT_OTHER)
		return zibs_fail(
			err, -ENODEV,
			"virtual machines often have no counters; cpu-clock works everywhere",
			"this machine cannot sample %s (perf_event_open: %s)", event->name,
			strerror(-code));
	return zibs_fail(err, -ENODEV, "`zibs doctor` checks this machine",
			 "perf_event_open refuses %s: %s", event->name, strerror(-code));
}

int zibs_perf_event_fail_busy(const struct zibs_event *event, uint32_t cpu, struct zibs_error *err)
{
	if (zibs_event_is_ibs(event))
		return zibs_perf_ibs_fail_busy(event, cpu, err);
	return zibs_fail(err, -EBUSY, "stop other profilers, or record fewer events",
			 "%s never ran: no counter was free", event->name);
}

/* perf takes an event for a unit that is held, and never runs it. A trial on ourselves tells. */
static int try_unit(const struct zibs_perf_event *opened, const struct zibs_target *target,
		    struct zibs_error *err)
{
	struct perf_event_attr attr = opened->perf.attr;
	struct zibs_perf_tally counts;
	int cpu = sched_getcpu();
	int fd;

	if (cpu < 0 || !zibs_bit_test(target->cpus.bits, cpu))
		return 0;
	attr.inherit = 0;
	attr.disabled = 0;
	fd = zibs_perf_open(&attr, 0, -1, 0);
	if (fd < 0)
		return 0;
	counts = zibs_perf_read(fd);
	close(fd);
	if (counts.enabled_ns && !counts.running_ns)
		return zibs_perf_event_fail_busy(opened->event, cpu, err);
	return 0;
}

int zibs_perf_event_open(struct zibs_perf_event *opened, const struct zibs_source_context *context,
			 struct zibs_event *event, struct zibs_error *err)
{
	struct zibs_plan *plan = context->plan;
	bool ibs = zibs_event_is_ibs(event);
	struct perf_event_attr attr;
	size_t ring_bytes;
	int ret = describe(plan, event, &attr, err);

	opened->event = event;
	if (ret)
		return ret;
	ret = attach(opened, context, &attr);
	if (zibs_is_denial(ret) && can_exclude(event) && attr.type != PERF_TYPE_TRACEPOINT &&
	    !(event->flags & (ZIBS_PRIVILEGE_FLAGS | ZIBS_SAMPLER_RAW | ZIBS_EVENT_BESIDE))) {
		event->flags |= ZIBS_SAMPLER_USER_ONLY;
		attr.exclude_kernel = 1;
		zibs_perf_stack_configure(&attr, event, zibs_plan_copy_bytes(plan, event->flags));
		zibs_note(
			&plan->notes,
			"sampling user code only: the kernel needs root, or perf_event_paranoid of 1 or less");
		ret = attach(opened, context, &attr);
	}
	ring_bytes = plan->rings.event_bytes[event->index];
	ret = ret ?: zibs_perf_rings_map(&opened->perf, ring_bytes, context->epoll_fd);
	/* A ring that has shrunk to fit the limits may have no room for any sample. */
	if (!ret && opened->perf.ring_bytes < zibs_budget_least_ring_bytes(plan, event->flags))
		ret = -ENOBUFS;
	if (ret == -ENOENT && plan->target->cgroup_fd >= 0 && event->kind != ZIBS_EVENT_OTHER)
		return zibs_cgroup_fail_without_perf(plan->target->cgroup_fd, err);
	if (ret)
		return fail_open(opened, ret, err);
	zibs_plan_note_ring(plan, "rings", ring_bytes, opened->perf.ring_bytes,
			    ZIBS_PERF_RING_LIMIT);
	return ibs && opened->per_task ? try_unit(opened, plan->target, err) : 0;
}

void zibs_perf_event_close(struct zibs_perf_event *opened)
{
	zibs_perf_rings_close(&opened->perf);
	zibs_follower_close(opened->follower);
	opened->follower = NULL;
}
