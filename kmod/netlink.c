// SPDX-License-Identifier: GPL-2.0
/* The generic netlink family. Documentation/netlink/zibs.yaml specifies it. */
#include <linux/file.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <net/genetlink.h>

#include "device.h"
#include "netlink.h"
#include "refusal.h"
#include "session.h"

#define SESSION_FLAGS                                                           \
	(ZIBS_SESSION_USER_ONLY | ZIBS_SESSION_KERNEL_ONLY | ZIBS_SESSION_RAW | \
	 ZIBS_SESSION_NO_PHYS | ZIBS_SESSION_STACKS | ZIBS_SESSION_WALK_TOO)
#define UNIT_FLAGS                                                                \
	(ZIBS_UNIT_F_COUNT_CYCLES | ZIBS_UNIT_F_NO_RANDOM | ZIBS_UNIT_F_L3_MISS | \
	 ZIBS_UNIT_F_STREAMING_STORES)
#define MAX_CPU_MASK_BYTES 1024

static struct genl_family family;

static const struct nla_policy unit_policy[] = {
	[ZIBS_UNIT_A_PERIOD] = { .type = NLA_U32 },
	[ZIBS_UNIT_A_RATE] = { .type = NLA_U32 },
	[ZIBS_UNIT_A_FLAGS] = NLA_POLICY_MASK(NLA_U32, UNIT_FLAGS),
	[ZIBS_UNIT_A_MIN_LATENCY] = { .type = NLA_U32 },
	[ZIBS_UNIT_A_PMU_TYPE] = { .type = NLA_U32 },
};

static const struct nla_policy holder_policy[] = {
	[ZIBS_A_UNIT] = NLA_POLICY_MAX(NLA_U32, ZIBS_UNIT_KINDS - 1),
	[ZIBS_A_CPUS] = { .type = NLA_BINARY, .len = MAX_CPU_MASK_BYTES },
};

static const struct nla_policy configure_policy[] = {
	[ZIBS_A_SESSION] = { .type = NLA_U32 },
	[ZIBS_A_OP] = NLA_POLICY_NESTED(unit_policy),
	[ZIBS_A_FETCH] = NLA_POLICY_NESTED(unit_policy),
	[ZIBS_A_CPUS] = { .type = NLA_BINARY, .len = MAX_CPU_MASK_BYTES },
	[ZIBS_A_FLAGS] = NLA_POLICY_MASK(NLA_U32, SESSION_FLAGS),
	[ZIBS_A_RING_BYTES] = { .type = NLA_U32 },
	[ZIBS_A_WAKEUP_BYTES] = { .type = NLA_U32 },
	[ZIBS_A_BUDGET] = { .type = NLA_U32 },
	[ZIBS_A_FORCE] = { .type = NLA_FLAG },
	[ZIBS_A_STACK_BYTES] = { .type = NLA_U32 },
};

static const struct nla_policy counter_policy[] = {
	[ZIBS_COUNTER_A_BANK] = NLA_POLICY_MAX(NLA_U32, ZIBS_BANK_KINDS - 1),
	[ZIBS_COUNTER_A_EVENT] = { .type = NLA_U32 },
	[ZIBS_COUNTER_A_MASK] = { .type = NLA_U32 },
	[ZIBS_COUNTER_A_SLICE_ID] = { .type = NLA_U32 },
};

static const struct nla_policy counters_policy[] = {
	[ZIBS_A_SESSION] = { .type = NLA_U32 },
	[ZIBS_A_RING_BYTES] = { .type = NLA_U32 },
	[ZIBS_A_INTERVAL_US] = { .type = NLA_U32 },
	[ZIBS_A_COUNTER] = NLA_POLICY_NESTED(counter_policy),
	[ZIBS_A_COUNTER_PMU_TYPE] = { .type = NLA_U32 },
};

static const struct nla_policy target_policy[] = {
	[ZIBS_A_SESSION] = { .type = NLA_U32 },
	[ZIBS_A_PID] = { .type = NLA_U32 },
	[ZIBS_A_TID] = { .type = NLA_U32 },
	[ZIBS_A_CGROUP_FD] = { .type = NLA_U32 },
};

