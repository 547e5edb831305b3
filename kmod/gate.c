// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/signal.h>
#include <linux/smp.h>
#include <trace/events/cgroup.h>
#include <trace/events/sched.h>

#include "gate.h"
#include "probe.h"
#include "refusal.h"
#include "unit.h"

struct kick {
	call_single_data_t call;
	int pending;
};

static DEFINE_PER_CPU(struct kick, kicks);
static DEFINE_MUTEX(users_lock);
static unsigned int users;

/* With interrupts off, and while @prev is still the current task. */
static void on_switch(void *unused, ZIBS_SWITCH_ARGS)
{
	zibs_cpu_run_task(next);
}

static void on_kick(void *unused)
{
	xchg(&this_cpu_ptr(&kicks)->pending, 0);
	zibs_cpu_run_task(current);
}

/* The caller has interrupts off, so it cannot wait for the other CPU. */
static void kick_cpu(unsigned int cpu)
{
	struct kick *kick = per_cpu_ptr(&kicks, cpu);

	if (!zibs_cpu_claimed(per_cpu_ptr(&zibs_cpus, cpu)) || xchg(&kick->pending, 1))
		return;
	kick->call.func = on_kick;
	if (smp_call_function_single_async(cpu, &kick->call))
		WRITE_ONCE(kick->pending, 0);
}

/* A task that changes its cgroup while it runs may not be switched for a long time. */
static void on_attach(void *unused, struct cgroup *cgroup, const char *path,
		      struct task_struct *task, bool whole_process)
{
	struct task_struct *thread;

	rcu_read_lock();
	for_each_thread(task, thread) {
		if (task_is_running(thread))
			kick_cpu(task_cpu(thread));
	}
	rcu_read_unlock();
}

static int register_probes(void)
{
	int err;

	check_trace_callback_type_sched_switch(on_switch);
	check_trace_callback_type_cgroup_attach_task(on_attach);
	err = zibs_probe_register(ZIBS_TRACE_SWITCH, on_switch, NULL);
	if (err)
		return err;
	err = zibs_probe_register(ZIBS_TRACE_CGROUP_ATTACH, on_attach, NULL);
	if (err)
		zibs_probe_unregister(ZIBS_TRACE_SWITCH, on_switch, NULL);
	return err;
}

int zibs_gate_get(struct netlink_ext_ack *extack)
{
	int err = 0;

	mutex_lock(&users_lock);
	if (!users)
		err = register_probes();
	if (!err)
		users++;
	mutex_unlock(&users_lock);
	return err ? zibs_refuse(extack, err, "the switch tracepoint cannot be used") : 0;
}

void zibs_gate_put(void)
{
	mutex_lock(&users_lock);
	if (!--users) {
		zibs_probe_unregister(ZIBS_TRACE_SWITCH, on_switch, NULL);
		zibs_probe_unregister(ZIBS_TRACE_CGROUP_ATTACH, on_attach, NULL);
	}
	mutex_unlock(&users_lock);
}

void zibs_gate_exit(void)
{
	tracepoint_synchronize_unregister();
	/* Each CPU takes its calls in order, so any kick is over once this returns. */
	kick_all_cpus_sync();
}
