// SPDX-License-Identifier: LGPL-2.1-or-later
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/errors.h"
#include "lib/sampler/cgroups.h"
#include "lib/sampler/target.h"
#include "lib/util.h"

static int add_task(struct zibs_tasks *tasks, pid_t id, bool is_process, struct zibs_error *err)
{
	pid_t process = zibs_task_process(id);

	if (process < 0 || !zibs_task_alive(id, is_process))
		return zibs_fail(err, -ESRCH,
				 is_process ? "`ps -e` lists the processes" :
					      "`ps -eL` lists the threads",
				 "no %s %d is running", is_process ? "process" : "thread", id);
	if (is_process && process != id)
		return zibs_fail(err, -EINVAL, "name that process, or name this one as a thread",
				 "%d is not a process but a thread of process %d", id, process);
	return zibs_tasks_add(tasks, id) ? zibs_fail_memory(err) : 0;
}

static int name_cpus(struct zibs_target *target, const char *list, struct zibs_error *err)
{
	int ret = zibs_cpuset_parse(&target->cpus, list);
	struct zibs_cpuset unknown = target->cpus;
	struct zibs_cpuset present;
	struct zibs_cpuset online;
	char remedy[256];
	char text[200];

	if (ret == -EINVAL)
		return zibs_fail(err, ret, "write it like 0-3,8", "'%s' is not a list of CPUs",
				 list);
	zibs_cpuset_read(&present, "present");
	zibs_cpuset_read(&online, "online");
	snprintf(remedy, sizeof(remedy), "choose among the online CPUs: %s",
		 zibs_cpuset_format(&online, text, sizeof(text)));
	zibs_cpuset_subtract(&unknown, &present);
	if (ret || zibs_cpuset_count(&unknown))
		return zibs_fail(err, -ERANGE, remedy, "'%s' names a CPU that this machine lacks",
				 list);
	zibs_cpuset_intersect(&online, &target->cpus);
	if (!zibs_cpuset_count(&online))
		return zibs_fail(err, -ENXIO, remedy, "CPU %s is offline", list);
	target->cpus_named = true;
	return 0;
}

static int default_cpus(struct zibs_target *target, struct zibs_error *err)
{
	zibs_cpuset_read(&target->cpus, "present");
	if (!zibs_cpuset_count(&target->cpus))
		return zibs_fail(err, -ENOENT, "mount -t sysfs none /sys",
				 "cannot read the list of CPUs in /sys/devices/system/cpu");
	if (!zibs_target_has_tasks(target) && target->cgroup_fd < 0) {
		zibs_cpuset_read(&target->isolated, "isolated");
		zibs_cpuset_subtract(&target->cpus, &target->isolated);
	}
	return 0;
}

int zibs_target_init(struct zibs_target *target, const struct zibs_sampler_opts *opts,
		     struct zibs_error *err)
{
	int ret = 0;

	*target = (struct zibs_target){ .cgroup_fd = -1 };
	if (opts->cgroup && (opts->pid_count || opts->tid_count))
		return zibs_fail(err, -EINVAL, "name one or the other",
				 "the target is both a cgroup and a list of tasks");
	for (size_t i = 0; !ret && i < opts->pid_count; i++)
		ret = add_task(&target->pids, opts->pids[i], true, err);
	for (size_t i = 0; !ret && i < opts->tid_count; i++)
		ret = add_task(&target->tids, opts->tids[i], false, err);
	if (ret)
		return ret;
	if (opts->cgroup) {
		ret = zibs_cgroup_open(opts->cgroup, err);
		if (ret < 0)
			return ret;
		target->cgroup_fd = ret;
	}
	return opts->cpus ? name_cpus(target, opts->cpus, err) : default_cpus(target, err);
}

void zibs_target_release(struct zibs_target *target)
{
	zibs_tasks_release(&target->pids);
	zibs_tasks_release(&target->tids);
	if (target->cgroup_fd >= 0)
		close(target->cgroup_fd);
	target->cgroup_fd = -1;
}

int zibs_target_trees(const struct zibs_target *target, struct zibs_tasks *processes)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < target->pids.count; i++)
		ret = zibs_tasks_add(processes, target->pids.ids[i]);
	return ret ?: zibs_tasks_add_descendants(processes);
}

int zibs_target_processes(const struct zibs_target *target, struct zibs_tasks *processes)
{
	int ret;

	if (target->cgroup_fd >= 0)
		return zibs_cgroup_add_processes(target->cgroup_fd, processes);
	if (!zibs_target_has_tasks(target))
		return zibs_tasks_add_all_processes(processes);
	ret = zibs_target_trees(target, processes);
	for (size_t i = 0; !ret && i < target->tids.count; i++)
		ret = zibs_tasks_add(processes, zibs_task_process(target->tids.ids[i]));
	return ret;
}

int zibs_target_online_cpus(const struct zibs_target *target, struct zibs_cpuset *cpus)
{
	struct zibs_tasks processes = { 0 };
	struct zibs_tasks threads = { 0 };
	struct zibs_cpuset unused;
	int ret;

	zibs_cpuset_read(cpus, "online");
	zibs_cpuset_intersect(cpus, &target->cpus);
	zibs_cpuset_read(&unused, "isolated");
	if (target->cpus_named || !zibs_target_has_tasks(target) || !zibs_cpuset_count(&unused))
		return 0;
	ret = zibs_target_processes(target, &processes);
	for (size_t i = 0; !ret && i < processes.count; i++)
		ret = zibs_tasks_add_threads(&threads, processes.ids[i]);
	for (size_t i = 0; i < threads.count; i++) {
		_Alignas(cpu_set_t) struct zibs_cpuset allowed;

		if (!sched_getaffinity(threads.ids[i], sizeof(allowed), (cpu_set_t *)&allowed))
			zibs_cpuset_subtract(&unused, &allowed);
	}
	zibs_cpuset_subtract(cpus, &unused);
	zibs_tasks_release(&processes);
	zibs_tasks_release(&threads);
	return ret;
}

void zibs_target_sideband_cpus(const struct zibs_target *target, struct zibs_cpuset *cpus)
{
	if (target->bound)
		*cpus = target->cpus;
	else
		zibs_cpuset_read(cpus, zibs_target_has_tasks(target) ? "present" : "online");
}

static void describe_tasks(FILE *out, const char *kind, const pid_t *ids, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		char comm[ZIBS_COMM_SIZE] = "";

		zibs_task_comm(ids[i], comm);
		fprintf(out, "%s%s %d (%s)", ftell(out) ? ", " : "", kind, ids[i], comm);
	}
}

void zibs_target_describe(const struct zibs_sampler_opts *opts, char *text, size_t size)
{
	FILE *out;

	memset(text, 0, size);
	out = fmemopen(text, size - 1, "w");
	if (!out)
		return;
	describe_tasks(out, "process", opts->pids, opts->pid_count);
	describe_tasks(out, "thread", opts->tids, opts->tid_count);
	if (opts->cgroup)
		fprintf(out, "cgroup %s", opts->cgroup);
	if (!ftell(out))
		fputs(opts->cpus ? "all tasks" : "the whole machine", out);
	if (opts->cpus)
		fprintf(out, " on CPU %s", opts->cpus);
	fclose(out);
}