static const struct nla_policy start_policy[] = {
	[ZIBS_A_SESSION] = { .type = NLA_U32 },
	[ZIBS_A_FORCE] = { .type = NLA_FLAG },
};

static const struct nla_policy stop_policy[] = {
	[ZIBS_A_SESSION] = { .type = NLA_U32 },
};

/* Rejects every attribute. */
static const struct nla_policy info_policy[ZIBS_A_SESSION + 1];

static u32 u32_or(const struct nlattr *attr, u32 absent)
{
	return attr ? nla_get_u32(attr) : absent;
}

/* In the initial user namespace. GENL_ADMIN_PERM would ask for CAP_NET_ADMIN. */
static int check_privilege(struct sk_buff *request, struct genl_info *info)
{
	if (netlink_capable(request, CAP_PERFMON) || netlink_capable(request, CAP_SYS_ADMIN))
		return 0;
	return zibs_refuse(info->extack, -EPERM, "IBS needs CAP_PERFMON or CAP_SYS_ADMIN");
}

static int parse_cpus(struct genl_info *info, struct cpumask *cpus)
{
	const struct nlattr *attr = info->attrs[ZIBS_A_CPUS];
	const u8 *bytes;

	if (!attr) {
		cpumask_copy(cpus, cpu_present_mask);
		return 0;
	}
	bytes = nla_data(attr);
	cpumask_clear(cpus);
	for (unsigned int cpu = 0; cpu < nla_len(attr) * BITS_PER_BYTE; cpu++) {
		if (!(bytes[cpu / BITS_PER_BYTE] & BIT(cpu % BITS_PER_BYTE)))
			continue;
		if (cpu >= nr_cpu_ids || !cpu_possible(cpu))
			return zibs_refuse(info->extack, -ERANGE, "this machine has no such CPU");
		cpumask_set_cpu(cpu, cpus);
	}
	return 0;
}

/* Sends what @fill puts into a message; it returns non-zero if that does not fit. */
static int reply(struct genl_info *info, int (*fill)(struct sk_buff *message, const void *data),
		 const void *data)
{
	struct sk_buff *message = genlmsg_new(2 * MAX_CPU_MASK_BYTES, GFP_KERNEL);
	void *header;

	if (!message)
		return zibs_refuse(info->extack, -ENOMEM, "no memory for the reply");
	header = genlmsg_put_reply(message, info, &family, 0, info->genlhdr->cmd);
	if (!header || fill(message, data)) {
		nlmsg_free(message);
		return zibs_refuse(info->extack, -EMSGSIZE, "the reply does not fit its message");
	}
	genlmsg_end(message, header);
	return genlmsg_reply(message, info);
}

static int fill_info(struct sk_buff *message, const void *unused)
{
	return nla_put_u32(message, ZIBS_A_ABI_VERSION, ZIBS_ABI_VERSION) ||
	       nla_put_u32(message, ZIBS_A_HARDWARE, zibs_ibs.state) ||
	       nla_put_u32(message, ZIBS_A_CAPS, zibs_ibs.caps) ||
	       (zibs_ibs.perf_driver && nla_put_flag(message, ZIBS_A_PERF_DRIVER));
}

static int get_info(struct sk_buff *request, struct genl_info *info)
{
	return reply(info, fill_info, NULL);
}

static int fill_holder(struct sk_buff *message, const void *data)
{
	const struct zibs_holder_info *found = data;

	return nla_put_u32(message, ZIBS_A_HOLDER, found->holder) ||
	       (found->holder != ZIBS_HOLDER_NONE &&
		nla_put_u32(message, ZIBS_A_CPU, found->cpu)) ||
	       (found->holder == ZIBS_HOLDER_SESSION &&
		(nla_put_u32(message, ZIBS_A_PID, found->pid) ||
		 nla_put_string(message, ZIBS_A_COMM, found->comm)));
}

