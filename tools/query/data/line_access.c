// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/data/line_access.h"
#include "lib/decode/event_kinds.h"

/* Intel's HITM is another core's answer to a snoop. AMD's is only the state of the line. */
static bool hitm_names_other_core(const struct zibs_sample *sample)
{
	return !strcmp(sample->event->recording->cpu.id.vendor, "GenuineIntel");
}

static uint64_t work_out_flags(struct resolver *resolver, const void *transfer)
{
	const struct zibs_sample *sample = resolver->sample;
	uint64_t level = sample_value_or(sample, ZIBS_FIELD_LEVEL, 0);
	unsigned int flags = (sample_value_or(sample, ZIBS_FIELD_LOAD, 0) ? ACCESS_LOAD : 0) |
			     (sample_value_or(sample, ZIBS_FIELD_STORE, 0) ? ACCESS_STORE : 0);

	if (!flags || sample_value_or(sample, ZIBS_FIELD_PREFETCH, 0))
		return 0;
	if (where_holds(transfer, resolver))
		flags |= ACCESS_TRANSFER;
	if (sample_value_or(sample, ZIBS_FIELD_HITM, 0))
		flags |= ACCESS_HITM;
	if (level == ZIBS_LEVEL_PEER_CACHE || level == ZIBS_LEVEL_REMOTE_CACHE ||
	    (flags & ACCESS_HITM && hitm_names_other_core(sample)))
		flags |= ACCESS_OTHER_CORE;
	if (sample_value_or(sample, ZIBS_FIELD_JOINED_MISS, 0))
		flags |= ACCESS_JOINED;
	if (flags & ACCESS_LOAD && sample_value_or(sample, ZIBS_FIELD_L1_MISS, 0))
		flags |= ACCESS_TIMED;
	return flags;
}

uint64_t line_access_flags(const struct tile *tile, const struct where *transfer, uint64_t *flags)
{
	const struct zibs_sample *samples = tile->resolver->tile;
	uint64_t accesses = 0;

	class_cache_get(tile->classes, tile->resolver, tile->selected, work_out_flags, transfer,
			flags);
	for_each_bit(i, tile->selected) {
		bool has_task = !(samples[i].flags & (ZIBS_SAMPLE_GUEST | ZIBS_SAMPLE_NO_TASK));

		accesses |= (uint64_t)(has_task & (flags[i] != 0)) << i;
	}
	return accesses;
}

static const struct zibs_binary *mapping_at(struct resolver *resolver, uint64_t address,
					    struct zibs_location *location)
{
	if (!zibs_cursor_locate(resolver->cursor, resolver->sample, address, location))
		return NULL;
	return &zibs_reader_summary(resolver->reader)->binaries[location->binary];
}

bool line_access_locate(struct resolver *resolver, struct line_id *id)
{
	const struct zibs_binary *mapping;
	struct zibs_location location;

	id->space = SPACE_ALL;
	id->physical = zibs_sample_get(resolver->sample, ZIBS_FIELD_PHYS_ADDR, &id->address);
	if (id->physical)
		return true;
	if (!zibs_sample_get(resolver->sample, ZIBS_FIELD_DATA_ADDR, &id->address))
		return false;
	if (id->address >> 63)
		return true;
	mapping = mapping_at(resolver, id->address, &location);
	if (mapping && mapping->shared)
		*id = (struct line_id){ SPACE_OF_MAPPING(location.binary), location.offset, false };
	else
		id->space = SPACE_OF_PROCESS(resolver->sample->pid);
	return true;
}

/* Two processes that write such a page, at one physical address, had it one after the other. */
static bool is_private(struct resolver *resolver, uint64_t address)
{
	static const char *const names[] = { "[anon]", "[heap]", "[stack]", NULL };
	struct zibs_location location;
	const struct zibs_binary *mapping = mapping_at(resolver, address, &location);

	return mapping && g_strv_contains(names, mapping->name);
}

void line_access_make(struct line_access *access, struct resolver *resolver, unsigned int flags,
		      const struct line_id *id)
{
	const struct zibs_sample *sample = resolver->sample;
	unsigned int offset = id->address % LINE_BYTES;
	uint64_t latency = 0;

	if (!(flags & ACCESS_TIMED) || !zibs_sample_latency(sample, &latency))
		flags &= ~ACCESS_TIMED;
	*access = (struct line_access){
		.space = id->space,
		.line = id->address - offset,
		.time_ns = sample->time_ns,
		.ip = sample->ip,
		.data_addr = sample_value_or(sample, ZIBS_FIELD_DATA_ADDR, 0),
		.status = sample->regs[zibs_kind_of(sample->event)->access_reg],
		.pid = sample->pid,
		.tid = sample->tid,
		.period = (float)MAX(sample->period, 1),
		.cpu = sample->cpu,
		.latency = MIN(latency, UINT16_MAX),
		.event = sample->event->index,
		.sample_flags = sample->flags,
		.flags = flags,
		.offset = offset,
		.width = sample_value_or(sample, ZIBS_FIELD_WIDTH, 0),
	};
	if (id->physical && access->data_addr && is_private(resolver, access->data_addr))
		access->space = SPACE_OF_PROCESS(sample->pid);
}

struct zibs_sample line_access_sample(const struct line_access *access,
				      const struct zibs_event *events)
{
	const struct zibs_event *event = &events[access->event];
	const struct zibs_kind *kind = zibs_kind_of(event);
	struct zibs_sample sample = {
		.event = event,
		.time_ns = access->time_ns,
		.ip = access->ip,
		.cpu = access->cpu,
		.pid = access->pid,
		.tid = access->tid,
		.flags = access->sample_flags,
		.reg_mask = 1U << kind->access_reg | !!access->data_addr << kind->address_reg,
	};

	sample.regs[kind->access_reg] = access->status;
	sample.regs[kind->address_reg] = access->data_addr;
	return sample;
}
