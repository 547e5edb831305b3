// SPDX-License-Identifier: LGPL-2.1-or-later
/* Samples from zibs.ko. */
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/decode/decode.h"
#include "lib/errors.h"
#include "lib/sampler/budget.h"
#include "lib/sampler/netlink.h"
#include "lib/sampler/ring.h"
#include "lib/sampler/source.h"
#include "lib/sampler/spill.h"
#include "lib/util.h"

/* Of all the spills together, unless that is less than twice the rings. */
#define SPILL_BYTES (64UL << 20)
#define BATCH_SAMPLES 64

struct ring {
	struct zibs_ring mapped;
	struct zibs_spill *spill;
	uint64_t mark;
	uint64_t gaps_read;
};

struct module {
	const struct zibs_source_context *context;
	struct zibs_event *events[ZIBS_UNIT_KINDS]; /* NULL for a unit that is not sampled */
	uint32_t flags;				    /* of all the events together */
	struct zibs_netlink *netlink;
	int session;
	struct zibs_cpuset cpus;
	size_t ring_bytes;
	struct ring *rings;
	size_t ring_count;
	struct zibs_spill *spills; /* by ring */
	struct zibs_rescuer *rescuer;
};

static struct nl_msg *session_request(struct module *module, enum zibs_cmd cmd)
{
	return zibs_netlink_session_request(module->netlink, cmd, module->session);
}

static uint32_t flag_if(uint32_t flags, uint32_t from, uint32_t to)
{
	return flags & from ? to : 0;
}

static void put_unit(struct nl_msg *request, enum zibs_unit_kind unit,
		     const struct zibs_event *event)
{
	struct nlattr *nest =
		nla_nest_start(request, unit == ZIBS_UNIT_OP ? ZIBS_A_OP : ZIBS_A_FETCH);
	int pmu_type = zibs_unit_pmu_type(unit);

	nla_put_u32(request, ZIBS_UNIT_A_PERIOD, zibs_event_first_period(event));
	nla_put_u32(request, ZIBS_UNIT_A_FLAGS,
		    flag_if(event->flags, ZIBS_SAMPLER_COUNT_CYCLES, ZIBS_UNIT_F_COUNT_CYCLES) |
			    flag_if(event->flags, ZIBS_SAMPLER_NO_RANDOM, ZIBS_UNIT_F_NO_RANDOM) |
			    flag_if(event->flags, ZIBS_SAMPLER_L3_MISS, ZIBS_UNIT_F_L3_MISS) |
			    flag_if(event->flags, ZIBS_SAMPLER_STREAMING_STORES,
				    ZIBS_UNIT_F_STREAMING_STORES));
	if (event->rate_hz)
		nla_put_u32(request, ZIBS_UNIT_A_RATE, event->rate_hz);
	if (event->min_latency_cycles)
		nla_put_u32(request, ZIBS_UNIT_A_MIN_LATENCY, event->min_latency_cycles);
	if (pmu_type >= 0)
		nla_put_u32(request, ZIBS_UNIT_A_PMU_TYPE, pmu_type);
	nla_nest_end(request, nest);
}

static int try_configure(struct module *module, struct zibs_error *err)
{
	const struct zibs_plan *plan = module->context->plan;
	struct nl_msg *request = session_request(module, ZIBS_CMD_CONFIGURE);

	if (!request)
		return zibs_fail_memory(err);
	for (int unit = 0; unit < ZIBS_UNIT_KINDS; unit++) {
		if (module->events[unit])
			put_unit(request, unit, module->events[unit]);
	}
	nla_put(request, ZIBS_A_CPUS, (int)(module->context->cpu_limit + 7) / 8, module->cpus.bits);
	nla_put_u32(request, ZIBS_A_RING_BYTES, module->ring_bytes);
	nla_put_u32(
		request, ZIBS_A_FLAGS,
		flag_if(module->flags, ZIBS_SAMPLER_USER_ONLY, ZIBS_SESSION_USER_ONLY) |
			flag_if(module->flags, ZIBS_SAMPLER_KERNEL_ONLY, ZIBS_SESSION_KERNEL_ONLY) |
			flag_if(module->flags, ZIBS_SAMPLER_RAW, ZIBS_SESSION_RAW) |
			flag_if(module->flags, ZIBS_SAMPLER_STACKS, ZIBS_SESSION_STACKS) |
			flag_if(module->flags, ZIBS_EVENT_UNWOUND, ZIBS_SESSION_WALK_TOO));
	if (zibs_plan_copy_bytes(plan, module->flags))
		nla_put_u32(request, ZIBS_A_STACK_BYTES, zibs_plan_copy_bytes(plan, module->flags));
	if (module->flags & ZIBS_SAMPLER_FORCE)
		nla_put_flag(request, ZIBS_A_FORCE);
	if (plan->budget_permille)
		nla_put_u32(request, ZIBS_A_BUDGET, plan->budget_permille);
	return zibs_netlink_call(module->netlink, request, err);
}