static int get_holder(struct sk_buff *request, struct genl_info *info)
{
	struct zibs_holder_info found = { .holder = ZIBS_HOLDER_NONE };
	cpumask_var_t cpus;
	u32 kind;
	int err;

	err = check_privilege(request, info) ?: zibs_ibs_check_present(info->extack);
	if (err)
		return err;
	if (!info->attrs[ZIBS_A_UNIT])
		return zibs_refuse(info->extack, -EINVAL, "the request names no unit");
	kind = nla_get_u32(info->attrs[ZIBS_A_UNIT]);
	if (!alloc_cpumask_var(&cpus, GFP_KERNEL))
		return zibs_refuse(info->extack, -ENOMEM, "no memory for the set of CPUs");
	err = parse_cpus(info, cpus);
	/* The MSRs of a unit that the CPU lacks may fault. */
	if (!err && (kind == ZIBS_UNIT_OP || zibs_ibs.fetch_registers))
		zibs_roster_find_holder(kind, cpus, &found);
	free_cpumask_var(cpus);
	return err ?: reply(info, fill_holder, &found);
}

static int parse_unit(const struct nlattr *nest, struct zibs_unit_request *request,
		      struct netlink_ext_ack *extack)
{
	struct nlattr *attrs[ARRAY_SIZE(unit_policy)];
	int err;

	err = nla_parse_nested(attrs, ARRAY_SIZE(attrs) - 1, nest, unit_policy, extack);
	if (err)
		return err;
	*request = (struct zibs_unit_request){
		.period = u32_or(attrs[ZIBS_UNIT_A_PERIOD], 0),
		.rate_hz = u32_or(attrs[ZIBS_UNIT_A_RATE], 0),
		.flags = u32_or(attrs[ZIBS_UNIT_A_FLAGS], 0),
		.min_latency = u32_or(attrs[ZIBS_UNIT_A_MIN_LATENCY], 0),
		.pmu_type = u32_or(attrs[ZIBS_UNIT_A_PMU_TYPE], 0),
	};
	return 0;
}

static int fill_configuration(struct sk_buff *message, const void *data)
{
	const struct zibs_session_config *config = data;

	/* A little-endian bitmap is in the ABI's order as it stands. */
	return nla_put(message, ZIBS_A_CPUS, BITS_TO_BYTES(nr_cpu_ids),
		       cpumask_bits(config->cpus)) ||
	       nla_put_u32(message, ZIBS_A_FLAGS, config->flags);
}

static int configure(struct zibs_session *session, struct genl_info *info)
{
	const struct nlattr *nests[] = {
		[ZIBS_UNIT_OP] = info->attrs[ZIBS_A_OP],
		[ZIBS_UNIT_FETCH] = info->attrs[ZIBS_A_FETCH],
	};
	struct zibs_session_config config = {
		.flags = u32_or(info->attrs[ZIBS_A_FLAGS], 0),
		.budget = u32_or(info->attrs[ZIBS_A_BUDGET], ZIBS_BUDGET_DEFAULT),
		.ring_bytes = u32_or(info->attrs[ZIBS_A_RING_BYTES], 0),
		.wakeup_bytes = u32_or(info->attrs[ZIBS_A_WAKEUP_BYTES], 0),
		.stack_bytes = u32_or(info->attrs[ZIBS_A_STACK_BYTES], 0),
	};
	cpumask_var_t cpus;
	int kind, err;

	for_each_unit_kind(kind) {
		config.uses[kind] = nests[kind];
		err = nests[kind] ? parse_unit(nests[kind], &config.requests[kind], info->extack) :
				    0;
		if (err)
			return err;
		config.requests[kind].force = info->attrs[ZIBS_A_FORCE];
	}
	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return zibs_refuse(info->extack, -ENOMEM, "no memory for the set of CPUs");
	config.cpus = cpus;
	err = parse_cpus(info, cpus) ?: zibs_session_configure(session, &config, info->extack);
	if (!err)
		err = reply(info, fill_configuration, &config);
	free_cpumask_var(cpus);
	return err;
}

