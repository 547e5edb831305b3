/* SPDX-License-Identifier: GPL-2.0 */
/* Which tasks a session samples, and where they may run. */
#ifndef ZIBS_TARGET_H
#define ZIBS_TARGET_H

#include <linux/cgroup.h>
#include <linux/sched.h>
#include <linux/xarray.h>

struct netlink_ext_ack;

struct zibs_target {
	bool restricted;	  /* otherwise every task matches */
	unsigned long *processes; /* by number in the initial pid namespace */
	struct xarray threads;	  /* each with a reference, by zibs_thread_index() */
	struct cgroup *cgroup;
	/* Called with interrupts off, when the target comes to a CPU of @watched. */
	void (*arrived)(struct zibs_target *target, unsigned int cpu, u64 since_ns);
	const struct cpumask *watched;
	struct list_head watch_node;
	struct list_head fork_node;
};

void zibs_target_init(struct zibs_target *target);

/* The caller serialises these, and holds neither the hotplug lock nor anything inside it. */
int zibs_target_add_task(struct zibs_target *target, u32 number, bool whole_process,
			 struct netlink_ext_ack *extack);
int zibs_target_add_cgroup(struct zibs_target *target, u32 fd, struct netlink_ext_ack *extack);
void zibs_target_watch(struct zibs_target *target, const struct cpumask *cpus,
		       void (*arrived)(struct zibs_target *target, unsigned int cpu, u64 since_ns));
void zibs_target_release(struct zibs_target *target);

/* With interrupts off: @task has had this CPU since @since_ns, or is about to if that is 0. */
void zibs_targets_note_task(struct task_struct *task, u64 since_ns);

/* Takes out of @cpus those where the target may run. */
void zibs_target_clear_reachable(struct zibs_target *target, struct cpumask *cpus);

/* Not a thread's number, which changes if it execs. */
static inline unsigned long zibs_thread_index(const struct task_struct *task)
{
	return (unsigned long)task / L1_CACHE_BYTES;
}

/* Any context. */
static inline bool zibs_target_matches(struct zibs_target *target, struct task_struct *task)
{
	bool inside;

	if (!target->restricted)
		return true;
	if (target->processes && test_bit(task->tgid, target->processes))
		return true;
	if (!xa_empty(&target->threads) && xa_load(&target->threads, zibs_thread_index(task)))
		return true;
	if (!target->cgroup)
		return false;
	rcu_read_lock();
	inside = task_under_cgroup_hierarchy(task, target->cgroup);
	rcu_read_unlock();
	return inside;
}

#endif
