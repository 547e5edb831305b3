// SPDX-License-Identifier: GPL-2.0
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "gate.h"
#include "lockdown.h"
#include "refusal.h"
#include "session.h"

/* Each may hook every fork and every context switch of the machine. */
static atomic_t session_count;

static void set_state(struct zibs_session *session, enum zibs_session_state state)
{
	/* Rings before state. Pairs with the acquire in zibs_session_state(). */
	smp_store_release(&session->state, state);
}

/* Return: the session, or an ERR_PTR. */
struct zibs_session *zibs_session_create(void)
{
	struct zibs_session *session;
	struct zibs_member *member;

	if (!atomic_add_unless(&session_count, 1, ZIBS_SESSIONS_MAX))
		return ERR_PTR(-EUSERS);
	session = kzalloc(sizeof(*session), GFP_KERNEL_ACCOUNT);
	if (!session) {
		atomic_dec(&session_count);
		return ERR_PTR(-ENOMEM);
	}
	member = &session->member;
	mutex_init(&session->lock);
	init_waitqueue_head(&session->readers);
	zibs_target_init(&member->subscriber.target);
	member->subscriber.cred = get_current_cred();
	member->subscriber.pid_ns = get_pid_ns(task_active_pid_ns(current));
	member->subscriber.owner = get_pid(task_tgid(current));
	get_task_comm(member->subscriber.owner_comm, current);
	member->by_cpu = kvcalloc(nr_cpu_ids, sizeof(*member->by_cpu), GFP_KERNEL_ACCOUNT);
	if (!member->by_cpu || !zalloc_cpumask_var(&member->cpus, GFP_KERNEL_ACCOUNT) ||
	    !zalloc_cpumask_var(&member->spared, GFP_KERNEL_ACCOUNT) ||
	    !zalloc_cpumask_var(&member->watched, GFP_KERNEL_ACCOUNT)) {
		zibs_session_destroy(session);
		return ERR_PTR(-ENOMEM);
	}
	return session;
}

static void destroy_rings(struct zibs_member *member)
{
	for (unsigned int cpu = 0; member->by_cpu && cpu < nr_cpu_ids; cpu++) {
		if (member->by_cpu[cpu].ring)
			zibs_ring_destroy(member->by_cpu[cpu].ring);
		member->by_cpu[cpu].ring = NULL;
	}
}

static void stop(struct zibs_session *session)
{
	if (session->meter)
		zibs_meter_stop(session->meter);
	else
		zibs_roster_leave(&session->member);
}

void zibs_session_destroy(struct zibs_session *session)
{
	struct zibs_member *member = &session->member;

	if (session->state == ZIBS_STATE_RUNNING)
		stop(session);
	if (session->state != ZIBS_STATE_NEW && !session->meter)
		zibs_gate_put();
	zibs_meter_destroy(session->meter);
	zibs_target_release(&member->subscriber.target);
	destroy_rings(member);
	kvfree(member->by_cpu);
	free_cpumask_var(member->watched);
	free_cpumask_var(member->spared);
	free_cpumask_var(member->cpus);
	put_pid(member->subscriber.owner);
	put_pid_ns(member->subscriber.pid_ns);
	put_cred(member->subscriber.cred);
	mutex_destroy(&session->lock);
	kfree(session);
	atomic_dec(&session_count);
}

static int check_flags(u32 *flags, struct netlink_ext_ack *extack)
{
	if ((*flags & ZIBS_SESSION_USER_ONLY) && (*flags & ZIBS_SESSION_KERNEL_ONLY))
		return zibs_refuse(extack, -EINVAL, "user only and kernel only exclude each other");
	if ((*flags & ZIBS_SESSION_RAW) && (*flags & ZIBS_LOCKDOWN_FLAGS))
		return zibs_refuse(extack, -EINVAL,
				   "raw registers hold stale addresses, so none can be withheld");
	if (!zibs_locked_down())
		return 0;
	if (*flags & (ZIBS_SESSION_RAW | ZIBS_SESSION_KERNEL_ONLY))
		return zibs_refuse(extack, -EPERM,
				   "kernel lockdown forbids kernel samples and raw registers");
	*flags |= ZIBS_LOCKDOWN_FLAGS;
	return 0;
}