static int parse_counter(struct zibs_meter *meter, const struct nlattr *nest,
			 struct netlink_ext_ack *extack)
{
	struct nlattr *attrs[ARRAY_SIZE(counter_policy)];
	struct zibs_counter_request request;
	int err;

	err = nla_parse_nested(attrs, ARRAY_SIZE(attrs) - 1, nest, counter_policy, extack);
	if (err)
		return err;
	if (!attrs[ZIBS_COUNTER_A_BANK] || !attrs[ZIBS_COUNTER_A_EVENT])
		return zibs_refuse(extack, -EINVAL, "a counter needs a kind of bank and an event");
	request = (struct zibs_counter_request){
		.kind = array_index_nospec(nla_get_u32(attrs[ZIBS_COUNTER_A_BANK]),
					   ZIBS_BANK_KINDS),
		.event = nla_get_u32(attrs[ZIBS_COUNTER_A_EVENT]),
		.mask = u32_or(attrs[ZIBS_COUNTER_A_MASK], 0),
		.slice_id = u32_or(attrs[ZIBS_COUNTER_A_SLICE_ID], 0),
	};
	return zibs_meter_add_event(meter, &request, extack);
}

static int parse_meter(struct zibs_meter *meter, struct genl_info *info)
{
	struct zibs_pmu_types *pmus = &meter->pmu_types;
	const struct nlattr *attr;
	int left, err = 0;

	meter->interval_us = u32_or(info->attrs[ZIBS_A_INTERVAL_US], 0);
	nlmsg_for_each_attr(attr, info->nlhdr, GENL_HDRLEN, left) {
		if (nla_type(attr) == ZIBS_A_COUNTER)
			err = parse_counter(meter, attr, info->extack);
		else if (nla_type(attr) != ZIBS_A_COUNTER_PMU_TYPE)
			continue;
		else if (pmus->count == ARRAY_SIZE(pmus->types))
			err = zibs_refuse(info->extack, -E2BIG, "more than 128 PMU types");
		else
			pmus->types[pmus->count++] = nla_get_u32(attr);
		if (err)
			break;
	}
	return err;
}

static int fill_banks(struct sk_buff *message, const void *data)
{
	const struct zibs_meter *meter = data;

	return nla_put_u32(message, ZIBS_A_BANKS, meter->bank_count);
}

static int configure_counters(struct zibs_session *session, struct genl_info *info)
{
	u32 ring_bytes = u32_or(info->attrs[ZIBS_A_RING_BYTES], 0);
	struct zibs_meter *meter = zibs_meter_create();
	int err;

	if (!meter)
		return zibs_refuse(info->extack, -ENOMEM, "no memory for the events");
	err = parse_meter(meter, info);
	if (!err)
		err = zibs_session_configure_counters(session, meter, ring_bytes, info->extack);
	if (!err)
		return reply(info, fill_banks, meter);
	zibs_meter_destroy(meter);
	return err;
}

static int add_target(struct zibs_session *session, struct genl_info *info)
{
	const struct nlattr *pid = info->attrs[ZIBS_A_PID], *tid = info->attrs[ZIBS_A_TID];
	const struct nlattr *cgroup = info->attrs[ZIBS_A_CGROUP_FD];
	struct zibs_target *target = &session->member.subscriber.target;

	if (session->meter)
		return zibs_refuse(info->extack, -EINVAL, "a counting session takes no target");
	/* The NMI and the switch probe read the target without a lock. */
	if (session->state > ZIBS_STATE_CONFIGURED || target->watched)
		return zibs_refuse(info->extack, -EALREADY, "targets come before the first start");
	if (!!pid + !!tid + !!cgroup != 1)
		return zibs_refuse(info->extack, -EINVAL, "a target is one pid, tid or cgroup");
	if (cgroup)
		return zibs_target_add_cgroup(target, nla_get_u32(cgroup), info->extack);
	return zibs_target_add_task(target, nla_get_u32(pid ?: tid), pid, info->extack);
}