static void accept_configuration(struct module *module)
{
	struct nlattr *cpus = zibs_netlink_reply(module->netlink, ZIBS_A_CPUS);
	struct zibs_cpuset granted = { 0 };

	nla_memcpy(granted.bits, cpus, sizeof(granted.bits));
	zibs_cpuset_intersect(&module->cpus, &granted);
	if (!(zibs_netlink_reply_u32(module->netlink, ZIBS_A_FLAGS, 0) & ZIBS_SESSION_NO_PHYS))
		return;
	zibs_note(&module->context->plan->notes,
		  "the kernel is locked down: no kernel samples and no physical addresses");
	for (int unit = 0; unit < ZIBS_UNIT_KINDS; unit++) {
		if (module->events[unit])
			module->events[unit]->flags |= ZIBS_SAMPLER_USER_ONLY;
	}
}

static int configure(struct module *module, struct zibs_error *err)
{
	struct zibs_plan *plan = module->context->plan;
	size_t wanted = zibs_budget_module_rings(plan);
	int ret;

	/* Other sessions may have taken more than was left to them. */
	for (module->ring_bytes = wanted;; module->ring_bytes /= 2) {
		ret = try_configure(module, err);
		if ((ret != -ENOBUFS && ret != -ENOMEM) ||
		    module->ring_bytes / 2 < zibs_budget_least_ring_bytes(plan, module->flags))
			break;
	}
	if (ret == -EINVAL && module->flags & ZIBS_EVENT_UNWOUND &&
	    strstr(err->cause, "reserved bit"))
		return zibs_fail(err, -EOPNOTSUPP,
				 "load the new one: `sudo modprobe -r zibs && sudo modprobe zibs`",
				 "the module that is loaded is too old for -g");
	if (ret)
		return ret;
	zibs_plan_note_ring(plan, "rings", wanted, module->ring_bytes, ZIBS_MODULE_RING_LIMIT);
	accept_configuration(module);
	return 0;
}

static int add_target(struct module *module, enum zibs_attr attr, int value, struct zibs_error *err)
{
	struct nl_msg *request = session_request(module, ZIBS_CMD_ADD_TARGET);

	if (request)
		nla_put_u32(request, attr, value);
	return zibs_netlink_call(module->netlink, request, err);
}

static int add_targets(struct module *module, struct zibs_error *err)
{
	const struct zibs_target *target = module->context->plan->target;
	int ret = 0;

	if (target->cgroup_fd >= 0)
		ret = add_target(module, ZIBS_A_CGROUP_FD, target->cgroup_fd, err);
	for (size_t i = 0; !ret && i < target->pids.count; i++)
		ret = add_target(module, ZIBS_A_PID, target->pids.ids[i], err);
	for (size_t i = 0; !ret && i < target->tids.count; i++)
		ret = add_target(module, ZIBS_A_TID, target->tids.ids[i], err);
	return ret;
}

static int map_rings(struct module *module, struct zibs_error *err)
{
	struct epoll_event watch = { .events = EPOLLIN | EPOLLET };

	module->rings = calloc(module->context->cpu_limit, sizeof(*module->rings));
	if (!module->rings)
		return zibs_fail_memory(err);
	for_each_cpu(cpu, &module->cpus) {
		int ret = zibs_ring_map(&module->rings[module->ring_count++].mapped,
					module->session, cpu, module->ring_bytes, err);

		if (ret)
			return ret;
	}
	if (epoll_ctl(module->context->epoll_fd, EPOLL_CTL_ADD, module->session, &watch))
		return zibs_fail_memory(err);
	return 0;
}

static int add_spills(struct module *module, struct zibs_error *err)
{
	bool rescued = module->context->plan->rescued;
	size_t count = module->ring_count, bytes = module->ring_bytes;
	int ret;

	module->spills = calloc(module->context->cpu_limit, sizeof(*module->spills));
	if (!module->spills)
		return zibs_fail_memory(err);
	for (size_t i = 0; i < count; i++) {
		module->rings[i].spill = &module->spills[i];
		if (zibs_spill_init(&module->spills[i], &module->rings[i].mapped,
				    rescued ? MAX(SPILL_BYTES / count, 2 * bytes) : bytes))
			return zibs_fail_memory(err);
	}
	ret = rescued ?
		      zibs_rescuer_start(module->session, module->spills, count, &module->rescuer) :
		      0;
	if (ret)
		return zibs_fail(err, ret, "raise `ulimit -n` or `ulimit -u`",
				 "cannot start a thread to empty the rings: %s", strerror(-ret));
	return 0;
}

