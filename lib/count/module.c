// SPDX-License-Identifier: LGPL-2.1-or-later
/* Counters through zibs.ko. */
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/count/uncore_sysfs.h"
#include "lib/count/backend.h"
#include "lib/errors.h"
#include "lib/sampler/netlink.h"
#include "lib/sampler/ring.h"
#include "lib/util.h"

#define RING_BYTES (1U << 20)

struct module {
	struct zibs_backend_context *context;
	struct zibs_netlink *netlink;
	int session;
	struct zibs_ring ring;
	bool *heard; /* by bank: it has spoken in this tick */
};

static struct nl_msg *request_for(const struct module *module, enum zibs_cmd cmd)
{
	return zibs_netlink_session_request(module->netlink, cmd, module->session);
}

static void put_kind(struct nl_msg *request, enum zibs_bank_kind kind,
		     const struct zibs_bank_plan *bank)
{
	for (size_t i = 0; i < bank->count; i++) {
		const struct zibs_count_event *event = bank->events[i].event;
		struct nlattr *nest = nla_nest_start(request, ZIBS_A_COUNTER);

		nla_put_u32(request, ZIBS_COUNTER_A_BANK, kind);
		nla_put_u32(request, ZIBS_COUNTER_A_EVENT,
			    zibs_count_event_number(event, bank->events[i].channel));
		nla_put_u32(request, ZIBS_COUNTER_A_MASK, event->mask);
		if (event->slice_id)
			nla_put_u32(request, ZIBS_COUNTER_A_SLICE_ID, event->slice_id);
		nla_nest_end(request, nest);
	}
	for (unsigned int i = 0; zibs_uncore_pmu_type(kind, i) >= 0; i++)
		nla_put_u32(request, ZIBS_A_COUNTER_PMU_TYPE, zibs_uncore_pmu_type(kind, i));
}

static int call(struct module *module, struct nl_msg *request, struct zibs_error *err)
{
	int ret = zibs_netlink_call(module->netlink, request, err);

	if (ret == -EBUSY)
		snprintf(
			err->remedy, sizeof(err->remedy),
			"stop the other tool, or take turns with perf by --source perf; if one died and left counters enabled, --force takes them");
	return ret;
}

static int configure(struct module *module, struct zibs_error *err)
{
	struct nl_msg *request = request_for(module, ZIBS_CMD_CONFIGURE_COUNTERS);

	if (!request)
		return zibs_fail_memory(err);
	nla_put_u32(request, ZIBS_A_RING_BYTES, RING_BYTES);
	nla_put_u32(request, ZIBS_A_INTERVAL_US, module->context->config.interval_ns / 1000);
	for (int kind = 0; kind < ZIBS_BANK_KINDS; kind++)
		put_kind(request, kind, &module->context->plan.banks[kind]);
	return call(module, request, err);
}

static int module_open(void *state, struct zibs_backend_context *context, struct zibs_error *err)
{
	struct module *module = state;
	int ret;

	module->context = context;
	context->fd = module->session = zibs_module_open_session(err);
	if (module->session < 0)
		return module->session;
	ret = zibs_netlink_open(&module->netlink, err);
	ret = ret   ?:
		      zibs_count_plan_init(&context->plan, &context->uncore, context->config.kinds,
					   err);
	ret = ret ?: configure(module, err);
	return ret ?: zibs_ring_map(&module->ring, module->session, 0, RING_BYTES, err);
}

static void module_close(void *state)
{
	struct module *module = state;

	zibs_ring_unmap(&module->ring);
	zibs_netlink_close(module->netlink);
	if (module->session >= 0)
		close(module->session);
	free(module->heard);
}

/* The first reading at or after @at, which it moves there; NULL if there is none yet. */
static const struct zibs_record_reading *find_reading(const struct module *module, uint64_t *at)
{
	uint64_t head = zibs_ring_head(&module->ring);

	while (*at < head) {
		const struct zibs_record_reading *record = zibs_ring_record(&module->ring, *at);

		if (record->header.type == ZIBS_RECORD_READING && record->bank < ZIBS_BANK_KINDS)
			return record;
		*at += record->header.size;
	}
	return NULL;
}