static int run_session_command(struct zibs_session *session, struct genl_info *info)
{
	switch (info->genlhdr->cmd) {
	case ZIBS_CMD_CONFIGURE:
		return configure(session, info);
	case ZIBS_CMD_CONFIGURE_COUNTERS:
		return configure_counters(session, info);
	case ZIBS_CMD_ADD_TARGET:
		return add_target(session, info);
	case ZIBS_CMD_START:
		return zibs_session_start(session, info->attrs[ZIBS_A_FORCE], info->extack);
	default:
		return zibs_session_stop(session, info->extack);
	}
}

/* Handlers run in the sender's system call, so a request can name its session by descriptor. */
static int session_command(struct sk_buff *request, struct genl_info *info)
{
	struct zibs_session *session;
	struct file *file;
	int err;

	err = check_privilege(request, info);
	if (err)
		return err;
	if (!info->attrs[ZIBS_A_SESSION])
		return zibs_refuse(info->extack, -EINVAL, "the request names no session");
	file = fget(nla_get_u32(info->attrs[ZIBS_A_SESSION]));
	session = file ? zibs_device_session(file) : NULL;
	if (session) {
		mutex_lock(&session->lock);
		err = run_session_command(session, info);
		mutex_unlock(&session->lock);
	} else {
		err = zibs_refuse(info->extack, -EBADF, "the session is no open file of /dev/zibs");
	}
	if (file)
		fput(file);
	return err;
}

/* clang-format off */
#define FOR_EACH_COMMAND(X)							\
	X(ZIBS_CMD_GET_INFO, get_info, info_policy)				\
	X(ZIBS_CMD_GET_HOLDER, get_holder, holder_policy)			\
	X(ZIBS_CMD_CONFIGURE, session_command, configure_policy)		\
	X(ZIBS_CMD_ADD_TARGET, session_command, target_policy)			\
	X(ZIBS_CMD_START, session_command, start_policy)			\
	X(ZIBS_CMD_STOP, session_command, stop_policy)				\
	X(ZIBS_CMD_CONFIGURE_COUNTERS, session_command, counters_policy)
/* clang-format on */

#ifdef ZIBS_HAVE_GENL_OP_POLICY
#define OPERATION(command, handler, attrs) \
	{ .cmd = (command),                \
	  .doit = (handler),               \
	  .policy = (attrs),               \
	  .maxattr = ARRAY_SIZE(attrs) - 1 },
#else
/* Linux 5.2 to 5.9 have one policy for a whole family, so each command's is applied here. */
#define OPERATION(command, handler, attrs) { .cmd = (command), .doit = (handler) },
#define VALIDATE(command, handler, attrs)                                                        \
	if (operation->cmd == (command))                                                         \
		return nlmsg_parse(info->nlhdr, GENL_HDRLEN, NULL, ARRAY_SIZE(attrs) - 1, attrs, \
				   info->extack);

static int validate(const struct genl_ops *operation, struct sk_buff *request,
		    struct genl_info *info)
{
	FOR_EACH_COMMAND(VALIDATE)
	return -EOPNOTSUPP;
}
#endif

static const struct genl_ops operations[] = { FOR_EACH_COMMAND(OPERATION) };

static struct genl_family family __ro_after_init = {
	.name = ZIBS_GENL_NAME,
	.version = ZIBS_GENL_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,      /* or it would look unloaded from inside a container */
	.parallel_ops = true, /* or every family would wait for our cross-CPU calls */
	.ops = operations,
	.n_ops = ARRAY_SIZE(operations),
#ifndef ZIBS_HAVE_GENL_OP_POLICY
	.maxattr = U8_MAX, /* above every attribute's number */
	.pre_doit = validate,
#endif
};

int __init zibs_netlink_init(void)
{
	return genl_register_family(&family);
}

void zibs_netlink_exit(void)
{
	genl_unregister_family(&family);
}