static int take_events(struct module *module, struct zibs_error *err)
{
	struct zibs_event *op = zibs_plan_event(module->context->plan, ZIBS_EVENT_OP);
	struct zibs_event *fetch = zibs_plan_event(module->context->plan, ZIBS_EVENT_FETCH);

	if (op && fetch && (op->flags ^ fetch->flags) & ZIBS_PRIVILEGE_FLAGS)
		return zibs_fail(err, -EINVAL, "give both the same, or record through perf",
				 "the module has one choice of user or kernel for Op and Fetch");
	if (op && fetch && (op->flags ^ fetch->flags) & ZIBS_STACK_FLAGS)
		return zibs_fail(err, -EINVAL, "give both the same, or record through perf",
				 "the module has one choice of call stacks for Op and Fetch");
	module->events[ZIBS_UNIT_OP] = op;
	module->events[ZIBS_UNIT_FETCH] = fetch;
	module->flags = (op ? op->flags : 0) | (fetch ? fetch->flags : 0);
	return 0;
}

static int module_open(void *state, const struct zibs_source_context *context,
		       struct zibs_error *err)
{
	struct module *module = state;
	int ret;

	module->context = context;
	module->cpus = context->plan->target->cpus;
	module->session = zibs_module_open_session(err);
	if (module->session < 0)
		return module->session;
	ret = zibs_netlink_open(&module->netlink, err);
	ret = ret ?: take_events(module, err);
	ret = ret ?: configure(module, err);
	ret = ret ?: add_targets(module, err);
	ret = ret ?: map_rings(module, err);
	return ret ?: add_spills(module, err);
}

static void module_close(void *state)
{
	struct module *module = state;

	zibs_rescuer_stop(module->rescuer);
	for (size_t i = 0; i < module->ring_count; i++) {
		if (module->spills)
			zibs_spill_release(&module->spills[i]);
		zibs_ring_unmap(&module->rings[i].mapped);
	}
	free(module->spills);
	free(module->rings);
	zibs_netlink_close(module->netlink);
	if (module->session >= 0)
		close(module->session);
}

/* Another driver comes first: a session that holds the other unit may be one we could share. */
static void name_holder(struct module *module, struct zibs_error *err)
{
	enum zibs_holder named = ZIBS_HOLDER_NONE;

	for (int unit = 0; unit < ZIBS_UNIT_KINDS; unit++) {
		struct zibs_unit_holder holder;

		if (module->events[unit] &&
		    !zibs_netlink_get_holder(module->netlink, unit, &module->cpus, &holder, NULL) &&
		    holder.holder > named) {
			named = holder.holder;
			zibs_fail_held(err, unit, &holder);
		}
	}
}

static int module_start(void *state, struct zibs_error *err)
{
	struct module *module = state;
	struct nl_msg *request = session_request(module, ZIBS_CMD_START);
	int ret;

	if (request && module->flags & ZIBS_SAMPLER_FORCE)
		nla_put_flag(request, ZIBS_A_FORCE);
	ret = zibs_netlink_call(module->netlink, request, err);
	/* After a forced start, the module's own sentence says why force was not enough. */
	if (ret == -EBUSY && !(module->flags & ZIBS_SAMPLER_FORCE))
		name_holder(module, err);
	else if (ret == -EBUSY && err)
		zibs_fail(err, ret, "stop the profiler that is using IBS", "%s", err->cause);
	return ret;
}

static void copy_totals(struct module *module, const struct ring *ring)
{
	for (int unit = 0; unit < ZIBS_UNIT_KINDS; unit++) {
		if (module->events[unit])
			*zibs_source_totals(module->context, module->events[unit]->index,
					    ring->mapped.cpu) = ring->mapped.status->totals[unit];
	}
}

static int module_stop(void *state, struct zibs_error *err)
{
	struct module *module = state;
	int ret = zibs_netlink_call(module->netlink, session_request(module, ZIBS_CMD_STOP), err);

	for (size_t i = 0; i < module->ring_count; i++)
		copy_totals(module, &module->rings[i]);
	return ret;
}

static void module_mark(void *state)
{
	struct module *module = state;

	for (size_t i = 0; i < module->ring_count; i++) {
		struct ring *ring = &module->rings[i];

		copy_totals(module, ring);
		ring->mark = zibs_ring_head(&ring->mapped);
	}
}

/* The module publishes a sample and its stack together. */
static struct zibs_stack stack_after(const struct zibs_record_sample *sample)
{
	const struct zibs_record_stack *record =
		(const void *)((const char *)sample + sample->header.size);
	const uint64_t *frames = (const uint64_t *)record->words;
	const uint64_t *regs = frames + record->kernel_count + record->user_count;

