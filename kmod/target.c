// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>
#include <trace/events/cgroup.h>
#include <trace/events/sched.h>

#include "compat.h"
#include "refusal.h"
#include "target.h"

#define PID_BITMAP_LONGS BITS_TO_LONGS(PID_MAX_LIMIT)

/* The kernel does not export these by name. */
static struct tracepoint *fork_tracepoint __ro_after_init;
static struct tracepoint *switch_tracepoint __ro_after_init;
static struct tracepoint *attach_tracepoint __ro_after_init;

static void __init note_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	if (!strcmp(tracepoint->name, "sched_process_fork"))
		fork_tracepoint = tracepoint;
	else if (!strcmp(tracepoint->name, "sched_switch"))
		switch_tracepoint = tracepoint;
	else if (!strcmp(tracepoint->name, "cgroup_attach_task"))
		attach_tracepoint = tracepoint;
}

void __init zibs_target_find_tracepoints(void)
{
	for_each_kernel_tracepoint(note_tracepoint, NULL);
}

/* Before the child first runs. Deciding afresh for every new task also settles reused numbers. */
static void on_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	struct zibs_target *target = data;

	clear_bit(child->pid, target->threads);
	clear_bit(child->pid, target->processes);
	/* Clear before test: mark_descendants() sets a parent before its child. */
	smp_mb__after_atomic();
	if (thread_group_leader(child) && test_bit(parent->tgid, target->processes))
		set_bit(child->pid, target->processes);
}

static void on_switch(void *data, ZIBS_SWITCH_ARGS)
{
	struct zibs_target *target = data;
	unsigned int cpu = smp_processor_id();

	if (cpumask_test_cpu(cpu, target->watched) && zibs_target_matches(target, next))
		target->arrived(target, cpu);
}

/* A task that joins the cgroup while it runs may not be switched for a long time. */
static void on_attach(void *data, struct cgroup *cgroup, const char *path, struct task_struct *task,
		      bool whole_process)
{
	struct zibs_target *target = data;
	struct task_struct *thread;

	rcu_read_lock();
	for_each_thread(task, thread) {
		unsigned int cpu = task_cpu(thread);

		if (task_is_running(thread) && cpumask_test_cpu(cpu, target->watched) &&
		    zibs_target_matches(target, thread))
			target->arrived(target, cpu);
	}
	rcu_read_unlock();
}

static int track_forks(struct zibs_target *target, struct netlink_ext_ack *extack)
{
	int err;

	check_trace_callback_type_sched_process_fork(on_fork);
	if (!fork_tracepoint)
		return zibs_refuse(extack, -EOPNOTSUPP, "this kernel has no fork tracepoint");
	target->processes = kvcalloc(2 * PID_BITMAP_LONGS, sizeof(long), GFP_KERNEL_ACCOUNT);
	if (!target->processes)
		return zibs_refuse(extack, -ENOMEM, "no memory for the set of tasks");
	target->threads = target->processes + PID_BITMAP_LONGS;
	err = tracepoint_probe_register(fork_tracepoint, on_fork, target);
	if (err) {
		kvfree(target->processes);
		target->processes = NULL;
		return zibs_refuse(extack, err, "the fork tracepoint cannot be used");
	}
	return 0;
}

static bool descends_from(struct task_struct *task, struct task_struct *ancestor)
{
	while (task->pid && !same_thread_group(task, ancestor))
		task = rcu_dereference(task->real_parent);
	return task->pid;
}

/* The task list is in order of birth, so a child that on_fork() misses is still ahead of us. */
static void mark_descendants(struct zibs_target *target, struct task_struct *ancestor)
{
	struct task_struct *process;

	for_each_process(process) {
		if (descends_from(process, ancestor)) {
			set_bit(process->tgid, target->processes);
			/* Pairs with the barrier in on_fork(). */
			smp_mb__after_atomic();
		}
	}
}

/* @number is in the caller's pid namespace. */
int zibs_target_add_task(struct zibs_target *target, u32 number, bool whole_process,
			 struct netlink_ext_ack *extack)
{
	struct task_struct *task;
	int err;

	if (!target->processes) {
		err = track_forks(target, extack);
		if (err)
			return err;
	}
	rcu_read_lock();
	task = number <= PID_MAX_LIMIT ? pid_task(find_vpid(number), PIDTYPE_PID) : NULL;
	if (task && whole_process)
		mark_descendants(target, task);
	else if (task)
		set_bit(task->pid, target->threads);
	rcu_read_unlock();
	if (!task)
		return zibs_refuse(extack, -ESRCH, "no such process or thread");
	target->restricted = true;
	return 0;
}

int zibs_target_add_cgroup(struct zibs_target *target, u32 fd, struct netlink_ext_ack *extack)
{
	struct cgroup *cgroup;

	if (target->cgroup)
		return zibs_refuse(extack, -EEXIST, "a session takes one cgroup");
	cgroup = cgroup_get_from_fd(fd);
	if (IS_ERR(cgroup))
		return zibs_refuse(extack, PTR_ERR(cgroup), "that is no open cgroup v2 directory");
	target->cgroup = cgroup;
	target->restricted = true;
	return 0;
}

int zibs_target_watch(struct zibs_target *target, const struct cpumask *cpus,
		      void (*arrived)(struct zibs_target *target, unsigned int cpu),
		      struct netlink_ext_ack *extack)
{
	int err;

	check_trace_callback_type_sched_switch(on_switch);
	check_trace_callback_type_cgroup_attach_task(on_attach);
	if (target->watched)
		return 0;
	if (!switch_tracepoint || !attach_tracepoint)
		return zibs_refuse(extack, -EOPNOTSUPP, "this kernel has no switch tracepoint");
	target->arrived = arrived;
	target->watched = cpus;
	err = tracepoint_probe_register(switch_tracepoint, on_switch, target);
	if (!err && target->cgroup) {
		err = tracepoint_probe_register(attach_tracepoint, on_attach, target);
		if (err) {
			tracepoint_probe_unregister(switch_tracepoint, on_switch, target);
			tracepoint_synchronize_unregister();
		}
	}
	if (err) {
		target->watched = NULL;
		return zibs_refuse(extack, err, "the switch tracepoint cannot be used");
	}
	return 0;
}

void zibs_target_clear_reachable(const struct zibs_target *target, struct cpumask *cpus)
{
	struct task_struct *process, *thread;

	if (!target->restricted) {
		cpumask_clear(cpus);
		return;
	}
	rcu_read_lock();
	for_each_process_thread(process, thread) {
		if (zibs_target_matches(target, thread))
			cpumask_andnot(cpus, cpus, &thread->cpus_mask);
	}
	rcu_read_unlock();
}

void zibs_target_release(struct zibs_target *target)
{
	if (target->processes)
		tracepoint_probe_unregister(fork_tracepoint, on_fork, target);
	if (target->watched)
		tracepoint_probe_unregister(switch_tracepoint, on_switch, target);
	if (target->watched && target->cgroup)
		tracepoint_probe_unregister(attach_tracepoint, on_attach, target);
	if (target->processes || target->watched)
		tracepoint_synchronize_unregister();
	kvfree(target->processes);
	if (target->cgroup)
		cgroup_put(target->cgroup);
}