static int check_new(const struct zibs_session *session, u32 ring_bytes,
		     struct netlink_ext_ack *extack)
{
	lockdep_assert_held(&session->lock);
	if (session->state != ZIBS_STATE_NEW)
		return zibs_refuse(extack, -EALREADY, "the session is configured already");
	if (ring_bytes < ZIBS_RING_BYTES_MIN || ring_bytes > ZIBS_RING_BYTES_MAX)
		return zibs_refuse(extack, -ERANGE, "a ring holds from 4 KiB to 256 MiB");
	if (!is_power_of_2(ring_bytes))
		return zibs_refuse(extack, -EINVAL, "the ring's size must be a power of two");
	return 0;
}

static int check_stacks(const struct zibs_session_config *config, struct netlink_ext_ack *extack)
{
	if (config->flags & ZIBS_SESSION_WALK_TOO && !config->stack_bytes)
		return zibs_refuse(extack, -EINVAL,
				   "a walk beside the stack's copy needs the size of that copy");
	if (!(config->flags & ZIBS_SESSION_STACKS))
		return config->stack_bytes ?
			       zibs_refuse(extack, -EINVAL,
					   "a stack's size is given, but not the flag for stacks") :
			       0;
	if (config->stack_bytes > ZIBS_STACK_BYTES_MAX)
		return zibs_refuse(extack, -ERANGE, "at most 65528 bytes of stack can be copied");
	if (config->stack_bytes % sizeof(u64))
		return zibs_refuse(extack, -EINVAL, "the stack's size must be a multiple of 8");
	if (config->ring_bytes / 2 < sizeof(struct zibs_record_sample) +
					     ZIBS_STACK_RECORD_ROOM(config->stack_bytes) +
					     ZIBS_STACK_WALK_ROOM(config->flags))
		return zibs_refuse(extack, -ERANGE,
				   "a ring must hold two samples with their stacks");
	return 0;
}

static int check_config(struct zibs_session_config *config, struct netlink_ext_ack *extack)
{
	if (!config->uses[ZIBS_UNIT_OP] && !config->uses[ZIBS_UNIT_FETCH])
		return zibs_refuse(extack, -EINVAL, "a session needs Op, Fetch or both");
	if (config->wakeup_bytes > config->ring_bytes / 2)
		return zibs_refuse(extack, -ERANGE, "the wake-up must come by half the ring");
	if (!config->budget || config->budget > ZIBS_BUDGET_MAX)
		return zibs_refuse(extack, -ERANGE, "the budget is from 1 to 250 thousandths");
	if (cpumask_empty(config->cpus))
		return zibs_refuse(extack, -EINVAL, "the set of CPUs is empty");
	return check_stacks(config, extack) ?: check_flags(&config->flags, extack);
}

static int configure_units(struct zibs_member *member, const struct zibs_session_config *config,
			   struct netlink_ext_ack *extack)
{
	int kind, err;

	for_each_unit_kind(kind) {
		const struct zibs_unit_request *request = &config->requests[kind];

		member->uses[kind] = config->uses[kind];
		member->subscriber.requests[kind] = *request;
		if (!config->uses[kind])
			continue;
		err = zibs_settings_build(kind, request, config->flags,
					  &member->subscriber.settings[kind], extack);
		if (err)
			return err;
		if (zibs_ibs.perf_driver &&
		    (request->pmu_type < PERF_TYPE_MAX || request->pmu_type > INT_MAX))
			return zibs_refuse(extack, -EINVAL,
					   "the unit's PMU type, from sysfs, is missing or wrong");
	}
	return 0;
}