static uint64_t order_of(const struct zibs_record_reading *record)
{
	return (uint64_t)record->domain << 32 | record->channel;
}

/* Tick 0 tells which banks there are. It stays in the ring for module_next(). */
static int list_banks(struct module *module, struct zibs_error *err)
{
	const struct zibs_record_reading *record;
	uint64_t at = 0;
	int ret = 0;

	for (; !ret && (record = find_reading(module, &at)) && !record->tick;
	     at += record->header.size) {
		/* An L3 whose CPUs are all offline has no traffic to miss; memory still has. */
		if (record->bank != ZIBS_BANK_L3 ||
		    zibs_backend_socket_of(module->context, record->cpu) >= 0)
			ret = zibs_backend_add_bank(module->context, record->bank, record->cpu,
						    order_of(record), err);
	}
	if (ret)
		return ret;
	if (!module->context->bank_count)
		return zibs_fail(err, -EPROTO, "install the module that came with this zibs",
				 "the zibs module started and gave no reading");
	module->heard = calloc(module->context->bank_count, sizeof(*module->heard));
	return module->heard ? 0 : zibs_fail_memory(err);
}

static int module_start(void *state, struct zibs_error *err)
{
	struct module *module = state;
	struct nl_msg *request = request_for(module, ZIBS_CMD_START);

	if (request && module->context->config.force)
		nla_put_flag(request, ZIBS_A_FORCE);
	return call(module, request, err) ?: list_banks(module, err);
}

static int module_stop(void *state, struct zibs_error *err)
{
	return call(state, request_for(state, ZIBS_CMD_STOP), err);
}

static size_t find_bank(const struct zibs_backend_context *context,
			const struct zibs_record_reading *record)
{
	size_t bank = 0;

	while (bank < context->bank_count && (context->banks[bank].kind != record->bank ||
					      context->banks[bank].order != order_of(record)))
		bank++;
	return bank;
}

/* Where the next tick's readings end, or the tail if it is still being written. */
static uint64_t end_of_tick(struct module *module)
{
	size_t count = module->context->bank_count;
	const struct zibs_record_reading *record;
	uint64_t at = module->ring.tail;
	size_t heard = 0;

	memset(module->heard, 0, count * sizeof(*module->heard));
	for (; heard < count; at += record->header.size) {
		size_t bank;

		record = find_reading(module, &at);
		if (!record)
			return module->ring.tail;
		bank = find_bank(module->context, record);
		if (bank == count)
			continue;
		/* A bank speaks again, so those that are missing will not come. */
		if (module->heard[bank])
			break;
		module->heard[bank] = true;
		heard++;
	}
	return at;
}

static void copy_values(const struct zibs_backend_context *context,
			const struct zibs_record_reading *record, struct zibs_slot_total *totals)
{
	size_t count = MIN(record->value_count, context->plan.banks[record->bank].count);
	size_t bank = find_bank(context, record);

	for (size_t i = 0; bank < context->bank_count && i < count; i++)
		totals[context->banks[bank].first_slot + i] = (struct zibs_slot_total){
			record->values[i].count,
			record->enabled_ns,
			record->values[i].running_ns,
			record->values[i].spoiled,
		};
}

static uint64_t module_next(void *state, struct zibs_slot_total *totals)
{
	struct module *module = state;
	uint64_t end = end_of_tick(module);
	uint64_t time_ns = 0;

	for (uint64_t at = module->ring.tail; at < end;) {
		const struct zibs_record_reading *record = find_reading(module, &at);

		copy_values(module->context, record, totals);
		time_ns = MAX(time_ns, record->time_ns);
		at += record->header.size;
	}
	zibs_ring_consume(&module->ring, end);
	return time_ns;
}

const struct zibs_backend_ops zibs_module_backend = {
	.source = ZIBS_SOURCE_MODULE,
	.state_size = sizeof(struct module),
	.open = module_open,
	.close = module_close,
	.start = module_start,
	.stop = module_stop,
	.next = module_next,
};
