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
	u64 since_ns; /* 0 unless one is on its way */
};

static DEFINE_PER_CPU(struct kick, kicks);
static DEFINE_MUTEX(users_lock);
static unsigned int users;

/* With interrupts off, and while @prev is still the current task. */
static void on_switch(void *unused, ZIBS_SWITCH_ARGS)
{
	zibs_targets_note_task(next, 0);
	zibs_cpu_run_task(next);
}

static void on_kick(void *unused)
{
	zibs_targets_note_task(current, xchg(&this_cpu_ptr(&kicks)->since_ns, 0));
	zibs_cpu_run_task(current);
}

/* The caller has interrupts off, so it cannot wait for the other CPU. */
static void kick_cpu(unsigned int cpu)
{
	struct kick *kick = per_cpu_ptr(&kicks, cpu);

	if (READ_ONCE(kick->since_ns) || cmpxchg(&kick->since_ns, 0, ktime_get_mono_fast_ns()))
		return;
	kick->call.func = on_kick;
	if (smp_call_function_single_async(cpu, &kick->call))
		WRITE_ONCE(kick->since_ns, 0);
}

/* A task that changes its cgroup while it runs may not be switched for a long time. */
static void on_attach(void *unused, struct cgroup *cgroup, const char *path,
		      struct task_struct *task, bool whole_process)
{
	struct task_struct *thread;

	/* The move before the look at the kicks. Pairs with the exchange in on_kick(). */
	smp_mb();
	rcu_read_lock();
	for_each_thread(task, thread) {
		if (task_is_running(thread) || READ_ONCE(thread->on_cpu))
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
	unsigned int cpu;

	/* Also for the probe on forks, which target.c has removed by now. */
	tracepoint_synchronize_unregister();
	for_each_possible_cpu(cpu) {
		while (READ_ONCE(per_cpu(kicks, cpu).since_ns))
			cpu_relax();
	}
	/* Every kick has begun, with interrupts off. This waits for their ends. */
	kick_all_cpus_sync();
}