static int create_rings(struct zibs_session *session, const struct cpumask *cpus, u32 ring_bytes,
			u32 wakeup_bytes, struct netlink_ext_ack *extack)
{
	struct zibs_member *member = &session->member;
	unsigned int cpu;
	int kind;

	for_each_cpu(cpu, cpus) {
		struct zibs_ring *ring;

		ring = zibs_ring_create(cpu, ring_bytes, wakeup_bytes, &session->readers);
		if (IS_ERR(ring)) {
			destroy_rings(member);
			if (PTR_ERR(ring) == -ENOBUFS)
				return zibs_refuse(extack, -ENOBUFS,
						   "the rings exceed the module's max_ring_mib");
			return zibs_refuse(extack, PTR_ERR(ring), "no memory for the rings");
		}
		member->by_cpu[cpu].ring = ring;
		for_each_unit_kind(kind) {
			member->by_cpu[cpu].seats[kind].link = (struct zibs_link){
				.subscriber = &member->subscriber,
				.ring = ring,
				.totals = &ring->status->totals[kind],
			};
		}
	}
	cpumask_copy(member->cpus, cpus);
	return 0;
}

/* A refusal leaves the session new, so that its owner can try again with less. */
int zibs_session_configure(struct zibs_session *session, struct zibs_session_config *config,
			   struct netlink_ext_ack *extack)
{
	struct zibs_member *member = &session->member;
	int err;

	err = zibs_ibs_check_present(extack) ?: check_new(session, config->ring_bytes, extack);
	if (!err)
		err = check_config(config, extack) ?: configure_units(member, config, extack);
	if (!err)
		err = zibs_gate_get(extack);
	if (err)
		return err;
	err = create_rings(session, config->cpus, config->ring_bytes,
			   config->wakeup_bytes ?: config->ring_bytes / 4, extack);
	if (err) {
		zibs_gate_put();
		return err;
	}
	member->subscriber.flags = config->flags;
	member->subscriber.budget = config->budget;
	member->subscriber.stack_bytes = config->stack_bytes;
	set_state(session, ZIBS_STATE_CONFIGURED);
	return 0;
}

int zibs_session_configure_counters(struct zibs_session *session, struct zibs_meter *meter,
				    u32 ring_bytes, struct netlink_ext_ack *extack)
{
	int err = check_new(session, ring_bytes, extack);

	if (err)
		return err;
	if (session->member.subscriber.target.restricted)
		return zibs_refuse(extack, -EINVAL, "these counters cannot tell tasks apart");
	if (meter->interval_us < ZIBS_INTERVAL_US_MIN || meter->interval_us > ZIBS_INTERVAL_US_MAX)
		return zibs_refuse(extack, -ERANGE, "the interval is from 1 ms to 60 s");
	err = zibs_meter_find_banks(meter, extack);
	if (err)
		return err;
	if (ring_bytes < zibs_meter_tick_bytes(meter))
		return zibs_refuse(extack, -ERANGE, "the ring must hold a reading of every bank");
	err = create_rings(session, cpumask_of(0), ring_bytes, 1, extack);
	if (err)
		return err;
	meter->ring = session->member.by_cpu[0].ring;
	session->meter = meter;
	set_state(session, ZIBS_STATE_CONFIGURED);
	return 0;
}

static int start_sampling(struct zibs_member *member, bool force, struct netlink_ext_ack *extack)
{
	if (zibs_lockdown_forbids(&member->subscriber))
		return zibs_refuse(extack, -EPERM,
				   "the kernel was locked down after the session was configured");
	return zibs_roster_join(member, force, extack);
}

int zibs_session_start(struct zibs_session *session, bool force, struct netlink_ext_ack *extack)
{
	int err;

	lockdep_assert_held(&session->lock);
	if (session->state == ZIBS_STATE_NEW)
		return zibs_refuse(extack, -EINVAL, "the session is not configured");
	if (session->state == ZIBS_STATE_RUNNING)
		return zibs_refuse(extack, -EALREADY, "the session is running already");
	if (session->meter)
		err = zibs_meter_start(session->meter, force, extack);
	else
		err = start_sampling(&session->member, force, extack);
	if (!err)
		set_state(session, ZIBS_STATE_RUNNING);
	return err;
}

int zibs_session_stop(struct zibs_session *session, struct netlink_ext_ack *extack)
{
	lockdep_assert_held(&session->lock);
	if (session->state != ZIBS_STATE_RUNNING)
		return zibs_refuse(extack, -EALREADY, "the session is not running");
	stop(session);
	set_state(session, ZIBS_STATE_STOPPED);
	wake_up_interruptible_all(&session->readers);
	return 0;
}
