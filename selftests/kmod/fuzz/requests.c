// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdint.h>
#include <unistd.h>

#include "dice.h"
#include "requests.h"

/* Past the last attribute of any set. */
#define ATTR_TYPES 32

static __u32 hostile(__u32 near)
{
	return ONE_OF(0, 1, near - 1, near + 1, near * 2, 1U << below(32), INT32_MAX, UINT32_MAX,
		      below(64), any_u32());
}

/* Mostly @value; now and then another, none, two, or one of the wrong size. */
static void put(struct request *request, __u16 type, __u32 value)
{
	__u32 words[] = { value, any_u32() };

	switch (below(64)) {
	case 0:
		break;
	case 1:
		request_put(request, type, words, below(sizeof(words) + 1));
		break;
	case 2:
		request_put_u32(request, type, hostile(value));
		request_put_u32(request, type, value);
		break;
	case 3 ... 5:
		request_put_u32(request, type, hostile(value));
		break;
	default:
		request_put_u32(request, type, value);
	}
}

static void put_sometimes(struct request *request, __u16 type, __u32 value)
{
	if (one_in(5))
		put(request, type, value);
}

static void put_cpus(struct request *request, const struct scene *scene)
{
	__u8 cpus[1025] = { 1 + below((1U << (scene->cpu_count < 8 ? scene->cpu_count : 8)) - 1) };

	if (one_in(2))
		return;
	if (one_in(16))
		cpus[below(sizeof(cpus))] = any_u32();
	request_put(request, ZIBS_A_CPUS, cpus,
		    ONE_OF(1, 1, 8, 128, 1024, below(sizeof(cpus) + 1)));
}

/* Few periods, so that sessions share units as well as fight over them. */
static void put_unit(struct request *request, enum zibs_unit_kind kind, const struct scene *scene)
{
	bool op = kind == ZIBS_UNIT_OP;
	struct nlattr *nest = request_begin_nest(request, op ? ZIBS_A_OP : ZIBS_A_FETCH);

	put(request, ZIBS_UNIT_A_PERIOD,
	    ONE_OF(65536, 65536, 65536, 65536, 16 * (9 + below(256)),
		   op ? ZIBS_OP_PERIOD_MAX : ZIBS_FETCH_PERIOD_MAX,
		   op ? ZIBS_OP_PERIOD_MIN : ZIBS_FETCH_PERIOD_MIN));
	put_sometimes(request, ZIBS_UNIT_A_RATE, ONE_OF(0, 1, 1000, ZIBS_RATE_MAX));
	put_sometimes(request, ZIBS_UNIT_A_FLAGS, one_in(4) ? below(16) : 1U << below(4));
	put_sometimes(request, ZIBS_UNIT_A_MIN_LATENCY, ZIBS_LATENCY_MIN * below(17));
	put(request, ZIBS_UNIT_A_PMU_TYPE, scene->pmu_types[kind]);
	request_end_nest(request, nest);
}

static void put_configuration(struct request *request, const struct scene *scene)
{
	__u32 ring_bytes = ZIBS_RING_BYTES_MIN << below(3), units = 1 + below(3);
	bool stacks = one_in(3), copies = stacks && one_in(2);

	for (int kind = 0; kind < ZIBS_UNIT_KINDS; kind++) {
		if (units >> kind & 1)
			put_unit(request, kind, scene);
	}
	put_cpus(request, scene);
	put(request, ZIBS_A_FLAGS,
	    (one_in(8) ? below(16) : 1U << below(5) >> 1) | (stacks ? ZIBS_SESSION_STACKS : 0) |
		    (one_in(copies ? 2 : 32) ? ZIBS_SESSION_WALK_TOO : 0));
	if (copies)
		put(request, ZIBS_A_STACK_BYTES, 8 * below(1024));
	put(request, ZIBS_A_RING_BYTES, ring_bytes);
	put_sometimes(request, ZIBS_A_WAKEUP_BYTES, below(ring_bytes / 2 + 1));
	put_sometimes(request, ZIBS_A_BUDGET, ONE_OF(1, ZIBS_BUDGET_MAX));
}

static void put_counters(struct request *request, const struct scene *scene)
{
	put(request, ZIBS_A_RING_BYTES, ZIBS_RING_BYTES_MIN << below(3));
	put(request, ZIBS_A_INTERVAL_US, ONE_OF(ZIBS_INTERVAL_US_MIN, 20000, ZIBS_INTERVAL_US_MAX));
	for (int left = ONE_OF(1, 1, 2, 7, 17); left; left--) {
		struct nlattr *nest = request_begin_nest(request, ZIBS_A_COUNTER);

		put(request, ZIBS_COUNTER_A_BANK, below(ZIBS_BANK_UMC + 1));
		put(request, ZIBS_COUNTER_A_EVENT, below(256));
		put_sometimes(request, ZIBS_COUNTER_A_MASK, below(4));
		put_sometimes(request, ZIBS_COUNTER_A_SLICE_ID, below(4));
		request_end_nest(request, nest);
	}
	for (int i = 0; i < scene->counter_pmu_count; i++)
		put(request, ZIBS_A_COUNTER_PMU_TYPE, scene->counter_pmu_types[i]);
}

static void put_target(struct request *request, const struct scene *scene)
{
	do {
		if (one_in(4))
			put(request, ZIBS_A_CGROUP_FD, scene->cgroup_fd);
		else
			put(request, ONE_OF(ZIBS_A_PID, ZIBS_A_TID),
			    ONE_OF(getpid(), gettid(), 1, 2, below(64)));
	} while (one_in(16));
}

void invent_request(struct request *request, const struct scene *scene)
{
	if (request->generic.cmd > ZIBS_CMD_GET_HOLDER)
		put(request, ZIBS_A_SESSION, scene->session_fd);
	switch (request->generic.cmd) {
	case ZIBS_CMD_GET_HOLDER:
		put(request, ZIBS_A_UNIT, below(ZIBS_UNIT_KINDS));
		put_cpus(request, scene);
		break;
	case ZIBS_CMD_CONFIGURE:
		put_configuration(request, scene);
		break;
	case ZIBS_CMD_CONFIGURE_COUNTERS:
		put_counters(request, scene);
		break;
	case ZIBS_CMD_ADD_TARGET:
		put_target(request, scene);
		break;
	case ZIBS_CMD_START:
		if (one_in(4))
			request_put(request, ZIBS_A_FORCE, NULL, 0);
		break;
	}
}

void damage_request(struct request *request)
{
	__u32 size = request->header.nlmsg_len - NLMSG_HDRLEN;
	__u8 *payload = (__u8 *)request + NLMSG_HDRLEN;

	switch (below(4)) {
	case 0:
		put(request, below(ATTR_TYPES) | ONE_OF(0, 0, NLA_F_NESTED, NLA_F_NET_BYTEORDER),
		    1);
		break;
	case 1:
		request->header.nlmsg_len -= below(size + 1);
		break;
	case 2:
		request->header.nlmsg_flags |= any_u32();
		break;
	default:
		do
			payload[below(size)] ^= 1 << below(8);
		while (one_in(2));
	}
}