	return (struct zibs_stack){
		.frames = frames,
		.regs = record->reg_count ? regs : NULL,
		.copy = (const uint8_t *)(regs + record->reg_count),
		.copy_bytes = record->copy_bytes,
		.kernel_count = record->kernel_count,
		.user_count = record->user_count,
		.flags = record->header.flags & (ZIBS_STACK_F_KERNEL_CUT | ZIBS_STACK_F_USER_CUT),
	};
}

/* Return: whether @record is a sample of ours. */
static inline bool read_sample(const struct module *module, uint32_t cpu,
			       const struct zibs_record_sample *record, struct zibs_sample *sample)
{
	unsigned int unit = record->header.type - (unsigned int)ZIBS_RECORD_OP;

	if (unit >= ZIBS_UNIT_KINDS || !module->events[unit] ||
	    record->header.size < sizeof(*record))
		return false;
	sample->event = module->events[unit];
	sample->stack = NULL;
	sample->payload = NULL;
	sample->allocation = NULL;
	sample->time_ns = record->time_ns;
	sample->period = record->period;
	sample->cpu = cpu;
	sample->pid = record->pid;
	sample->tid = record->tid;
	sample->flags = flag_if(record->header.flags, ZIBS_RECORD_F_GUEST, ZIBS_SAMPLE_GUEST);
	sample->reg_mask = record->reg_mask;
	memcpy(sample->regs, record->regs, sizeof(sample->regs));
	zibs_sample_derive_ip(sample);
	return true;
}

/* Pours the next samples from the spill, which has records up to @end: one, or else a batch. */
static int pour_some(const struct module *module, const struct ring *ring, const uint8_t *end,
		     const struct zibs_sink *sink)
{
	bool stacks = module->flags & ZIBS_SAMPLER_STACKS, batch = sink->samples && !stacks;
	struct zibs_sample samples[BATCH_SAMPLES], *next = samples;
	const struct zibs_sample *full = samples + (batch ? BATCH_SAMPLES : 1);
	const uint8_t *at = ring->spill->bytes + ring->spill->read;
	const struct zibs_record_sample *record;
	struct zibs_stack stack;

	do {
		record = (const void *)at;
		if (record->header.size < sizeof(record->header))
			return -EPROTO;
		if (read_sample(module, ring->mapped.cpu, record, next))
			next++;
		at += record->header.size;
	} while (at < end && next < full);
	ring->spill->read = at - ring->spill->bytes;
	if (next == samples)
		return 0;
	if (batch)
		return sink->samples(samples, next - samples, sink->arg);
	if (stacks) {
		stack = stack_after(record);
		samples->stack = &stack;
	}
	return sink->sample(samples, sink->arg);
}

static int pour_samples(const struct module *module, struct ring *ring,
			const struct zibs_sink *sink)
{
	struct zibs_spill *spill = ring->spill;
	size_t size;
	int ret = 0;

	while (!ret && (size = zibs_spill_peek(spill, ring->mark))) {
		size_t end = spill->read + size;

		while (!ret && spill->read < end)
			ret = pour_some(module, ring, spill->bytes + end, sink);
	}
	return ret;
}

static int pour_gaps(const struct module *module, struct ring *ring, const struct zibs_sink *sink)
{
	const struct zibs_ring_status *status = ring->mapped.status;
	uint64_t count = __atomic_load_n(&status->gap_count, __ATOMIC_ACQUIRE);
	int ret = 0;

	if (count - ring->gaps_read > ZIBS_GAP_LOG_ENTRIES)
		ring->gaps_read = count - ZIBS_GAP_LOG_ENTRIES;
	for (; !ret && ring->gaps_read < count; ring->gaps_read++) {
		struct zibs_ring_gap gap = status->gap_log[ring->gaps_read % ZIBS_GAP_LOG_ENTRIES];

		/* The copy before the second look at the count, which tells if it was overwritten.
		 */
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		if (__atomic_load_n(&status->gap_count, __ATOMIC_RELAXED) >=
			    ring->gaps_read + ZIBS_GAP_LOG_ENTRIES ||
		    gap.unit >= ZIBS_UNIT_KINDS || !module->events[gap.unit])
			continue;
		ret = sink->gap(&(struct zibs_gap){ module->events[gap.unit]->index,
						    ring->mapped.cpu, gap.cause, gap.start_ns,
						    gap.end_ns },
				sink->arg);
	}
	return ret;
}

static int module_drain(void *state, const struct zibs_sink *sink)
{
	struct module *module = state;
	int ret = 0;

	for (size_t i = 0; !ret && i < module->ring_count; i++)
		ret = pour_samples(module, &module->rings[i], sink) ?:
			      pour_gaps(module, &module->rings[i], sink);
	return ret;
}

const struct zibs_source_ops zibs_module_source = {
	.state_size = sizeof(struct module),
	.open = module_open,
	.close = module_close,
	.start = module_start,
	.stop = module_stop,
	.mark = module_mark,
	.drain = module_drain,
};
