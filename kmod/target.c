// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>
#include <trace/events/sched.h>

#include "probe.h"
#include "refusal.h"
#include "target.h"

#define PID_BITMAP_LONGS BITS_TO_LONGS(PID_MAX_LIMIT)

/* The targets that the probes look at, under RCU. */
static LIST_HEAD(watching);
static LIST_HEAD(forking);
static DEFINE_MUTEX(lists_lock);

void zibs_target_init(struct zibs_target *target)
{
	xa_init(&target->threads);
}

/* Deciding afresh for every new task also settles reused numbers. */
static void note_fork(struct zibs_target *target, struct task_struct *parent,
		      struct task_struct *child)
{
	clear_bit(child->pid, target->processes);
	/* Clear before test: mark_descendants() sets a parent before its child. */
	smp_mb__after_atomic();
	if (thread_group_leader(child) && test_bit(parent->tgid, target->processes))
		set_bit(child->pid, target->processes);
}

/*
 * Before the child first runs. One probe serves all targets, so that none of them has to wait for
 * its removal.
 */
static void on_fork(void *unused, struct task_struct *parent, struct task_struct *child)
{
	struct zibs_target *target;

	/* The child's place in the task list before this look. Pairs with track_forks(). */
	smp_mb();
	rcu_read_lock();
	list_for_each_entry_rcu(target, &forking, fork_node)
		note_fork(target, parent, child);
	rcu_read_unlock();
}

void zibs_targets_note_task(struct task_struct *task, u64 since_ns)
{
	unsigned int cpu = smp_processor_id();
	struct zibs_target *target;

	rcu_read_lock();
	list_for_each_entry_rcu(target, &watching, watch_node) {
		if (cpumask_test_cpu(cpu, target->watched) && zibs_target_matches(target, task))
			target->arrived(target, cpu, since_ns ?: ktime_get_mono_fast_ns());
	}
	rcu_read_unlock();
}

static int track_forks(struct zibs_target *target, struct netlink_ext_ack *extack)
{
	int err = 0;

	check_trace_callback_type_sched_process_fork(on_fork);
	target->processes = kvcalloc(PID_BITMAP_LONGS, sizeof(long), GFP_KERNEL_ACCOUNT);
	if (!target->processes)
		return zibs_refuse(extack, -ENOMEM, "no memory for the set of tasks");
	mutex_lock(&lists_lock);
	if (list_empty(&forking))
		err = zibs_probe_register(ZIBS_TRACE_FORK, on_fork, NULL);
	if (!err)
		list_add_rcu(&target->fork_node, &forking);
	mutex_unlock(&lists_lock);
	if (err) {
		kvfree(target->processes);
		target->processes = NULL;
		return zibs_refuse(extack, err, "the fork tracepoint cannot be used");
	}
	/* Or a child could be missed by both on_fork() and the caller's walk of the task list. */
	smp_mb();
	return 0;
}

/*
 * The task list is in order of birth. So a parent is marked before its children are looked at, and
 * a child that note_fork() misses is still ahead of us.
 */
static void mark_descendants(struct zibs_target *target, struct task_struct *ancestor)
{
	struct task_struct *process;

	rcu_read_lock();
	for_each_process(process) {
		if (same_thread_group(process, ancestor) ||
		    test_bit(rcu_dereference(process->real_parent)->tgid, target->processes)) {
			set_bit(process->tgid, target->processes);
			/* Pairs with the barrier in note_fork(). */
			smp_mb__after_atomic();
		}
	}
	rcu_read_unlock();
}

static int add_process(struct zibs_target *target, struct task_struct *task,
		       struct netlink_ext_ack *extack)
{
	int err = target->processes ? 0 : track_forks(target, extack);

	if (!err)
		mark_descendants(target, task);
	return err;
}

static int add_thread(struct zibs_target *target, struct task_struct *task,
		      struct netlink_ext_ack *extack)
{
	void *before =
		xa_store(&target->threads, zibs_thread_index(task), task, GFP_KERNEL_ACCOUNT);

	if (xa_is_err(before))
		return zibs_refuse(extack, -ENOMEM, "no memory for the set of tasks");
	if (!before)
		get_task_struct(task);
	return 0;
}

/* @number is in the caller's pid namespace. */
int zibs_target_add_task(struct zibs_target *target, u32 number, bool whole_process,
			 struct netlink_ext_ack *extack)
{
	struct pid *pid = number <= PID_MAX_LIMIT ? find_get_pid(number) : NULL;
	struct task_struct *task = get_pid_task(pid, PIDTYPE_PID);
	int err;

	put_pid(pid);
	if (!task)
		return zibs_refuse(extack, -ESRCH, "no such process or thread");
	err = whole_process ? add_process(target, task, extack) : add_thread(target, task, extack);
	put_task_struct(task);
	if (!err)
		target->restricted = true;
	return err;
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

void zibs_target_watch(struct zibs_target *target, const struct cpumask *cpus,
		       void (*arrived)(struct zibs_target *target, unsigned int cpu, u64 since_ns))
{
	if (target->watched)
		return;
	target->arrived = arrived;
	target->watched = cpus;
	mutex_lock(&lists_lock);
	list_add_rcu(&target->watch_node, &watching);
	mutex_unlock(&lists_lock);
	/* Or a task could move unseen by both the switch and the caller's next look at it. */
	smp_mb();
}

void zibs_target_clear_reachable(struct zibs_target *target, struct cpumask *cpus)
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
	struct task_struct *thread;
	unsigned long index;

	mutex_lock(&lists_lock);
	if (target->watched)
		list_del_rcu(&target->watch_node);
	if (target->processes) {
		list_del_rcu(&target->fork_node);
		if (list_empty(&forking))
			zibs_probe_unregister(ZIBS_TRACE_FORK, on_fork, NULL);
	}
	mutex_unlock(&lists_lock);
	if (target->watched || target->processes)
		synchronize_rcu();
	kvfree(target->processes);
	xa_for_each(&target->threads, index, thread) {
		put_task_struct(thread);
		cond_resched();
	}
	xa_destroy(&target->threads);
	if (target->cgroup)
		cgroup_put(target->cgroup);
}
